"""Metrics, each written once over case weights. To add one, register a function here.

A formula returns an array: the estimate, then its value in each resample. So the estimate, the
bootstrap, subgroups and paired differences all share it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations
from typing import Literal

import numpy as np

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.evaluation.intervals import Scale
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.stats import kernels
from xaudit.evaluation.stats.bootstrap import ratio
from xaudit.record.measures.calibration import BRIER, CALIBRATION_BIAS, LOG_LOSS
from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    AUROC_HAND_TILL,
    AVERAGE_PRECISION,
    BALANCED_ACCURACY,
    F1,
    FALSE_POSITIVE_RATE,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SPECIFICITY,
)
from xaudit.record.measures.measure import Measure

Needs = Literal["ranking", "decisions", "probabilities"]
Formula = Callable[..., Floats]


class Basis(Enum):
    """A set of cases without which a metric has no value. For a rate, it is the denominator."""

    POSITIVES = auto()
    NEGATIVES = auto()
    PREDICTED_POSITIVES = auto()
    PREDICTED_NEGATIVES = auto()

    def select(self, predictions: Predictions, target: int) -> tuple[str, Mask]:
        """Words for these cases that a reason can quote, and their rows."""
        name = predictions.classes[target]
        match self:
            case Basis.POSITIVES:
                return f"of class '{name}'", predictions.labels == target
            case Basis.NEGATIVES:
                return f"not of class '{name}'", predictions.labels != target
            case Basis.PREDICTED_POSITIVES:
                return f"predicted as class '{name}'", predictions.predicted == target
            case Basis.PREDICTED_NEGATIVES:
                return f"not predicted as class '{name}'", predictions.predicted != target


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A measure with its formula. The fields are described under `metric`."""

    measure: Measure
    formula: Formula
    scale: Scale
    needs: Needs
    basis: tuple[Basis, ...]
    per_class: bool
    chance: Callable[..., float] | None

    @property
    def name(self) -> str:
        return self.measure.name

    def values(self, sample: Sample, target: int | None = None) -> Floats:
        """For one class; or with none given, for the positive class or the mean over classes."""
        if not self.per_class:
            return self.formula(sample)
        targets = sample.predictions.targets if target is None else [target]
        return np.mean([self.formula(sample, label) for label in targets], axis=0)

    def bases(self, predictions: Predictions, target: int | None) -> dict[str, Mask]:
        """The rows of each set of cases that the metric needs, under the words for that set."""
        if not self.per_class:
            targets = list(range(len(predictions.classes)))
        elif target is None:
            targets = list(predictions.targets)
        else:
            targets = [target]
        return dict(basis.select(predictions, label) for label in targets for basis in self.basis)


METRICS: dict[str, Metric] = {}


def metric(
    measure: Measure,
    *,
    scale: Scale,
    needs: Needs,
    basis: tuple[Basis, ...] = (),
    per_class: bool = True,
    chance: Callable[..., float] | None = None,
) -> Callable[[Formula], Metric]:
    """Register a formula, so that every audit reports it with an interval.

    Args:
        measure: The declaration of what the formula computes.
        scale: The range of its values, which decides how the interval is formed.
        needs: What it reads from the scores: their order, decisions, or probabilities.
        basis: The sets of cases without which it has no value. Where the metric is not per
            class, they are needed for every class.
        per_class: Whether it judges one class against the rest, as `formula(sample, target)`.
            Otherwise it is `formula(sample)`.
        chance: Its control, as `chance(actual, predicted)`: the shares of cases that are of the
            class, and that are predicted as it. Where the metric is not per class, both are
            arrays over the classes.
    """

    def register(formula: Formula) -> Metric:
        METRICS[measure.name] = Metric(
            measure=measure,
            formula=formula,
            scale=scale,
            needs=needs,
            basis=basis,
            per_class=per_class,
            chance=chance,
        )
        return METRICS[measure.name]

    return register


def _area(kernel: Formula, sample: Sample, target: int) -> Floats:
    order, last_of_tie = sample.predictions.ranking(target)
    positive = sample.predictions.labels[order] == target
    return kernel(sample.weights.matrix, sample.weights.units[order], positive, last_of_tie)


@metric(
    AUROC,
    scale="share",
    needs="ranking",
    basis=(Basis.POSITIVES, Basis.NEGATIVES),
    chance=lambda actual, predicted: 0.5,
)
def auroc(sample: Sample, target: int) -> Floats:
    """The chance that a case of the class outscores one of the rest. It is never flipped."""
    return _area(kernels.area_under_roc, sample, target)


@metric(
    AUROC_HAND_TILL,
    scale="share",
    needs="ranking",
    basis=(Basis.POSITIVES,),
    per_class=False,
    chance=lambda actual, predicted: 0.5,
)
def auroc_hand_till(sample: Sample) -> Floats:
    """The mean AUROC over ordered pairs of classes (Hand and Till 2001)."""
    pairs = permutations(range(len(sample.predictions.classes)), 2)
    return np.mean([_auroc_of_pair(sample, target, other) for target, other in pairs], axis=0)


def _auroc_of_pair(sample: Sample, target: int, other: int) -> Floats:
    """How well the score of `target` tells it from `other`, among the cases of those two."""
    order, last_of_tie = sample.predictions.ranking(target)
    labels = sample.predictions.labels[order]
    in_pair = np.isin(labels, [target, other])
    # The case that ended a run of ties may be of a third class, so the ends are found again.
    tie_numbers: Ints = (np.cumsum(last_of_tie) - last_of_tie)[in_pair]
    last_in_pair = np.append(tie_numbers[1:] != tie_numbers[:-1], True)
    units = sample.weights.units[order[in_pair]]
    positive = labels[in_pair] == target
    return kernels.area_under_roc(sample.weights.matrix, units, positive, last_in_pair)


