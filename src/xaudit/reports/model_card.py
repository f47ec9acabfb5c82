"""A model card: the first tables of a report's main sections, and all its limitations."""

from collections.abc import Mapping
from dataclasses import replace

from xaudit.record.record import Record
from xaudit.reports.checklists import declarable
from xaudit.reports.contents import compose
from xaudit.reports.document import Block, Document, Table
from xaudit.reports.sections.declarations import Declarations, declarations_section

_WHOLE_SECTIONS = ("data", "limitations")
_TABLES_SHOWN = {"discrimination": 2, "calibration": 1, "explanations": 1, "fairness": 1}


def model_card(record: Record, declarations: Mapping[str, object]) -> Document:
    """`declarations` is the content of the owner's declarations file."""
    declared = Declarations.checked(declarations, known=declarable())
    sections = [declarations_section(declared)]
    # A card has the same tables whichever checks a user has added.
    report = compose(record, with_left_over=False)
    for section in report.sections:
        if section.key in _WHOLE_SECTIONS:
            sections.append(section)
        elif section.key in _TABLES_SHOWN:
            tables: list[Block] = [block for block in section.blocks if isinstance(block, Table)]
            sections.append(replace(section, blocks=tables[: _TABLES_SHOWN[section.key]]))
    return replace(report, title=f"Model card: {report.title}", sections=sections)
