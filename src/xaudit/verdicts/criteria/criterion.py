"""What a criterion is, and the tests that criteria share.

Each has three outcomes, since not knowing is never a pass.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xaudit.record.finding import Finding

Outcome = Literal["holds", "fails", "unknown"]
Select = Callable[..., list[Finding]]  # Record.select, for one model and cohort

SIGNIFICANCE = 0.05
_WORST_FIRST: list[Outcome] = ["fails", "unknown", "holds"]


class Judgement(NamedTuple):
    outcome: Outcome
    text: str
    cause: Finding | None = None  # the finding without a figure, whose reason the text gives


Judge = Callable[[Select], Iterator[Judgement]]


@dataclass(frozen=True)
class Criterion:
    """One way in which a model can hold up.

    Attributes:
        topic: Its name in the summary.
        rule: When it holds and when it fails, for the report's table of methods.
        judge: Yields nothing where the run has none of its findings.
    """

    topic: str
    rule: str
    judge: Judge


def criterion(topic: str, rule: str) -> Callable[[Judge], Criterion]:
    """Make a criterion of a function. The summary uses it once it is listed in `registry.py`."""
    return lambda judge: Criterion(topic, rule, judge)


class Bounds(NamedTuple):
    value: float
    low: float
    high: float


def bounds(finding: Finding) -> Bounds:
    """A figure with the ends of its interval. One that has no interval is taken as exact."""
    assert finding.value is not None
    if finding.low is None or finding.high is None:
        return Bounds(finding.value, finding.value, finding.value)
    return Bounds(finding.value, finding.low, finding.high)


def within(finding: Finding, *, ideal: float, least: float, most: float) -> Outcome:
    """Holds if the interval is in the range. Fails if the value is not, and the ideal is ruled out."""
    if finding.status != "ok":
        return "unknown"
    value, low, high = bounds(finding)
    if least <= low and high <= most:
        return "holds"
    if low <= ideal <= high or least <= value <= most:
        return "unknown"
    return "fails"


def above(finding: Finding, floor: float) -> Outcome:
    """Holds if the whole interval is above the floor, and fails if none of it is."""
    if finding.status != "ok":
        return "unknown"
    _, low, high = bounds(finding)
    if low > floor:
        return "holds"
    if high > floor:
        return "unknown"
    return "fails"


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index)


def unchecked(finding: Finding, opening: str = "") -> Judgement:
    """The reason why a finding has no figure, as a sentence."""
    text = f"{opening}{finding.reason}."
    return Judgement("unknown", text[0].upper() + text[1:], cause=finding)
