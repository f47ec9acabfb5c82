"""One model put through one design: a fit for each fold, and their held-out predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import Floats, count
from xaudit.data.cohort import Cohort
from xaudit.data.splits import Fold, k_fold
from xaudit.errors import InputError
from xaudit.evaluation import metrics
from xaudit.evaluation.predictions import DEFAULT_THRESHOLD, Predictions, Sample, predictions_for
from xaudit.models.capabilities import HasChoices, has
from xaudit.models.model import Model
from xaudit.models.spec import ModelSpec

MAX_CANDIDATES = 1000
_TIE_BREAK = 1e-9  # the weight of log loss beside AUROC: too small to outweigh a real gain

Parameters = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Fit:
    """The model that is tested on one fold.

    Attributes:
        fold: The cases that trained, tuned and test it.
        model: The fitted model.
        reference: Gives the training rows, or what stands in for them. Backgrounds, fill values
            and noise scales come from these.
        tuned: The parameters that tuning chose, or that the recipe chose by itself.
    """

    fold: Fold
    model: Model
    reference: Callable[[], pd.DataFrame]
    tuned: Parameters = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Fits a recipe on a fold. Tuning sees only that fold's training and tuning cases.

    Its methods import scikit-learn at first use, since scoring a file trains nothing.
    """

    spec: ModelSpec
    tuning_folds: int
    seed: int

    def __call__(self, cohort: Cohort, fold: Fold) -> Fit:
        tuned = self._tune(cohort, fold) if self.spec.tune else {}
        model = self._fit(tuned, training=cohort.take(fold.train), tuning=cohort.take(fold.tune))
        if has(model.native, HasChoices):
            tuned = {**tuned, **model.native.chosen_}
        return Fit(
            fold=fold,
            model=model,
            reference=lambda: reference_rows(cohort, fold),
            tuned=tuned,
        )

    def _fit(self, parameters: Parameters, training: Cohort, tuning: Cohort | None = None) -> Model:
        from xaudit.models.recipes.fit import fit
        from xaudit.models.recipes.recipe import make_recipe

        recipe = make_recipe(self.spec, parameters)
        return fit(recipe, training, self.seed, self.spec.inputs, tuning)

    def _tune(self, cohort: Cohort, fold: Fold) -> Parameters:
        """The best of all combinations of the spec's `tune` values."""
        from sklearn.model_selection import ParameterGrid

        combinations = prod(len(values) for values in self.spec.tune.values())
        if not 1 <= combinations <= MAX_CANDIDATES:
            raise InputError(f"`tune` must give between 1 and {MAX_CANDIDATES:,} combinations.")
        inner_folds = self._inner_folds(cohort, fold)
        candidates = ParameterGrid(self.spec.tune)
        return max(candidates, key=lambda candidate: self._merit(candidate, cohort, inner_folds))

    def _inner_folds(self, cohort: Cohort, fold: Fold) -> list[Fold]:
        """Candidates are judged on the tuning cases if those give an AUROC, or else by k-fold."""
        if count(cohort.labels[fold.tune]) >= 2:
            return [Fold(train=fold.train, test=fold.tune)]
        subjects = cohort.subjects[fold.train]
        labels = cohort.labels[fold.train]
        rng = seeds.generator(self.seed, "tune")
        inner_folds = k_fold(subjects, labels, self.tuning_folds, rng)
        return [inner.within(fold.train) for inner in inner_folds]

    def _merit(self, candidate: Parameters, cohort: Cohort, inner_folds: list[Fold]) -> float:
        """AUROC over the classes at hand, less a hair of log loss to break ties."""
        scores = []
        for inner in inner_folds:
            model = self._fit(candidate, training=cohort.take(inner.train))
            scores.append(model.predict(cohort.inputs.iloc[inner.test]))
        sample = Sample.plain(stacked(cohort, inner_folds, np.vstack(scores), threshold=None))
        present = np.unique(sample.predictions.labels)
        auroc = np.mean([metrics.auroc.values(sample, label)[0] for label in present])
        log_loss = metrics.log_loss.values(sample)[0]
        return float(auroc - _TIE_BREAK * log_loss)


def reference_rows(cohort: Cohort, fold: Fold) -> pd.DataFrame:
    """The training cases. Test cases serve only where there are none, which the report then says."""
    cases = fold.train if len(fold.train) else fold.test
    return cohort.inputs.iloc[cases]


def held_out(cohort: Cohort, fits: Sequence[Fit], threshold: float | None = None) -> Predictions:
    """Each fit's predictions for its own test cases."""
    scores = np.vstack([fit.model.predict(cohort.inputs.iloc[fit.fold.test]) for fit in fits])
    return predictions_of(cohort, fits, scores, threshold)


def predictions_of(
    cohort: Cohort, fits: Sequence[Fit], scores: Floats, threshold: float | None
) -> Predictions:
    """As `stacked`. Where no `threshold` is stated, each fit decides at its own if it has one."""
    predictions = stacked(cohort, [fit.fold for fit in fits], scores, threshold)
    predictions = replace(predictions, from_logits=all(fit.model.from_logits for fit in fits))
    if any(fit.model.margins for fit in fits):
        predictions = replace(predictions, probabilities=False)
    own = [fit.model.threshold for fit in fits]
    if threshold is not None or set(own) == {None}:
        return predictions
    by_fold = np.array([DEFAULT_THRESHOLD if each is None else each for each in own])
    return replace(
        predictions,
        threshold=float(np.median(by_fold)),
        fold_thresholds=by_fold if len(set(own)) > 1 else None,
    )


def stacked(
    cohort: Cohort, folds: Sequence[Fold], scores: Floats, threshold: float | None
) -> Predictions:
    """Predictions from `scores`, whose rows are the test cases of one fold after another."""
    cases = np.concatenate([fold.test for fold in folds])
    fold_numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    return predictions_for(cohort, cases, scores, fold_numbers, threshold)


@dataclass(frozen=True, eq=False)
class Trial:
    """What a check gets if it needs the model or its inputs, and not only the predictions.

    Attributes:
        cohort: All cases, among which the folds give positions.
        fits: One for each fold.
        predictions: The held-out predictions, one fold after another.
        trainer: Fits the recipe again. It is None for a model that came fitted.
    """

    cohort: Cohort
    fits: Sequence[Fit]
    predictions: Predictions
    trainer: Trainer | None

    def scores_after(self, change: Callable[[pd.DataFrame, Fit, int], pd.DataFrame]) -> Floats:
        """Held-out scores once `change(test rows, fit, fold number)` has altered the inputs."""
        scores = []
        for fold_number, fit in enumerate(self.fits):
            test_rows = self.cohort.inputs.iloc[fit.fold.test]
            scores.append(fit.model.predict(change(test_rows, fit, fold_number)))
        return np.vstack(scores)
