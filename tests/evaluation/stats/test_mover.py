from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import brentq
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from xaudit.evaluation.intervals import Estimate
from xaudit.evaluation.stats.mover import Bounded, bounded, largest_gap, ratio_of


def rate(count, trials):
    share = count / trials
    return Estimate(
        value=share,
        standard_error=np.sqrt(share * (1 - share) / trials),
        scale="rate",
        method="wilson",
        cases=trials,
        subjects=trials,
        support=trials,
    )


def test_an_estimate_is_bounded_at_95_percent_by_default():
    expected = (0.25, *proportion_confint(10, 40, method="wilson"))
    assert bounded(rate(10, 40)) == pytest.approx(expected)


def test_the_complement_swaps_the_ends():
    assert Bounded(0.3, 0.2, 0.5).complement() == pytest.approx((0.7, 0.5, 0.8))


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        (Bounded(0.8, 0.65, 0.9), Bounded(0.3, 0.2, 0.45)),
        (Bounded(0.8, 0.65, 0.9), Bounded(0.1, 0.05, 0.2)),  # the quadratic's first term is 0
        (Bounded(0.1, 0.02, 0.4), Bounded(0.05, 0.01, 0.3)),
    ],
)
def test_a_ratio_ends_where_the_interval_of_top_minus_ratio_times_bottom_reaches_zero(top, bottom):
    def low_end(ratio):
        reach = np.hypot(top.value - top.low, ratio * (bottom.high - bottom.value))
        return top.value - ratio * bottom.value - reach

    def high_end(ratio):
        reach = np.hypot(top.high - top.value, ratio * (bottom.value - bottom.low))
        return top.value - ratio * bottom.value + reach

    expected = (top.value / bottom.value, brentq(low_end, 0, 1000), brentq(high_end, 0, 1000))
    assert ratio_of(top, bottom) == pytest.approx(expected)


def test_ratios_with_a_rate_of_zero():
    none = Bounded(0, 0, 0.3)
    half = Bounded(0.5, 0.1, 0.9)
    assert ratio_of(none, half) == pytest.approx((0, 0, 1))  # (0.5 r)² = 0.3² + (0.4 r)²
    assert ratio_of(half, none) == pytest.approx((np.inf, 1, np.inf))
    assert np.isnan(ratio_of(none, none).value)


@pytest.mark.parametrize("order", [1, -1])
def test_the_gap_between_two_rates_has_newcombes_interval(order):
    # Example (a) of Newcombe (1998), by his method 10.
    gap = largest_gap([[rate(56, 70), rate(48, 80)][::order]])
    assert gap == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_a_gap_that_could_be_chance_starts_at_zero():
    assert largest_gap([[rate(20, 40), rate(21, 40)]]).low == 0


def test_several_families_share_sidaks_level_and_each_end_is_the_largest_of_any_pair():
    families = [[(300, 400), (180, 400), (250, 400)], [(9, 12), (6, 12)]]
    alpha = 1 - 0.95 ** (1 / 4)
    intervals = [
        confint_proportions_2indep(*first, *second, method="newcomb", alpha=alpha)
        for family in families
        for first, second in permutations(family, 2)
    ]
    gap = largest_gap([[rate(*counts) for counts in family] for family in families])
    assert gap == pytest.approx((0.3, *np.max(intervals, axis=0)))
