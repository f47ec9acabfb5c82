"""One figure against its control, its floor and ceiling, and its margin."""

import math

from xaudit.record.finding import Finding
from xaudit.record.measures.measure import Direction
from xaudit.verdicts.criteria.criterion import SIGNIFICANCE, bounds
from xaudit.verdicts.gate.outcome import Comparison
from xaudit.verdicts.gate.pairing import Change
from xaudit.verdicts.wording import number

_MOST_CASES = 1e7  # that a study could ever collect


def against_control(finding: Finding) -> Comparison:
    """The interval must lie above the control and, where there is a test, that must agree."""
    control = 0.0 if finding.control is None else finding.control
    significant = finding.p is None or finding.p < SIGNIFICANCE
    if bounds(finding).low > control and significant:
        return Comparison("pass", f"It beats its control, {number(finding.control)}.")
    return Comparison("fail", f"It does not beat its control, {number(finding.control)}.")


def against_floor(finding: Finding, floor: float) -> Comparison:
    """It passes only if the whole interval keeps the floor."""
    _, low, high = bounds(finding)
    if low >= floor:
        return Comparison("pass", f"It keeps the floor of {floor:g}.")
    if high >= floor:
        return Comparison("inconclusive", f"It may break the floor of {floor:g}.")
    return Comparison("fail", f"It breaks the floor of {floor:g}.")


def against_ceiling(finding: Finding, ceiling: float) -> Comparison:
    """It passes only if the whole interval keeps the ceiling."""
    _, low, high = bounds(finding)
    if high <= ceiling:
        return Comparison("pass", f"It keeps the ceiling of {ceiling:g}.")
    if low <= ceiling:
        return Comparison("inconclusive", f"It may break the ceiling of {ceiling:g}.")
    return Comparison("fail", f"It breaks the ceiling of {ceiling:g}.")


def against_margin(
    change: Change, margin: float, better: Direction, *, before: float | None, cases: int | None
) -> Comparison:
    """A test of non-inferiority: the interval of the loss must rule out more than the margin.

    Args:
        change: The run's figure minus the baseline's.
        margin: The most that may be lost.
        better: Which way is better.
        before: The baseline's figure.
        cases: How many cases the run's figure rests on.
    """
    loss = change.negated() if better == "higher" else change
    evidence = (
        f"The baseline had {number(before)}: a loss of {number(loss.value)} "
        f"({number(loss.low)} to {number(loss.high)})"
    )
    if loss.high <= margin:
        return Comparison("pass", f"{evidence}, within the margin of {margin:g}.")
    if loss.low > 0 and loss.value > margin:
        return Comparison("fail", f"{evidence}, beyond the margin of {margin:g}.")
    remedy = _cases_that_would_decide(loss, margin, cases)
    return Comparison(
        "inconclusive", f"{evidence}, which may pass the margin of {margin:g}. {remedy}"
    )


def _cases_that_would_decide(loss: Change, margin: float, cases: int | None) -> str:
    """An interval's width falls with the root of the cases, so n' = n (half-width / room)²."""
    if cases is None:
        return "It is not known how many cases would decide."
    # A loss beyond the margin fails once the interval clears 0. A smaller one passes once the
    # interval clears the margin.
    room = loss.value if loss.value > margin else margin - loss.value
    half_width = (loss.high - loss.low) / 2
    needed = cases * (half_width / room) ** 2 if room else math.inf
    if needed >= _MOST_CASES:
        return "No feasible number of cases would decide."
    to_two_digits = float(f"{needed:.2g}")
    return f"About {to_two_digits:,.0f} cases would decide."
