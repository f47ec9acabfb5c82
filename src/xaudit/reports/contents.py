"""The order of a report."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from xaudit.record.record import Record
from xaudit.reports.document import Block, Document, Section
from xaudit.reports.evidence import Evidence
from xaudit.reports.sections.agreement import agreement
from xaudit.reports.sections.calibration import calibration
from xaudit.reports.sections.claims import claims_sections
from xaudit.reports.sections.cohort import cohort
from xaudit.reports.sections.comparisons import comparisons
from xaudit.reports.sections.data import data
from xaudit.reports.sections.discrimination import discrimination
from xaudit.reports.sections.explanations import explanations
from xaudit.reports.sections.fairness import fairness
from xaudit.reports.sections.further_findings import further_findings, left_over
from xaudit.reports.sections.limitations import limitations
from xaudit.reports.sections.methods import methods
from xaudit.reports.sections.provenance import provenance
from xaudit.reports.sections.robustness import robustness
from xaudit.reports.sections.subgroups import subgroups
from xaudit.reports.sections.training import training
from xaudit.reports.sections.transfer import transfer
from xaudit.verdicts.summary import summarise
from xaudit.verdicts.wording import counted

# By key, the title of each section and what fills it.
SECTIONS: dict[str, tuple[str, Callable[[Evidence], Iterator[Block]]]] = {
    "data": ("Data and models", data),
    "discrimination": ("Discrimination", discrimination),
    "calibration": ("Calibration and clinical use", calibration),
    "explanations": ("Explanations", explanations),
    "agreement": ("Agreement and errors of explanations", agreement),
    "subgroups": ("Subgroups", subgroups),
    "fairness": ("Fairness", fairness),
    "comparisons": ("Differences between models", comparisons),
    "robustness": ("Robustness and errors", robustness),
    "transfer": ("Other cohorts and leakage", transfer),
    "cohort": ("The cohort", cohort),
    "training": ("Training", training),
    "remainder": ("Further findings", further_findings),
    "limitations": ("Limitations", limitations),
    "methods": ("Methods", methods),
    "provenance": ("Provenance", provenance),
}


def compose(record: Record, *, with_left_over: bool = True) -> Document:
    """The report on an audit, or on a file of claims.

    Args:
        record: What the run found.
        with_left_over: Whether each section ends with those findings of its measures that no
            section has a table for.
    """
    if record.results.claims:
        return _report_on_claims(record)

    evidence = Evidence(record)
    sections = [
        Section(key, title, list(fill(evidence))) for key, (title, fill) in SECTIONS.items()
    ]
    # What is left over is known only at the end: Robustness, for one, shows the AUROC of each fold.
    if with_left_over:
        sections = [
            replace(section, blocks=[*section.blocks, *left_over(evidence, section.key)])
            for section in sections
        ]

    cohorts = record.results.cohorts.values()
    models = counted(len(record.results.models), "model")
    cases = counted(sum(info.cases for info in cohorts), "case")
    subjects = counted(sum(info.subjects for info in cohorts), "subject")
    return Document(
        title=record.manifest.spec.get("title") or "Model audit",
        subtitle=f"{models} · {cases} of {subjects} · {_date_and_version(record)}",
        summary=summarise(record),
        sections=[section for section in sections if section.blocks],
    )


def _report_on_claims(record: Record) -> Document:
    claims = counted(len(record.results.claims), "claim")
    return Document(
        title=record.manifest.spec.get("title") or "Check of claims",
        subtitle=f"{claims} · {_date_and_version(record)}",
        summary=summarise(record),
        sections=claims_sections(record),
    )


def _date_and_version(record: Record) -> str:
    date = record.manifest.created[: len("YYYY-MM-DD")]
    return f"{date} · xaudit {record.manifest.versions['xaudit']}"
