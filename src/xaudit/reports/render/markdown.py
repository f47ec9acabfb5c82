"""Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

from xaudit.reports.document import Block, Document, Figure, Paragraph
from xaudit.verdicts.gate.gate import Gate
from xaudit.verdicts.summary import Summary
from xaudit.verdicts.wording import printable

_MARKUP = re.compile(
    r"""
    [\\`*_\[\]<>|&#!~$@]  # emphasis, links, tags, cells, formulas and mentions
    | :(?=//)             # https://..., which would become a link
    | (?<=www)\.          # as would www....
    """,
    re.VERBOSE,
)
# Such as "- ", "1. " or "===" at the start of a line.
_LIST_OR_RULE = re.compile(r"^(?P<digits>\d*)(?P<mark>[-+=.)])(?= |$|-|=)")


def render(document: Document) -> str:
    """The document, with the captions of its figures in place of the figures."""
    parts = [f"# {escaped(document.title)}", escaped(document.subtitle)]
    parts += _summary(document.summary)
    for section_number, (section, blocks) in enumerate(document.numbered(), start=1):
        parts.append(f"## {section_number} {escaped(section.title)}")
        for number, block in blocks:
            parts += _block(block, number)
    return "\n\n".join(parts) + "\n"


def gate_markdown(gate: Gate) -> str:
    """A gate's outcome, for a pull request or the summary of a CI job."""
    rows = [[check.outcome, check.name, check.detail] for check in gate.checks]
    parts = [f"### xaudit gate: {gate.outcome}", _table(["Outcome", "Check", "Detail"], rows)]
    parts += [escaped(note) for note in gate.notes]
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    """On one line, and with a backslash before whatever Markdown would read as markup."""
    line = " ".join(printable(text).split())
    line = _MARKUP.sub(r"\\\g<0>", line)
    return _LIST_OR_RULE.sub(r"\g<digits>\\\g<mark>", line)


def _summary(summary: Summary) -> Iterator[str]:
    for text in (summary.description, summary.headline):
        if text:
            yield escaped(text)
    for _, heading, statements in summary.sections():
        yield f"**{heading}**"
        yield "\n".join(f"- {escaped(str(statement))}" for statement in statements)


def _block(block: Block, number: int) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield escaped(block.text)
    elif isinstance(block, Figure):
        yield f"**Figure {number}** (in the HTML and PDF). {escaped(block.caption)}"
    else:
        yield f"**Table {number}.** {escaped(block.caption)}"
        yield _table(block.header, block.rows, numeric=block.numeric)
        if block.notes:
            yield escaped(" ".join(block.notes))


def _table(header: list[str], rows: Iterable[list[str]], numeric: int = 0) -> str:
    alignments = ["---"] * (len(header) - numeric) + ["--:"] * numeric
    lines = [_line(map(escaped, header)), _line(alignments)]
    lines += [_line(map(escaped, row)) for row in rows]
    return "\n".join(lines)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
