import numpy as np
import pytest
from scipy.stats import kendalltau, spearmanr

from xaudit.xai_validation.rank_agreement import agreements

FIRST = np.array([[7.0, 6, 5, 4, 3, 2, 1]])
SECOND = np.array([[-7.0, 5, 6, 4, 1, 3, 2]])


def by_name(first, second, signed):
    results = agreements(first, second, signed=signed, tested=slice(None), seed=0)
    return {agreement.measure.name: agreement for agreement in results}


def test_the_rank_correlations_match_scipy():
    results = by_name(FIRST, SECOND, signed=True)
    sizes = np.abs(SECOND[0])
    assert results["spearman"].values == pytest.approx([spearmanr(FIRST[0], sizes).statistic])
    assert results["spearman"].chance == pytest.approx(0)
    kendall = kendalltau(FIRST[0], sizes, alternative="greater")
    assert (*results["kendall"].values, results["kendall"].p) == pytest.approx(tuple(kendall))


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ("top_k_overlap", 0.8),
        ("rank_agreement", 0.4),
        ("sign_agreement", 0.6),
        ("signed_rank_agreement", 0.2),
    ],
)
def test_the_top_five_by_hand(measure, value):
    agreement = by_name(FIRST, SECOND, signed=True)[measure]
    assert agreement.k == 5
    assert agreement.values == pytest.approx([value])


def test_chance_and_p_of_an_overlap_are_hypergeometric():
    overlap = by_name(FIRST, FIRST, signed=True)["top_k_overlap"]
    assert overlap.chance == pytest.approx(5 / 7)
    assert overlap.p == pytest.approx(1 / 21, abs=0.015)  # one of the 21 ways to pick 5 of 7


def test_without_signs_there_are_no_measures_of_sign():
    measures = set(by_name(FIRST, SECOND, signed=False))
    assert measures == {"spearman", "kendall", "top_k_overlap", "rank_agreement"}
