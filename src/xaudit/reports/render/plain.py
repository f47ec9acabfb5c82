"""Markdown, CSV and JUnit, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from xaudit.record.record import Record
from xaudit.reports.document import Document, Figure, Paragraph, Table
from xaudit.verdicts.gate.gate import Gate
from xaudit.verdicts.wording import printable


def escaped(text: str) -> str:
    text = re.sub(
        r"([\\`*_\[\]<>|&#!~$@]|:(?=//)|(?<=www)\.)", r"\\\1", " ".join(printable(text).split())
    )
    return re.sub(r"^(\d*)([-+=.)])(?= |$|-|=)", r"\1\\\2", text)  # or it would start a list


def _table(header: list[str], rows: Iterable[list[str]], numeric: int = 0) -> str:
    lines = [list(map(escaped, row)) for row in (header, *rows)]
    lines.insert(1, ["---"] * (len(header) - numeric) + ["--:"] * numeric)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(document: Document) -> str:
    return "\n\n".join(_blocks(document)) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    summary = document.summary
    yield from (f"# {escaped(document.title)}", escaped(document.subtitle))
    yield from map(escaped, filter(None, [summary.description, summary.headline]))
    for _, heading, statements in summary.sections():
        yield from (f"**{heading}**", "\n".join(f"- {escaped(str(each))}" for each in statements))
    for at, (section, blocks) in enumerate(document.numbered(), 1):
        yield f"## {at} {escaped(section.title)}"
        for _, number, block in blocks:
            if isinstance(block, Paragraph):
                yield escaped(block.text)
            elif isinstance(block, Figure):
                yield f"**Figure {number}** (in the HTML and PDF). {escaped(block.caption)}"
            elif isinstance(block, Table):
                yield from (
                    f"**Table {number}.** {escaped(block.caption)}",
                    _table(block.header, block.rows, block.numeric),
                )
                yield from [escaped(" ".join(block.notes))] * bool(block.notes)


def csv(record: Record) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
            else cell
        )

    return (
        record.to_frame()
        .astype(object)
        .map(inert)
        .rename(columns=inert)
        .to_csv(index=False, lineterminator="\n")
    )


def gate_markdown(gate: Gate) -> str:
    rows = [[each.outcome, each.name, each.detail] for each in gate.checks]
    parts = [
        f"### xaudit gate: {gate.outcome}",
        _table(["Outcome", "Check", "Detail"], rows),
        *map(escaped, gate.notes),
    ]
    return "\n\n".join(parts) + "\n"


def gate_junit(gate: Gate) -> bytes:
    """Whatever did not pass is a failure, since a skipped test would leave the build green."""
    failures = sum(each.outcome != "pass" for each in gate.checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="xaudit",
        tests=str(len(gate.checks)),
        failures=str(failures),
        errors="0",
    )
    for check in gate.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname="xaudit.gate", name=printable(check.name)
        )
        if check.outcome != "pass":
            ElementTree.SubElement(
                case, "failure", type=check.outcome, message=printable(check.detail)
            )
        ElementTree.SubElement(case, "system-out").text = printable(check.detail)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)
