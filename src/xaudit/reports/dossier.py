"""What a dossier adds to a report: declarations, acceptance criteria, evidence maps and a signature."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from xaudit.errors import InputError, suggest
from xaudit.record.record import Record
from xaudit.reports.contents import compose
from xaudit.reports.document import Block, Document, Paragraph, Section, Table
from xaudit.verdicts.gate.gate import gate

_CARD = ("data", "discrimination", "calibration", "fairness", "explanations", "limitations")


@cache
def checklists() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("checklists.toml").read_text(encoding="utf-8"))


def declarable() -> list[str]:
    sources = (item[1] for items in checklists().values() for item in items.values())
    return [source for source in dict.fromkeys(sources) if not source.startswith("#")]


def _checked(declarations: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    """What is declared, and what is declared not to apply."""
    declared = dict(declarations)
    excused = declared.pop("not_applicable", {})
    for part in (declared, excused):
        if not isinstance(part, dict) or not all(isinstance(each, str) for each in part.values()):
            raise InputError("Each declaration is text, as is each reason under [not_applicable].")
        for key in sorted(part.keys() - set(declarable())):
            raise InputError(f"There is no declaration `{key}`. {suggest(key, declarable())}")
    return {k: v for k, v in declared.items() if v.strip()}, {
        k: v for k, v in excused.items() if v.strip()
    }


def _declarations(declared: Mapping[str, str]) -> Section:
    rows = [[key.replace("_", " ").capitalize(), text] for key, text in declared.items()]
    blocks: list[Block] = [
        Table(
            "What the model's owner states. None of it has been checked.",
            ["Topic", "Statement"],
            rows,
        )
    ]
    return Section(
        "declarations",
        "Declarations",
        blocks if rows else [Paragraph("Nothing has been declared, not even the intended use.")],
    )


def dossier(record: Record, declarations: Mapping[str, Any]) -> Document:
    declared, excused = _checked(declarations)
    document = compose(record)
    if not record.results.models:
        return replace(document, sections=[*document.sections, _signature(record)])
    rows = [
        [each.name, each.outcome if each.has_limit else "–", each.detail]
        for each in gate(record).checks
    ]
    criteria = Table(
        "The spec's floors and ceilings, and their outcomes. Margins need a baseline, and are "
        "not tested here.",
        ["Criterion", "Outcome", "Evidence"],
        rows,
    )
    sections = [
        _declarations(declared),
        Section("acceptance", "Acceptance criteria", [criteria]),
        *document.sections,
    ]
    maps = Section("maps", "Evidence maps", list(_maps(record, sections, declared, excused)))
    return replace(
        document,
        title=declared.get("title", document.title),
        sections=[*sections, maps, _signature(record)],
    )


def model_card(record: Record, declarations: Mapping[str, Any]) -> Document:
    """The first table of each main section, and all the limitations."""
    document = compose(record)
    sections = [_declarations(_checked(declarations)[0])]
    for section in (each for each in document.sections if each.key in _CARD):
        tables: list[Block] = [block for block in section.blocks if isinstance(block, Table)]
        whole = section.key in ("data", "limitations")
        sections.append(
            replace(
                section,
                blocks=section.blocks
                if whole
                else tables[: 2 if section.key == "discrimination" else 1],
            )
        )
    return replace(document, title=f"Model card: {document.title}", sections=sections)


def _maps(
    record: Record, sections: list[Section], declared: Mapping[str, str], excused: Mapping[str, str]
) -> Iterator[Block]:
    yield Paragraph(
        "These maps say where to look for each item. They do not say that an item is met: that is "
        "for a reviewer to judge. The labels are abridged, so read each item in its source."
    )
    places = {
        section.key: f"Section {at}, {section.title}" for at, section in enumerate(sections, 1)
    }
    measured = {each.metric for each in record.findings if each.status == "ok"}
    absent = {
        "training": None
        if any(m.kind == "recipe" for m in record.results.models.values())
        else "no model was trained",
        "images": None
        if any(c.scans for c in record.results.cohorts.values())
        else "the audit has no images",
    }

    def status(source: str, condition: str = "") -> tuple[str, str, str | None]:
        section, _, metric = source[1:].partition(":")
        if source in declared:
            return "declared", places["declarations"], "declarations"
        if reason := excused.get(source) or absent.get(condition):
            return "not applicable", reason, None
        if not source.startswith("#"):
            return "missing", f"declare `{source}`", None
        if section in places and metric in {"", *measured}:
            return "computed", places[section], section
        return "missing", "this run did not measure it", None

    for name, items in checklists().items():
        if all(item[2:] == ["images"] for item in items.values()) and absent["images"]:
            yield Paragraph(f"{name} is about imaging, so each of its items is not applicable.")
            continue
        found = [(number, label, *status(*rest)) for number, (label, *rest) in items.items()]
        links = {at: row[-1] for at, row in enumerate(found) if row[-1]}
        yield Table(
            f"{name}.",
            ["Item", "Topic", "Status", "Where"],
            [list(map(str, row[:-1])) for row in found],
            links=links,
        )


def _signature(record: Record) -> Section:
    text = (
        "I have reviewed this dossier, which was made from the run whose manifest has the "
        f"digest {record.manifest.digest}."
    )
    blank = "\N{NO-BREAK SPACE}" * 40 + "\n\N{NO-BREAK SPACE}"
    rows = [[each, blank] for each in ("Name", "Role", "Date", "Signature")]
    return Section(
        "signature",
        "Review",
        [Paragraph(text), Table("To be filled in by the reviewer.", ["Field", "Entry"], rows)],
    )
