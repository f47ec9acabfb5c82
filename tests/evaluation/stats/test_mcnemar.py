import numpy as np
import pytest
from check_targets import predictions_of
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q

from xaudit.evaluation.stats.mcnemar import cochran_q, mcnemar


def right_on(correct, subjects=None):
    return predictions_of(np.ones(len(correct), int), correct, subjects)


@pytest.mark.parametrize(("only_first", "only_second"), [(8, 2), (2, 8), (0, 5), (3, 3), (3, 4)])
def test_mcnemar_is_the_binomial_test_of_the_disagreements(only_first, only_second):
    counts = [only_first, only_second, 7, 4]
    first = right_on(np.repeat([1, 0, 1, 0], counts))
    second = right_on(np.repeat([0, 1, 1, 0], counts))
    expected = stats.binomtest(only_first, only_first + only_second).pvalue
    assert mcnemar(first, second) == pytest.approx(expected)


def test_models_that_never_disagree_do_not_differ():
    model = right_on([1, 0, 1])
    assert mcnemar(model, model) == 1
    assert cochran_q([model] * 3) == (0, 1)


def test_clustered_cases_are_tested_by_each_subjects_net_disagreement():
    subjects = [0, 0, 0, 5, 5, 7, 9]
    first = right_on([1, 1, 1, 1, 0, 0, 1], subjects)
    second = right_on([0, 0, 0, 0, 1, 1, 0], subjects)
    # The first model leads by 3, 0, -1 and 1.
    assert mcnemar(first, second) == pytest.approx(stats.chi2.sf(3**2 / (9 + 0 + 1 + 1), 1))


def test_cochrans_q_equals_that_of_statsmodels_and_gains_nothing_from_copies():
    correct = np.random.default_rng(0).random((40, 4)) < [0.5, 0.6, 0.7, 0.8]
    expected = cochrans_q(correct)
    once = [right_on(column) for column in correct.T]
    thrice = [right_on(column.repeat(3), np.arange(40).repeat(3)) for column in correct.T]
    assert cochran_q(once) == pytest.approx((expected.statistic, expected.pvalue))
    assert cochran_q(thrice) == pytest.approx(cochran_q(once))
