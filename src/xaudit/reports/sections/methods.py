"""How the figures were made and judged, and what each measure means."""

from collections.abc import Iterator

from xaudit.reports.document import Block, Paragraph, Table
from xaudit.reports.evidence import Evidence
from xaudit.reports.sections.checks_run import checks_run
from xaudit.verdicts.criteria.registry import CRITERIA


def methods(evidence: Evidence) -> Iterator[Block]:
    resamples = evidence.record.manifest.spec["evaluation"]["resamples"]
    yield Paragraph(
        "The subject is the unit: splits, intervals and tests treat one person's cases as one. "
        f"Intervals are 95%. Those from the bootstrap use the standard error of {resamples:,} "
        "resamples of subjects, on the logit scale for a figure between 0 and 1. A control is what "
        "chance, or the ideal, would give on the same cases. A figure that the cases cannot give "
        "is marked undefined, with the reason, and never counts as a pass."
    )
    yield checks_run(evidence.record)
    yield Table(
        "When the summary says that a model holds up. Anything between the two outcomes is "
        "unsettled. These limits are xaudit's conventions, not a regulator's.",
        header=["Check", "Rule"],
        rows=[[criterion.topic, criterion.rule] for criterion in CRITERIA],
    )
    yield _glossary(evidence)


def _glossary(evidence: Evidence) -> Table:
    """A variant, such as the drop in AUROC, is covered by the entry of its base."""
    rows = [
        [evidence.label(measure.name), measure.definition]
        for measure in evidence.measures.values()
        if measure.base not in evidence.measures
    ]
    return Table("Definitions.", header=["Measure", "Definition"], rows=rows)
