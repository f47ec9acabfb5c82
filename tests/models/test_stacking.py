import numpy as np
import pytest
from model_helpers import small_cohort
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.svm import SVC

from xaudit.models.stacking import Member, Stack, WideBoosting


def test_rounding_to_quantiles_boosts_like_scikit_learn_and_keeps_a_rare_flag():
    rng = np.random.default_rng(0)
    rare_flag = np.arange(4000) % 100 == 0
    X = np.column_stack([rng.normal(size=(4000, 3)), rare_flag])
    y = (X[:, 0] + X[:, 1] ** 2 > 1) ^ rare_flag

    def accuracy(kind):
        fitted = kind(max_bins=32).fit(X[:3000], y[:3000], sample_weight=1.0 + y[:3000])
        return fitted.score(X[3000:], y[3000:])

    expected = accuracy(HistGradientBoostingClassifier)
    assert accuracy(WideBoosting) == pytest.approx(expected, abs=0.015)
    assert WideBoosting(max_bins=32).fit(X, rare_flag).score(X, rare_flag) == 1


def test_a_member_puts_its_margin_under_the_second_class_that_it_saw():
    X = np.array([[0.0], [1], [2], [3]])
    labels = np.array([0, 0, 2, 2])
    outputs = Member(SVC(), classes=4).fit(X, labels).predict_proba(X)
    assert outputs[:, 2] == pytest.approx(SVC().fit(X, labels).decision_function(X))
    assert not outputs[:, [0, 1, 3]].any()


def test_a_stack_weighs_its_members_on_subjects_that_they_have_not_seen():
    overlaps = []

    class Spy(BaseEstimator):
        def fit(self, matrix, labels):
            self.people_ = set(matrix[:, 0])
            return self

        def predict_proba(self, matrix):
            overlaps.append(self.people_ & set(matrix[:, 0]))
            return np.full((len(matrix), 2), 0.5)

    cohort = small_cohort()
    stack = Stack([Member(Spy(), classes=2)], folds=3, seed=0)
    stack.fit(cohort.table.to_numpy(), cohort.labels, cohort.subjects)
    assert overlaps == [set()] * 3
