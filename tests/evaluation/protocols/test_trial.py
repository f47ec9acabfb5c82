"""What a recipe gets to see while it is tuned and fitted, and whose predictions are whose."""

import subprocess
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from hand_made_cohort import cohort_of
from sklearn.base import BaseEstimator, ClassifierMixin

from xaudit import seeds
from xaudit.data.splits import Fold, k_fold
from xaudit.errors import InputError
from xaudit.evaluation.protocols import trial
from xaudit.evaluation.protocols.trial import Trainer, Trial, held_out
from xaudit.models.spec import ModelSpec

CASES = np.arange(24)
SUBJECTS = CASES // 2
LABELS = SUBJECTS % 2
TEST = CASES[:4]
TUNE = CASES[4:8]
TRAIN = CASES[8:]

RIGHT = np.where(LABELS == 1, 0.8, 0.2)
COHORT = cohort_of(
    LABELS,
    SUBJECTS,
    columns={
        "right": RIGHT,
        "timid": np.where(LABELS == 1, 0.501, 0.499),  # ranks as well, with a worse log loss
        "bold": np.where(CASES == 8, 0.9991, np.where(LABELS == 1, 0.999, 0.001)),  # the reverse
        "right_in_training": np.where(np.isin(CASES, TRAIN), RIGHT, 1 - RIGHT),
        "right_in_tuning": np.where(np.isin(CASES, TUNE), RIGHT, 1 - RIGHT),
        "position": CASES / 100,
    },
)


class ColumnReader(ClassifierMixin, BaseEstimator):
    """Gives one column as its risk, and logs the cases that it is shown."""

    fitted_on = []
    asked_about = []

    def __init__(self, column="position", unused=0, random_state=None):
        self.column = column
        self.unused = unused
        self.random_state = random_state

    def fit(self, X, y, tuning=None):
        self.fitted_on.append(X.case.tolist())
        self.tuning_cases_ = None if tuning is None else tuning[0].case.tolist()
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        self.asked_about.append(X.case.tolist())
        return np.column_stack([1 - X[self.column], X[self.column]])


class SelfTuning(ColumnReader):
    chosen_ = {"depth": 3}


@pytest.fixture(autouse=True)
def empty_logs():
    ColumnReader.fitted_on.clear()
    ColumnReader.asked_about.clear()


def trainer(recipe=ColumnReader, **tune):
    return Trainer(ModelSpec(recipe=recipe(), tune=tune), tuning_folds=2, seed=5)


def test_a_recipe_is_fitted_on_the_training_cases_and_offered_the_tuning_cases():
    fold = Fold(TRAIN, TEST, TUNE)
    fit = trainer()(COHORT, fold)
    assert (ColumnReader.fitted_on, ColumnReader.asked_about) == ([TRAIN.tolist()], [])
    assert fit.model.native.tuning_cases_ == TUNE.tolist()
    assert fit.model.native.random_state == seeds.derive(5, "random_state")
    assert (fit.fold, fit.tuned) == (fold, {})


def test_the_reference_for_backgrounds_holds_the_training_rows_only():
    fit = trainer()(COHORT, Fold(TRAIN, TEST, TUNE))
    assert fit.reference().case.tolist() == TRAIN.tolist()


def test_candidates_are_judged_on_the_tuning_cases():
    fit = trainer(column=["right_in_training", "right_in_tuning"])(COHORT, Fold(TRAIN, TEST, TUNE))
    assert fit.tuned == {"column": "right_in_tuning"}
    assert fit.model.native.column == "right_in_tuning"
    assert ColumnReader.fitted_on == [TRAIN.tolist()] * 3
    assert ColumnReader.asked_about == [TUNE.tolist()] * 2


