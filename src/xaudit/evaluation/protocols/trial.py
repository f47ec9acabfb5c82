"""One model put through one design: a fit for each fold, and their held-out predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from xaudit import seeds
from xaudit.data.cohort import Cohort, Floats, count
from xaudit.data.splits import Fold, k_fold
from xaudit.errors import InputError
from xaudit.evaluation import metrics
from xaudit.evaluation.predictions import Predictions, Sample, predictions_for
from xaudit.models.model import Model
from xaudit.models.recipes.fit import fit
from xaudit.models.recipes.recipe import make_recipe
from xaudit.models.spec import ModelSpec
from xaudit.record.finding import Curve

MAX_CANDIDATES = 1000


@dataclass(frozen=True, eq=False)
class Fit:
    fold: Fold
    model: Model
    # Training rows, or what stands in for them: the source of backgrounds and noise scales.
    reference: Callable[[], pd.DataFrame]
    tuned: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Fits a recipe on a fold. Tuning sees only that fold's training and tuning cases."""

    spec: ModelSpec
    tuning_folds: int
    seed: int

    def __call__(self, cohort: Cohort, fold: Fold) -> Fit:
        tuned = self._tune(cohort, fold) if self.spec.tune else {}
        model = fit(
            make_recipe(self.spec, tuned),
            cohort.take(fold.train),
            self.seed,
            self.spec.inputs,
            cohort.take(fold.tune),
        )
        tuned |= getattr(model.native, "chosen_", {})
        return Fit(fold, model, lambda: cohort.inputs.iloc[fold.train], tuned)

    def _tune(self, cohort: Cohort, fold: Fold) -> dict[str, Any]:
        if not 0 < np.prod([len(values) for values in self.spec.tune.values()]) <= MAX_CANDIDATES:
            raise InputError(f"`tune` must give between 1 and {MAX_CANDIDATES:,} combinations.")
        inner = [Fold(fold.train, fold.tune)]
        if count(cohort.labels[fold.tune]) < 2:
            subjects, labels = cohort.subjects[fold.train], cohort.labels[fold.train]
            splits = k_fold(subjects, labels, self.tuning_folds, seeds.generator(self.seed, "tune"))
            inner = [split.within(fold.train) for split in splits]

        def merit(candidate: dict[str, Any]) -> float:
            """AUROC over the classes at hand, less a hair of log loss to break ties."""
            fits = []
            for split in inner:
                model = fit(
                    make_recipe(self.spec, candidate),
                    cohort.take(split.train),
                    self.seed,
                    self.spec.inputs,
                )
                fits.append(Fit(split, model, pd.DataFrame))
            sample = Sample.plain(held_out(cohort, fits))
            areas = [
                metrics.auroc.values(sample, k)[0] for k in np.unique(sample.predictions.labels)
            ]
            return float(np.mean(areas) - 1e-9 * metrics.log_loss.values(sample)[0])

        return max(ParameterGrid(self.spec.tune), key=merit)


def held_out(cohort: Cohort, fits: Sequence[Fit], threshold: float | None = None) -> Predictions:
    scores = np.vstack([each.model.predict(cohort.inputs.iloc[each.fold.test]) for each in fits])
    return stacked(cohort, [each.fold for each in fits], scores, threshold)


def stacked(
    cohort: Cohort, folds: Sequence[Fold], scores: Floats, threshold: float | None
) -> Predictions:
    numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    return predictions_for(
        cohort, np.concatenate([fold.test for fold in folds]), scores, numbers, threshold
    )


@dataclass(frozen=True, eq=False)
class Trial:
    cohort: Cohort
    fits: Sequence[Fit]
    predictions: Predictions
    trainer: Trainer | None  # None for a model that came fitted

    def scores_after(self, change: Callable[[pd.DataFrame, Fit, int], pd.DataFrame]) -> Floats:
        """Held-out scores once `change(test rows, fit, fold number)` has altered the inputs."""
        return np.vstack(
            [
                each.model.predict(change(self.cohort.inputs.iloc[each.fold.test], each, number))
                for number, each in enumerate(self.fits)
            ]
        )


def training_curves(trial: Trial, *_: Any) -> Iterator[Curve]:
    """Of the first fold, where the recipe kept any."""
    for stage, history in getattr(trial.fits[0].model.native, "histories_", {}).items():
        yield Curve(kind="training", where={"stage": stage}, series=history)
