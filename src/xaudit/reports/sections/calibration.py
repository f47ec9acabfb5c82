"""Whether predicted risks come true, and what acting on them is worth."""

from collections.abc import Iterator

from xaudit.record.measures.calibration import (
    BRIER,
    CALIBRATION_BIAS,
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
    ECE,
    LOG_LOSS,
    NET_BENEFIT,
    NET_BENEFIT_GAIN,
    SPIEGELHALTER_Z,
)
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence, grouped
from xaudit.reports.plots.calibration import draw_calibration, draw_decision_curves
from xaudit.reports.plots.panels import panels
from xaudit.reports.tables import listed


def calibration(evidence: Evidence) -> Iterator[Block]:
    yield from _risks(evidence)
    yield from _clinical_use(evidence)


def _risks(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take_by_class(
        CALIBRATION_SLOPE, CALIBRATION_IN_THE_LARGE, SPIEGELHALTER_Z, CALIBRATION_BIAS
    )
    findings += evidence.take(ECE, BRIER, LOG_LOSS)
    yield from listed(evidence, "Whether predicted risks come true.", findings)
    # With two classes, the other one's bias is the same with its sign turned.
    evidence.leave_out(CALIBRATION_BIAS, class_=...)
    evidence.leave_out(CALIBRATION_BIAS, average=...)

    yield from panels(
        "Calibration curves with 95% bands. A calibrated model follows the dotted line.",
        {evidence.title(curve, "class"): curve for curve in evidence.record.curves("calibration")},
        draw_calibration,
    )


def _clinical_use(evidence: Evidence) -> Iterator[Block]:
    benefits = evidence.take_by_class(NET_BENEFIT, threshold=...)
    yield from panels(
        "Decision curves with 95% bands. A model is of use where it is above the dotted line.",
        grouped(benefits, evidence.class_title),
        draw_decision_curves,
        height=3.2,
    )
    # The gain is measured only at each model's decision threshold.
    gains = evidence.take(NET_BENEFIT_GAIN, threshold=...)
    if gains:
        at_threshold = [
            benefit
            for gain in gains
            for benefit in benefits
            if (benefit.model, benefit.cohort, benefit.where)
            == (gain.model, gain.cohort, gain.where)
        ]
        yield from listed(evidence, "Net benefit at the decision threshold.", at_threshold + gains)
