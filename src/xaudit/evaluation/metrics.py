"""Metrics, each written once over case weights. To add one, register a function here."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np

from xaudit.data.cohort import Floats, Mask
from xaudit.evaluation.intervals import Scale
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.stats import kernels
from xaudit.evaluation.stats.bootstrap import ratio

Needs = Literal["ranking", "decisions", "probabilities"]
# The cases without which a metric has no value, in words that a reason can quote.
Basis = Literal["of", "not of", "predicted as", "not predicted as", "of each class"]


@dataclass(frozen=True)
class Metric:
    name: str
    formula: Callable[..., Floats]
    scale: Scale
    needs: Needs
    per_class: bool
    basis: tuple[Basis, ...]
    chance: Callable[..., float] | None

    def values(self, sample: Sample, target: int | None = None) -> Floats:
        """For one class; or with none given, for the positive class or the mean over classes."""
        if not self.per_class:
            return self.formula(sample)
        targets = sample.predictions.targets if target is None else [target]
        return np.mean([self.formula(sample, each) for each in targets], axis=0)

    def bases(self, predictions: Predictions, target: int | None) -> dict[str, Mask]:
        targets = predictions.targets if target is None else [target]
        if "of each class" in self.basis:
            targets = range(len(predictions.classes))
        masks = {}
        for each in targets:
            for basis in self.basis:
                column = predictions.predicted if "predicted" in basis else predictions.labels
                words = f"{basis.removesuffix(' each class')} class '{predictions.classes[each]}'"
                masks[words] = (column == each) != basis.startswith("not")
        return masks


METRICS: dict[str, Metric] = {}


def metric(
    scale: Scale,
    needs: Needs,
    *basis: Basis,
    per_class: bool = True,
    chance: Callable[..., float] | None = None,
) -> Callable[[Callable[..., Floats]], Metric]:
    """`chance` maps the shares of cases of, and predicted as, a class to the metric's control.

    It gets arrays over all classes where the metric is not per class.
    """

    def register(formula: Callable[..., Floats]) -> Metric:
        name = formula.__name__
        METRICS[name] = Metric(name, formula, scale, needs, per_class, basis, chance)
        return METRICS[name]

    return register


def _ranked(kernel: Callable[..., Floats], sample: Sample, target: int) -> Floats:
    order, last_of_tie = sample.predictions.ranking(target)
    positive = sample.predictions.labels[order] == target
    return kernel(sample.weights.matrix, sample.weights.units[order], positive, last_of_tie)


@metric("share", "ranking", "of", "not of", chance=lambda actual, called: 0.5)
def auroc(sample: Sample, target: int) -> Floats:
    """The chance that a case of the class outscores one of the rest. It is never flipped."""
    return _ranked(kernels.area_under_roc, sample, target)


@metric("share", "ranking", "of each class", per_class=False, chance=lambda actual, called: 0.5)
def auroc_hand_till(sample: Sample) -> Floats:
    """The mean AUROC over ordered pairs of classes (Hand and Till 2001)."""
    labels = sample.predictions.labels
    areas: list[Floats] = []
    for first, second in permutations(range(len(sample.predictions.classes)), 2):
        order, last_of_tie = sample.predictions.ranking(first)
        kept = np.flatnonzero(np.isin(labels[order], [first, second]))
        ends: Mask = np.diff((np.cumsum(last_of_tie) - last_of_tie)[kept], append=-1) != 0
        units, positive = sample.weights.units[order[kept]], labels[order[kept]] == first
        areas.append(kernels.area_under_roc(sample.weights.matrix, units, positive, ends))
    return np.mean(areas, axis=0)


@metric("share", "ranking", "of", "not of", chance=lambda actual, called: actual)
def average_precision(sample: Sample, target: int) -> Floats:
    """Precision averaged over the steps of recall, without interpolation."""
    return _ranked(kernels.area_under_precision, sample, target)


@metric("rate", "decisions", per_class=False, chance=lambda actual, called: actual.max())
def accuracy(sample: Sample) -> Floats:
    return ratio(sample.hits.sum(axis=0), sample.total)


@metric("share", "decisions", "of each class", per_class=False, chance=lambda a, _: 1 / len(a))
def balanced_accuracy(sample: Sample) -> Floats:
    return ratio(sample.hits, sample.actual).mean(axis=0)


@metric("rate", "decisions", "of", chance=lambda actual, called: called)
def recall(sample: Sample, target: int) -> Floats:
    return ratio(sample.hits[target], sample.actual[target])


@metric("rate", "decisions", "not of", chance=lambda actual, called: called)
def false_positive_rate(sample: Sample, target: int) -> Floats:
    return ratio(sample.called[target] - sample.hits[target], sample.total - sample.actual[target])


@metric("rate", "decisions", "not of", chance=lambda actual, called: 1 - called)
def specificity(sample: Sample, target: int) -> Floats:
    return 1 - false_positive_rate.formula(sample, target)


@metric("rate", "decisions", "predicted as", chance=lambda actual, called: actual)
def precision(sample: Sample, target: int) -> Floats:
    return ratio(sample.hits[target], sample.called[target])


@metric("rate", "decisions", "not predicted as", chance=lambda actual, called: 1 - actual)
def negative_predictive_value(sample: Sample, target: int) -> Floats:
    missed = sample.actual[target] - sample.hits[target]
    return 1 - ratio(missed, sample.total - sample.called[target])


@metric("share", "decisions", "of", chance=lambda a, c: 2 * a * c / (a + c))
def f1(sample: Sample, target: int) -> Floats:
    actual = np.where(sample.actual[target] > 0, sample.actual[target], np.nan)
    return 2 * sample.hits[target] / (actual + sample.called[target])


@metric("rate", "decisions")
def selection_rate(sample: Sample, target: int) -> Floats:
    return ratio(sample.called[target], sample.total)


def _uninformed_brier(actual: Floats, _: Floats) -> float:
    return float(actual @ (1 - actual)) / (2 if len(actual) == 2 else 1)


@metric("log", "probabilities", per_class=False, chance=_uninformed_brier)
def brier(sample: Sample) -> Floats:
    """Squared error of the positive class's probability or, with more classes, summed over all."""
    predictions = sample.predictions
    errors = sum(
        (predictions.scores[:, k] - (predictions.labels == k)) ** 2 for k in predictions.targets
    )
    return sample.weights.mean(np.asarray(errors))


def _entropy(actual: Floats, _: Floats) -> float:
    return float(-actual[actual > 0] @ np.log(actual[actual > 0]))


@metric("log", "probabilities", per_class=False, chance=_entropy)
def log_loss(sample: Sample) -> Floats:
    """A probability of 0 for the true class counts as the machine epsilon, as in scikit-learn."""
    predictions = sample.predictions
    likelihood = predictions.scores[np.arange(len(predictions)), predictions.labels]
    return sample.weights.mean(-np.log(likelihood.clip(np.finfo(float).eps)))


@metric("linear", "probabilities", chance=lambda actual, called: 0.0)
def calibration_bias(sample: Sample, target: int) -> Floats:
    """Mean predicted risk minus the observed rate."""
    predictions = sample.predictions
    return sample.weights.mean(predictions.scores[:, target] - (predictions.labels == target))