@pytest.mark.parametrize("tune", [TUNE[:0], TUNE[:2]], ids=["no cases", "one class"])
def test_without_tuning_cases_of_two_classes_the_training_cases_are_cross_validated(tune):
    fit = trainer(column=["right_in_tuning", "right_in_training"])(COHORT, Fold(TRAIN, TEST, tune))
    inner = k_fold(SUBJECTS[TRAIN], LABELS[TRAIN], 2, seeds.generator(5, "tune"))
    inner_training = [TRAIN[fold.train].tolist() for fold in inner]
    assert fit.tuned == {"column": "right_in_training"}
    assert ColumnReader.fitted_on == [*inner_training, *inner_training, TRAIN.tolist()]
    assert ColumnReader.asked_about == [TRAIN[fold.test].tolist() for fold in inner] * 2


@pytest.mark.parametrize(
    ("columns", "best"),
    [(["timid", "right"], "right"), (["right", "timid"], "right"), (["bold", "timid"], "timid")],
)
def test_auroc_chooses_and_log_loss_only_breaks_ties(columns, best):
    assert trainer(column=columns)(COHORT, Fold(TRAIN, TEST)).tuned == {"column": best}


def test_what_a_recipe_chose_by_itself_is_recorded_too():
    fit = trainer(SelfTuning, column=["right"])(COHORT, Fold(TRAIN, TEST, TUNE))
    assert fit.tuned == {"column": "right", "depth": 3}


@pytest.mark.parametrize("sizes", [(2, 0), (7, 143)])
def test_an_empty_or_huge_grid_is_refused_before_any_fit(sizes):
    columns, others = sizes
    with pytest.raises(InputError, match="between 1 and 1,000 combinations"):
        trainer(column=["right"] * columns, unused=[0] * others)(COHORT, Fold(TRAIN, TEST, TUNE))
    assert ColumnReader.fitted_on == []


def test_a_grid_at_the_limit_is_searched_whole(monkeypatch):
    monkeypatch.setattr(trial, "MAX_CANDIDATES", 4)
    trainer(column=["right", "timid"], unused=[0, 1])(COHORT, Fold(TRAIN, TEST, TUNE))
    assert len(ColumnReader.asked_about) == 4


@pytest.fixture
def fits():
    """The first gives a case's position over 100, and the second 0.8 or 0.2."""
    return [
        trainer()(COHORT, Fold(TRAIN, test=np.array([6, 1]))),
        trainer(column=["right"])(COHORT, Fold(TRAIN, test=np.array([0, 2, 3]))),
    ]


def test_each_fit_predicts_its_own_test_cases(fits):
    predictions = held_out(COHORT, fits, threshold=0.3)
    assert predictions.cases.tolist() == [6, 1, 0, 2, 3]
    assert predictions.folds.tolist() == [0, 0, 1, 1, 1]
    assert predictions.scores[:, 1] == pytest.approx([0.06, 0.01, 0.2, 0.8, 0.8])
    assert (predictions.threshold, held_out(COHORT, fits).threshold) == (0.3, 0.5)


def test_a_change_gets_each_folds_test_rows_fit_and_number(fits):
    calls = []

    def halve(rows, fit, fold_number):
        calls.append((rows.case.tolist(), fit, fold_number))
        return rows / 2

    scores = Trial(COHORT, fits, held_out(COHORT, fits), trainer=None).scores_after(halve)
    assert calls == [([6, 1], fits[0], 0), ([0, 2, 3], fits[1], 1)]
    assert scores[:, 1] == pytest.approx([0.03, 0.005, 0.1, 0.4, 0.4])


def test_one_check_cannot_swap_the_fits_or_the_recipe_of_the_next(fits):
    shared = Trial(COHORT, fits, held_out(COHORT, fits), trainer())
    with pytest.raises(FrozenInstanceError):
        shared.fits = []
    with pytest.raises(FrozenInstanceError):
        shared.fits[0].model = fits[1].model
    with pytest.raises(FrozenInstanceError):
        shared.trainer.seed = 0


def test_a_trial_does_not_import_scikit_learn_until_it_trains():
    program = f"import sys, {trial.__name__}; print('sklearn' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "False"
