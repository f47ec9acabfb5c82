"""Wilcoxon's and Friedman's tests, on one figure of each model for each fold or cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from xaudit.data.arrays import Floats

# With n blocks, the smallest two-sided p of Wilcoxon's test is 2 / 2ⁿ, and 2 / 2⁵ exceeds 0.05.
FEWEST_BLOCKS_FOR_WILCOXON = 6

_DIGITS = 12  # differences that agree this far are ties


@dataclass(frozen=True)
class RankTest:
    """The result of a test.

    Attributes:
        statistic: The test's statistic, which no inflation changes.
        p: The two-sided p-value, which allows for the dependence between blocks.
        independent_p: The p-value if the blocks were independent.
    """

    statistic: float
    p: float
    independent_p: float


def wilcoxon(differences: Floats, inflation: float = 1.0) -> RankTest:
    """The signed-rank test of whether paired differences centre on 0 (Wilcoxon 1945).

    Args:
        differences: For each block, such as a fold, one model's figure minus another's.
        inflation: The factor by which dependence between blocks raises the statistic's variance.
    """
    differences = differences.round(_DIGITS)
    if not differences.any():
        return RankTest(statistic=0.0, p=1.0, independent_p=1.0)
    statistic, p = stats.wilcoxon(differences)
    return RankTest(statistic, p=_inflated_p(p, inflation, dof=1), independent_p=p)


def friedman(figures: Sequence[Floats], inflation: float = 1.0) -> RankTest:
    """The test of whether any of three or more models ranks higher than others (Friedman 1937).

    Args:
        figures: For each model, its figure in each block.
        inflation: The factor by which dependence between blocks raises the statistic's variance.
    """
    if not np.ptp(figures, axis=0).any():
        return RankTest(statistic=0.0, p=1.0, independent_p=1.0)
    statistic, p = stats.friedmanchisquare(*figures)
    return RankTest(statistic, p=_inflated_p(p, inflation, dof=len(figures) - 1), independent_p=p)


def _inflated_p(p: float, inflation: float, dof: int) -> float:
    """A chi-square is squared effects over their variance, so it shrinks as that variance grows."""
    if inflation == 1:
        return p
    chi_square = stats.chi2.isf(p, dof)
    return float(stats.chi2.sf(chi_square / inflation, dof))
