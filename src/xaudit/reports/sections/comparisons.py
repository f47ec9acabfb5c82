"""Differences between models."""

from collections.abc import Iterator

from xaudit.record.measures.comparisons import (
    ACCURACY_DIFFERENCE,
    AUROC_DIFFERENCE,
    AVERAGE_PRECISION_DIFFERENCE,
    BRIER_DIFFERENCE,
    COCHRAN_Q,
    F1_DIFFERENCE,
    FOLD_AUROC_DIFFERENCE,
    FRIEDMAN,
    WILCOXON,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence
from xaudit.reports.tables import listed

_DIFFERENCES = (
    AUROC_DIFFERENCE,
    AVERAGE_PRECISION_DIFFERENCE,
    ACCURACY_DIFFERENCE,
    F1_DIFFERENCE,
    BRIER_DIFFERENCE,
)


def comparisons(evidence: Evidence) -> Iterator[Block]:
    yield from listed(
        evidence,
        "Each model minus the one it is set against, on the same cases.",
        evidence.take(*_DIFFERENCES, versus=...) + evidence.take(COCHRAN_Q),
    )
    yield from listed(
        evidence,
        "Tests across folds or cohorts, which also allow for the luck of the training set.",
        evidence.take(FOLD_AUROC_DIFFERENCE, WILCOXON, versus=...) + evidence.take(FRIEDMAN),
    )
