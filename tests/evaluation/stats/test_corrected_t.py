import numpy as np
import pytest
from scipy import stats

from xaudit.evaluation.stats.corrected_t import corrected_t, variance_inflation

GAPS = np.array([0.02, 0.01, 0.03, -0.01, 0.02])


def test_it_matches_nadeau_and_bengios_formula():
    t = GAPS.mean() / np.sqrt((1 / 5 + 1 / 4) * GAPS.var(ddof=1))
    assert corrected_t(GAPS, 1 / 4, (100, 100)).p() == pytest.approx(2 * stats.t.sf(t, 4))


def test_without_overlap_it_is_the_plain_t_test():
    plain = stats.ttest_1samp(GAPS, 0)
    estimate = corrected_t(GAPS, 0, (100, 50))
    assert estimate.p() == pytest.approx(plain.pvalue)
    assert estimate.interval() == pytest.approx(tuple(plain.confidence_interval()))
    assert (estimate.method, estimate.cases, estimate.subjects) == ("corrected t", 100, 50)


def test_the_inflation_is_that_of_the_variance():
    assert variance_inflation(5, 1 / 4) == 2.25
    assert corrected_t(GAPS, 1 / 4, (100, 100)).standard_error == pytest.approx(
        1.5 * stats.sem(GAPS)
    )


def test_folds_that_all_agree_leave_the_doubt_of_their_subjects():
    assert corrected_t(np.zeros(5), 1 / 4, (200, 96)).standard_error == 2 / (96 + 4)
