"""The order of a report."""

from collections.abc import Callable, Iterator

from xaudit.record.record import Record
from xaudit.reports.document import Block, Document, Section
from xaudit.reports.evidence import Evidence
from xaudit.reports.sections import claims, context, patterns, performance
from xaudit.reports.sections.explanations import explanations
from xaudit.verdicts.summary import summarise
from xaudit.verdicts.wording import counted

SECTIONS: dict[str, tuple[str, Callable[[Evidence], Iterator[Block]]]] = {
    "data": ("Data and models", context.data),
    "discrimination": ("Discrimination", performance.discrimination),
    "calibration": ("Calibration and clinical use", performance.calibration),
    "explanations": ("Explanations", explanations),
    "agreement": ("Agreement and errors of explanations", patterns.agreement),
    "subgroups": ("Subgroups", patterns.subgroups),
    "fairness": ("Fairness", performance.fairness),
    "comparisons": ("Differences between models", performance.comparisons),
    "robustness": ("Robustness and errors", performance.robustness),
    "transfer": ("Other cohorts and leakage", performance.transfer),
    "cohort": ("The cohort", patterns.cohort),
    "training": ("Training", patterns.training),
    "remainder": ("Further findings", context.remainder),
    "limitations": ("Limitations", context.limitations),
    "methods": ("Methods", context.methods),
    "provenance": ("Provenance", context.provenance),
}


def compose(record: Record) -> Document:
    evidence, manifest = Evidence(record), record.manifest
    made = f"{manifest.created[:10]} · xaudit {manifest.versions['xaudit']}"
    if stated := record.results.claims:
        title = manifest.spec.get("title") or "Check of claims"
        return Document(
            title,
            f"{counted(len(stated), 'claim')} · {made}",
            summarise(record),
            claims.sections(record),
        )
    sections = [
        Section(key, title, list(fill(evidence))) for key, (title, fill) in SECTIONS.items()
    ]
    cohorts = record.results.cohorts.values()
    cases, subjects = sum(each.cases for each in cohorts), sum(each.subjects for each in cohorts)
    return Document(
        title=manifest.spec.get("title") or "Model audit",
        subtitle=f"{counted(len(record.results.models), 'model')} · {counted(cases, 'case')} of "
        f"{counted(subjects, 'subject')} · {made}",
        summary=summarise(record),
        sections=[section for section in sections if section.blocks],
    )
