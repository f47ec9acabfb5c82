"""What a gate says of one rule or flag."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xaudit.record.finding import Finding

Outcome = Literal["pass", "fail", "inconclusive", "not comparable"]
WORST_FIRST: list[Outcome] = ["fail", "not comparable", "inconclusive", "pass"]


@dataclass(frozen=True)
class Check:
    """One line of a gate.

    Attributes:
        outcome: "pass", "fail", "inconclusive" or "not comparable".
        name: What was judged, such as "auroc of boosted".
        detail: The figure and how it fared, or why there is none.
        model: The model that it is about, if any.
        cohort: The cohort that it is about, if any.
        asked: Whether the spec asks for it. False for a default rule.
        has_limit: False where the figure is only reported, and nothing was tested.
        finding: The run's finding that the detail quotes, if any.
    """

    outcome: Outcome
    name: str
    detail: str
    model: str | None = None
    cohort: str | None = None
    asked: bool = True
    has_limit: bool = True
    finding: Finding | None = field(default=None, repr=False)


class Comparison(NamedTuple):
    """How a figure fared against one limit."""

    outcome: Outcome
    sentence: str


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    """The gravest of these. Where nothing was judged, nothing is known."""
    return min(outcomes, key=WORST_FIRST.index, default="inconclusive")
