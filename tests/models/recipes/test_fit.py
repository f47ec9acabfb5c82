import numpy as np
import pytest
from model_helpers import cohort_of, small_cohort
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold

from xaudit.models.pipelines import prepared
from xaudit.models.recipes.fit import fit


class Spy(ClassifierMixin, BaseEstimator):
    """Notes which people, from the first column, it meets both in `fit` and afterwards."""

    overlaps = []

    def fit(self, X, y, subjects=None):
        self.classes_ = np.unique(y)
        self.subjects_ = subjects
        self.people_ = set(np.asarray(X)[:, 0])
        return self

    def predict_proba(self, X):
        Spy.overlaps.append(self.people_ & set(np.asarray(X)[:, 0]))
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("recipe", [Spy(), prepared(Spy())])
def test_a_recipes_fit_is_given_the_subjects(recipe):
    cohort = small_cohort()
    native = fit(recipe, cohort, seed=0).native
    spy = native if isinstance(native, Spy) else native[-1]
    assert spy.subjects_.tolist() == cohort.subjects.tolist()


@pytest.mark.parametrize(
    ("recipe", "folds"),
    [
        (GridSearchCV(Spy(), {}, scoring="neg_log_loss"), 5),
        (GridSearchCV(Spy(), {}, scoring="neg_log_loss", cv=GroupKFold(3)), 3),
        (prepared(CalibratedClassifierCV(Spy(), cv=4)), 4),
        (StackingClassifier([("spy", Spy())], cv=3), 3),
    ],
)
def test_its_inner_splits_keep_subjects_whole(recipe, folds, monkeypatch):
    monkeypatch.setattr(Spy, "overlaps", [])
    # scikit-learn's own folds follow the rows, so they would part these two visits.
    first_visits_first = np.r_[0:40:2, 1:40:2]
    fit(recipe, small_cohort().take(first_visits_first), seed=0)
    assert Spy.overlaps[:folds] == [set()] * folds
    assert all(
        Spy.overlaps[folds:]
    )  # the fitted recipe is asked for its threshold, on its own cases


def test_it_gets_the_users_labels_and_answers_in_the_cohorts_order():
    table = small_cohort().table
    labels = 2 * small_cohort().labels
    cohort = cohort_of(table, labels, classes=("well", "unseen", "ill"))
    model = fit(LogisticRegression(), cohort, seed=0)
    assert model.native.classes_.tolist() == ["ill", "well"]
    ill, well = model.native.predict_proba(table).T
    assert model.predict(table) == pytest.approx(np.column_stack([well, 0 * ill, ill]))
