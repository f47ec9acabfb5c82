import numpy as np
import pytest
from scipy.stats import norm

from xaudit.evaluation.stats.rank_tests import RankTest, friedman, wilcoxon

# Only the ranks 1 and 2 are negative. Of the 64 ways to sign six ranks, five sum to 3 or less.
DIFFERENCES = np.array([-0.01, -0.02, 0.03, 0.04, 0.05, 0.06])
# The order is the same in all four blocks, which gives the statistic 4 × (3 - 1).
FIGURES = [np.array([0.6, 0.7, 0.5, 0.6]) + step for step in (0, 0.1, 0.2)]
NO_EVIDENCE = RankTest(statistic=0, p=1, independent_p=1)


def test_wilcoxon_by_hand():
    assert wilcoxon(DIFFERENCES) == RankTest(statistic=3, p=10 / 64, independent_p=10 / 64)


def test_four_times_the_variance_halves_wilcoxons_z():
    test = wilcoxon(DIFFERENCES, inflation=4)
    assert (test.statistic, test.independent_p) == (3, 10 / 64)
    assert test.p == pytest.approx(2 * norm.sf(norm.isf(5 / 64) / 2))


def test_rounding_error_is_no_difference():
    assert wilcoxon(np.full(8, 0.1 + 0.2 - 0.3)) == NO_EVIDENCE
    assert wilcoxon(np.full(8, 3e-13)) == NO_EVIDENCE


def test_a_block_without_a_difference_is_dropped():
    assert wilcoxon(np.append(DIFFERENCES, 0)).statistic == 3


def test_friedman_by_hand():
    # On two degrees of freedom, p is exp(-statistic / 2).
    test = friedman(FIGURES)
    assert (test.statistic, test.p) == pytest.approx((8, np.exp(-4)))


def test_four_times_the_variance_quarters_friedmans_chi_square():
    test = friedman(FIGURES, inflation=4)
    assert (test.statistic, test.p, test.independent_p) == pytest.approx(
        (8, np.exp(-1), np.exp(-4))
    )


def test_models_that_tie_in_every_block_do_not_differ():
    assert friedman([FIGURES[0]] * 3) == NO_EVIDENCE


def test_a_tie_in_one_block_leaves_the_others():
    assert friedman([np.append(figures, 0.5) for figures in FIGURES]).statistic == pytest.approx(8)
