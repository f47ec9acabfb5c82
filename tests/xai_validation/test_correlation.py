import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from xaudit.xai_validation.correlation import correlations, rank_correlations


@pytest.mark.parametrize(
    ("ours", "scipys"), [(correlations, pearsonr), (rank_correlations, spearmanr)]
)
def test_correlations_of_heatmaps_match_scipy_and_leave_them_as_they_were(ours, scipys):
    maps = np.random.default_rng(0).normal(size=(2, 3, 4, 5)).round(1)
    first, second = maps.copy()
    expected = [scipys(first[case].ravel(), second[case].ravel()).statistic for case in range(3)]
    assert ours(first, second) == pytest.approx(expected)
    assert np.array_equal([first, second], maps)


def test_two_constant_explanations_are_alike_and_one_is_like_nothing():
    first = np.array([[1.0, 1, 1], [1, 1, 1]])
    second = np.array([[2.0, 2, 2], [1, 2, 3]])
    assert correlations(first, second).tolist() == [1, 0]
