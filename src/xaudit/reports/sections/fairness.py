"""How the model does in each level of each group, and the gaps between levels."""

from collections.abc import Iterator

from xaudit.record.measures.calibration import (
    BRIER,
    CALIBRATION_BIAS,
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
)
from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    F1,
    FALSE_POSITIVE_RATE,
    RECALL,
    SELECTION_RATE,
)
from xaudit.record.measures.fairness import (
    AUROC_GAP,
    CALIBRATION_GAP,
    DEMOGRAPHIC_PARITY,
    EQUALISED_ODDS,
    F1_GAP,
    FALSE_POSITIVE_RATE_GAP,
    RECALL_GAP,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence
from xaudit.reports.tables import crossed, listed

_PERFORMANCE = (AUROC, RECALL, FALSE_POSITIVE_RATE, F1)
_CALIBRATION = (CALIBRATION_SLOPE, CALIBRATION_IN_THE_LARGE, CALIBRATION_BIAS, SELECTION_RATE)
_GAPS = (
    AUROC_GAP,
    RECALL_GAP,
    FALSE_POSITIVE_RATE_GAP,
    EQUALISED_ODDS,
    F1_GAP,
    CALIBRATION_GAP,
    DEMOGRAPHIC_PARITY,
)


def fairness(evidence: Evidence) -> Iterator[Block]:
    # A finding without a group says why there are no figures.
    yield from listed(evidence, "Fairness.", evidence.take(EQUALISED_ODDS))
    for group in evidence.record.results.groups:
        performance = evidence.take(*_PERFORMANCE, group=group, level=...)
        yield from crossed(evidence, f"Performance by {group}.", performance)
        evidence.leave_out(ACCURACY, BRIER, group=group, level=...)

        calibration = evidence.take_by_class(*_CALIBRATION, group=group, level=...)
        yield from crossed(evidence, f"Calibration by {group}.", calibration)
        yield from listed(
            evidence,
            f"The largest gaps by {group}. The control is the gap that random groups would show.",
            evidence.take(*_GAPS, group=group),
        )
