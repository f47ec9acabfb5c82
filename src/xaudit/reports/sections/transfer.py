"""What changes from one cohort to another, and what leakage would add."""

from collections.abc import Iterator

from xaudit.record.measures.discrimination import ACCURACY, AUROC
from xaudit.record.measures.transfer import (
    ACCURACY_INFLATION,
    AUROC_DROP,
    AUROC_INFLATION,
    BALANCED_ACCURACY_DROP,
    COHORT_SHIFT,
    LABEL_SHIFT,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence, largest_first
from xaudit.reports.tables import listed


def transfer(evidence: Evidence) -> Iterator[Block]:
    yield from listed(
        evidence,
        "What is lost on another cohort, against held-out cases of the training cohort.",
        evidence.take(AUROC_DROP, BALANCED_ACCURACY_DROP),
    )
    shifts = evidence.take(LABEL_SHIFT) + largest_first(evidence.take(COHORT_SHIFT, feature=...))
    yield from listed(evidence, "How the cohorts differ.", shifts)
    yield from listed(
        evidence,
        "Reruns that are broken on purpose. With labels shuffled, anything above chance is leakage.",
        evidence.take(AUROC, ACCURACY, AUROC_INFLATION, ACCURACY_INFLATION, rerun=...),
    )
