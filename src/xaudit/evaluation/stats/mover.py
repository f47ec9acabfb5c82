"""Intervals for a ratio or a difference, built from the intervals of its two independent parts.

This is the method of variance estimates recovery (MOVER): the distance from a value to one end of
its interval stands for its error on that side. So the result leans as the parts' intervals do.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from xaudit.evaluation.intervals import Estimate

_CONFIDENCE = 0.95


class Bounded(NamedTuple):
    """A value with the two ends of its interval."""

    value: float
    low: float
    high: float

    def complement(self) -> "Bounded":
        """One minus this rate."""
        return Bounded(1 - self.value, low=1 - self.high, high=1 - self.low)


def bounded(estimate: Estimate, alpha: float = 1 - _CONFIDENCE) -> Bounded:
    """An estimate with its interval at the level 1 - `alpha`."""
    low, high = estimate.interval(alpha)
    return Bounded(estimate.value, low, high)


def ratio_of(top: Bounded, bottom: Bounded) -> Bounded:
    """The ratio of two rates (MOVER-R, Donner and Zou 2012). It may be infinite, or NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return Bounded(
            value=float(np.divide(top.value, bottom.value)),
            low=_lowest_ratio(top, bottom),
            high=float(np.divide(1, _lowest_ratio(bottom, top))),
        )


def _lowest_ratio(top: Bounded, bottom: Bounded) -> float:
    """The r at which the interval of a - r b just reaches 0, for the values a and b.

    With the low end l of a and the high end u of b, that is (a - r b)² = (a - l)² + r² (u - b)²,
    or u (2b - u) r² - 2ab r + l (2a - l) = 0. Its root is written with the square root below the
    line, where it stays exact as the first coefficient passes 0.
    """
    constant = top.low * (2 * top.value - top.low)
    if constant == 0:
        return 0.0
    quadratic = bottom.high * (2 * bottom.value - bottom.high)
    product = top.value * bottom.value
    root = np.sqrt(max(product**2 - constant * quadratic, 0))
    return float(constant / (product + root))


def largest_gap(families: Sequence[Sequence[Estimate]]) -> Bounded:
    """The largest difference between two estimates of one family, over all the families.

    Each pair's interval is Newcombe's (1998), at Šidák's level for the number of pairs. They then
    hold all at once, so the largest low end and the largest high end bound the largest gap.
    """
    pairs = sum(comb(len(family), 2) for family in families)
    alpha = 1 - _CONFIDENCE ** (1 / pairs)
    largest = np.zeros(3)
    for family in families:
        values, lows, highs = np.array([bounded(estimate, alpha) for estimate in family]).T
        # Row minus column is smallest where the row is at its low end and the column at its high.
        gaps = values[:, None] - values
        reach_down = np.hypot((values - lows)[:, None], highs - values)
        reach_up = reach_down.T
        is_pair = ~np.eye(len(values), dtype=bool)
        ends = np.stack([gaps, gaps - reach_down, gaps + reach_up])
        largest = np.maximum(largest, ends[:, is_pair].max(axis=1))
    value, low, high = largest
    return Bounded(value, low, high)
