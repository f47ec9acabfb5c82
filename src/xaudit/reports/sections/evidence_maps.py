"""For each item of each reporting guideline, where the dossier speaks to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from xaudit.record.record import Record
from xaudit.reports.checklists import Item, Need, checklists
from xaudit.reports.document import Block, Paragraph, Section, Table
from xaudit.reports.sections.declarations import DECLARATIONS_KEY, Declarations


def evidence_maps_section(
    record: Record, sections: Sequence[Section], declarations: Declarations
) -> Section:
    """`sections` are those that come before it in the dossier, in their order."""
    index = _Index(record, sections, declarations)
    blocks: list[Block] = [
        Paragraph(
            "These maps say where to look for each item. They do not say that an item is met: that "
            "is for a reviewer to judge. The labels are abridged, so read each item in its source."
        )
    ]
    for title, items in checklists().items():
        is_about_imaging = all(item.needs == "images" for item in items)
        if is_about_imaging and "images" in index.unmet_needs:
            text = f"{title} is about imaging, so each of its items is not applicable."
            blocks.append(Paragraph(text))
        else:
            blocks.append(_map(title, items, index))
    return Section("maps", "Evidence maps", blocks)


@dataclass(frozen=True)
class _Answer:
    status: str
    where: str
    section: str | None = None  # the key to link to


class _Index:
    """What the dossier holds, and where."""

    def __init__(
        self, record: Record, sections: Sequence[Section], declarations: Declarations
    ) -> None:
        self.declarations = declarations
        self.places = {
            section.key: f"Section {number}, {section.title}"
            for number, section in enumerate(sections, start=1)
        }
        self.measured = {finding.metric for finding in record.findings if finding.status == "ok"}
        self.unmet_needs: dict[Need, str] = {}
        if not any(model.kind == "recipe" for model in record.results.models.values()):
            self.unmet_needs["training"] = "no model was trained"
        if not any(cohort.scans for cohort in record.results.cohorts.values()):
            self.unmet_needs["images"] = "the audit has no images"

    def answer(self, item: Item) -> _Answer:
        if item.declaration in self.declarations.statements:
            return _Answer("declared", self.places[DECLARATIONS_KEY], DECLARATIONS_KEY)
        if item.declaration in self.declarations.not_applicable:
            return _Answer("not applicable", self.declarations.not_applicable[item.declaration])
        if item.needs in self.unmet_needs:
            return _Answer("not applicable", self.unmet_needs[item.needs])
        if item.declaration:
            return _Answer("missing", f"declare `{item.declaration}`")
        has_figure = item.measure is None or item.measure in self.measured
        if item.section in self.places and has_figure:
            return _Answer("computed", self.places[item.section], item.section)
        return _Answer("missing", "this run did not measure it")


def _map(title: str, items: Sequence[Item], index: _Index) -> Table:
    rows = []
    links = {}
    for position, item in enumerate(items):
        answer = index.answer(item)
        rows.append([item.number, item.topic, answer.status, answer.where])
        if answer.section:
            links[position] = answer.section
    return Table(f"{title}.", header=["Item", "Topic", "Status", "Where"], rows=rows, links=links)