@metric(
    AVERAGE_PRECISION,
    scale="share",
    needs="ranking",
    basis=(Basis.POSITIVES, Basis.NEGATIVES),
    chance=lambda actual, predicted: actual,
)
def average_precision(sample: Sample, target: int) -> Floats:
    """Precision averaged over the steps of recall, without interpolation."""
    return _area(kernels.area_under_precision, sample, target)


@metric(
    ACCURACY,
    scale="rate",
    needs="decisions",
    per_class=False,
    chance=lambda actual, predicted: actual.max(),  # always naming the commonest class
)
def accuracy(sample: Sample) -> Floats:
    return ratio(sample.hits.sum(axis=0), sample.total)


@metric(
    BALANCED_ACCURACY,
    scale="share",
    needs="decisions",
    basis=(Basis.POSITIVES,),
    per_class=False,
    chance=lambda actual, predicted: 1 / len(actual),
)
def balanced_accuracy(sample: Sample) -> Floats:
    return ratio(sample.hits, sample.actual).mean(axis=0)


# The controls of the rates below are those of a model that makes as many positive calls as
# this one, but at random: its calls and the labels are then independent.


@metric(
    RECALL,
    scale="rate",
    needs="decisions",
    basis=(Basis.POSITIVES,),
    chance=lambda actual, predicted: predicted,
)
def recall(sample: Sample, target: int) -> Floats:
    return ratio(sample.hits[target], sample.actual[target])


@metric(
    FALSE_POSITIVE_RATE,
    scale="rate",
    needs="decisions",
    basis=(Basis.NEGATIVES,),
    chance=lambda actual, predicted: predicted,
)
def false_positive_rate(sample: Sample, target: int) -> Floats:
    false_positives = sample.predicted[target] - sample.hits[target]
    negatives = sample.total - sample.actual[target]
    return ratio(false_positives, negatives)


@metric(
    SPECIFICITY,
    scale="rate",
    needs="decisions",
    basis=(Basis.NEGATIVES,),
    chance=lambda actual, predicted: 1 - predicted,
)
def specificity(sample: Sample, target: int) -> Floats:
    return 1 - false_positive_rate.formula(sample, target)


@metric(
    PRECISION,
    scale="rate",
    needs="decisions",
    basis=(Basis.PREDICTED_POSITIVES,),
    chance=lambda actual, predicted: actual,
)
def precision(sample: Sample, target: int) -> Floats:
    return ratio(sample.hits[target], sample.predicted[target])


@metric(
    NEGATIVE_PREDICTIVE_VALUE,
    scale="rate",
    needs="decisions",
    basis=(Basis.PREDICTED_NEGATIVES,),
    chance=lambda actual, predicted: 1 - actual,
)
def negative_predictive_value(sample: Sample, target: int) -> Floats:
    false_negatives = sample.actual[target] - sample.hits[target]
    predicted_negatives = sample.total - sample.predicted[target]
    return 1 - ratio(false_negatives, predicted_negatives)


@metric(
    F1,
    scale="share",
    needs="decisions",
    basis=(Basis.POSITIVES,),
    chance=lambda actual, predicted: 2 * actual * predicted / (actual + predicted),
)
def f1(sample: Sample, target: int) -> Floats:
    """2 TP / (2 TP + FP + FN), whose denominator is the actual plus the predicted positives."""
    # Without positives there is no recall, so F1 has no value either.
    positives = np.where(sample.actual[target] > 0, sample.actual[target], np.nan)
    return 2 * sample.hits[target] / (positives + sample.predicted[target])


@metric(SELECTION_RATE, scale="rate", needs="decisions")
def selection_rate(sample: Sample, target: int) -> Floats:
    return ratio(sample.predicted[target], sample.total)


def _brier_of_prevalence(actual: Floats, predicted: Floats) -> float:
    """Giving everyone the prevalence p of a class has the mean squared error p (1 - p)."""
    summed = float(actual @ (1 - actual))
    if len(actual) == 2:
        return summed / 2  # the two terms are equal, and only the positive class is scored
    return summed


@metric(BRIER, scale="log", needs="probabilities", per_class=False, chance=_brier_of_prevalence)
def brier(sample: Sample) -> Floats:
    """Squared error of the positive class's probability or, with more classes, summed over all."""
    predictions = sample.predictions
    squared_errors = np.zeros(len(predictions))
    for target in predictions.targets:
        squared_errors += _risk_errors(predictions, target) ** 2
    return sample.weights.mean(squared_errors)


def _entropy(actual: Floats, predicted: Floats) -> float:
    """The log loss of giving everyone the prevalences."""
    shares = actual[actual > 0]
    return float(-shares @ np.log(shares))


@metric(LOG_LOSS, scale="log", needs="probabilities", per_class=False, chance=_entropy)
def log_loss(sample: Sample) -> Floats:
    """A probability of 0 for the true class counts as the machine epsilon, as in scikit-learn."""
    predictions = sample.predictions
    likelihoods = predictions.scores[np.arange(len(predictions)), predictions.labels]
    return sample.weights.mean(-np.log(likelihoods.clip(min=np.finfo(float).eps)))


@metric(
    CALIBRATION_BIAS,
    scale="linear",
    needs="probabilities",
    chance=lambda actual, predicted: 0.0,
)
def calibration_bias(sample: Sample, target: int) -> Floats:
    """Mean predicted risk minus the observed rate."""
    return sample.weights.mean(_risk_errors(sample.predictions, target))


def _risk_errors(predictions: Predictions, target: int) -> Floats:
    """Each case's predicted risk minus its outcome, which is 1 or 0."""
    return predictions.scores[:, target] - (predictions.labels == target)
