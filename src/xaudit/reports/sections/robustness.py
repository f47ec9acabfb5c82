"""What noise, missing inputs and the luck of the folds do, and where the errors lie."""

from collections.abc import Iterator

from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.robustness import (
    ACCURACY_LOSS,
    AUROC_LOSS,
    AUROC_SPREAD,
    CONFIDENT_ERRORS,
    DECISIONS_CHANGED,
    ERROR_RATE,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence
from xaudit.reports.tables import crossed, listed

_COSTS = (AUROC_LOSS, ACCURACY_LOSS, DECISIONS_CHANGED)


def robustness(evidence: Evidence) -> Iterator[Block]:
    yield from crossed(
        evidence,
        "The cost of Gaussian noise on continuous inputs, in their own standard deviations.",
        evidence.take(*_COSTS, noise=...),
    )
    yield from crossed(
        evidence,
        "The cost of Gaussian noise on a sample of scans.",
        evidence.take(*_COSTS, image_noise=...),
    )
    yield from crossed(
        evidence,
        "The cost of inputs missing at random.",
        evidence.take(*_COSTS, missing=...),
    )
    yield from listed(
        evidence,
        "From fold to fold.",
        evidence.take(AUROC_SPREAD) + evidence.take(AUROC, fold=...),
    )
    yield from listed(
        evidence,
        "Errors by confidence. The control is the error rate that the model itself promises.",
        evidence.take(ERROR_RATE, confidence=...) + evidence.take(CONFIDENT_ERRORS),
    )
    yield from listed(
        evidence,
        "The kinds of case that fail most. The control is the overall error rate.",
        evidence.take(ERROR_RATE, feature=..., level=...),
    )
