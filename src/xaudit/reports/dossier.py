"""A report with declarations, acceptance criteria, evidence maps and room for a signature."""

from collections.abc import Mapping
from dataclasses import replace

from xaudit.record.record import Record
from xaudit.reports.checklists import declarable
from xaudit.reports.contents import compose
from xaudit.reports.document import Document
from xaudit.reports.sections.acceptance import acceptance_section
from xaudit.reports.sections.declarations import Declarations, declarations_section
from xaudit.reports.sections.evidence_maps import evidence_maps_section
from xaudit.reports.sections.signature import signature_section


def dossier(record: Record, declarations: Mapping[str, object]) -> Document:
    """`declarations` is the content of the owner's declarations file."""
    declared = Declarations.checked(declarations, known=declarable())
    report = compose(record)
    if not record.results.models:  # a check of claims has no model to declare anything about
        return replace(report, sections=[*report.sections, signature_section(record)])

    sections = [declarations_section(declared), acceptance_section(record), *report.sections]
    maps = evidence_maps_section(record, sections, declared)
    return replace(
        report,
        title=declared.statements.get("title", report.title),
        sections=[*sections, maps, signature_section(record)],
    )
