"""A metric and a sample become an estimate, with the interval that suits both."""

from dataclasses import replace
from typing import Any

import numpy as np

from xaudit.data.arrays import Floats, count
from xaudit.evaluation.check import failure
from xaudit.evaluation.intervals import (
    FEWEST_FOR_A_SPREAD,
    Estimate,
    Undefined,
    error_or_floor,
    from_resamples,
    scale_of_difference,
)
from xaudit.evaluation.metrics import Metric, Needs, auroc
from xaudit.evaluation.predictions import NEGATIVE, POSITIVE, Predictions, Sample
from xaudit.evaluation.stats import delong
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.measure import Measure, name_of


def measure(
    metric: Metric,
    sample: Sample,
    target: int | None = None,
    where: Where | None = None,
    *,
    least: int = 1,
    name: Measure | str | None = None,
) -> Finding:
    """The metric with its interval and control, or the reason why it has no value.

    Args:
        metric: What to compute. If its formula crashes, the finding's status is `error`.
        sample: The cases.
        target: One class, by position. By default the positive one, or the mean over several.
        where: What narrows the finding, such as a class or a group.
        least: The number of subjects below which the figure is too small to judge.
        name: The measure to report it as, if not the metric's own.
    """
    if name is None:
        name = metric.measure
    if where is None:
        where = {}
    try:
        figure = estimate(metric, sample, target, least)
        control = chance(metric, sample.predictions, target)
        return figure.finding(name, where=where, control=control)
    except Undefined as why:
        return undefined(name, why, sample.predictions, where=where)
    except Exception as error:
        return failure(name_of(name), error, where)


def measure_macro(metric: Metric, sample: Sample) -> Finding:
    """As `measure`, for the `macro` mean over both classes of a binary task."""
    where: Where = {"average": "macro"}
    try:
        mean = macro(metric, sample)
        controls = [chance(metric, sample.predictions, target) for target in (NEGATIVE, POSITIVE)]
        control = None if metric.chance is None else np.mean(np.array(controls))
        return mean.finding(metric.measure, where=where, control=control)
    except Undefined as why:
        return undefined(metric.measure, why, sample.predictions, where=where)
    except Exception as error:
        return failure(metric.name, error, where)


def compare(
    name: Measure | str, metric: Metric, first: Sample, second: Sample, where: Where
) -> Finding:
    """The `difference` as a finding of the measure `name`, tested against 0."""
    try:
        gap = difference(metric, first, second)
        return gap.finding(name, where=where, p=gap.p(), control=0.0)
    except Undefined as why:
        return undefined(name, why, first.predictions, where=where)
    except Exception as error:
        return failure(name_of(name), error, where)


def undefined(
    name: Measure | str, why: Undefined, predictions: Predictions, **fields: Any
) -> Finding:
    """A finding without a value, which still says how many cases and subjects there were."""
    cases, subjects = predictions.sizes()
    return why.finding(name, cases=cases, subjects=subjects, **fields)


def require(predictions: Predictions, needs: Needs) -> None:
    """Raise `Undefined` unless the scores give what is needed."""
    if needs == "probabilities" and not predictions.probabilities:
        raise Undefined("the scores are not probabilities: they are margins, or lie outside 0..1")
    if needs == "decisions" and predictions.threshold is None:
        raise Undefined("the scores lie outside 0..1 and no threshold was given")


def support(metric: Metric, predictions: Predictions, target: int | None, least: int = 1) -> int:
    """The fewest subjects in any set of cases that the metric needs.

    Raises `Undefined` if they are fewer than `least`, or the scores do not suit the metric.
    """
    require(predictions, metric.needs)
    bases = metric.bases(predictions, target)
    subjects = {words: count(predictions.subjects[rows]) for words, rows in bases.items()}
    if not subjects:
        subjects = {"in all": count(predictions.subjects)}
    scarcest = min(subjects, key=lambda words: subjects[words])
    fewest = subjects[scarcest]
    if fewest == 0:
        raise Undefined(f"there are no cases {scarcest}")
    if fewest < least:
        counted = "1 subject" if fewest == 1 else f"{fewest} subjects"
        raise Undefined(f"too small to judge: {counted} {scarcest}, where {least} are needed")
    return fewest


def estimate(metric: Metric, sample: Sample, target: int | None = None, least: int = 1) -> Estimate:
    """The metric and its standard error: by formula where there is one, else from the resamples.

    `target` and `least` are as in `measure`. Raises `Undefined` where there is no value.
    """
    predictions = sample.predictions
    if target is None and predictions.binary:
        target = POSITIVE
    averaged = metric.per_class and target is None
    if metric.scale == "rate" and not averaged:
        return _rate(metric, sample, target, least)

    fewest = support(metric, predictions, target, max(least, FEWEST_FOR_A_SPREAD))
    if metric is auroc and target is not None:
        placements = delong.placements(predictions, target)
        return _from_placements(placements, predictions, target, fewest)
    # A mean of rates is not itself one count over another.
    scale = "share" if metric.scale == "rate" else metric.scale
    return from_resamples(metric.values(sample, target), scale, predictions.sizes(), fewest)


def _rate(metric: Metric, sample: Sample, target: int | None, least: int) -> Estimate:
    """A count over a count. Its cases and subjects are those of the denominator."""
    predictions = sample.predictions
    if predictions.clustered:
        least = max(least, FEWEST_FOR_A_SPREAD)
    fewest = support(metric, predictions, target, least)
    denominators = list(metric.bases(predictions, target).values())
    if denominators:
        cases, subjects = predictions.sizes(denominators[0])
    else:
        cases, subjects = predictions.sizes()

    values = metric.values(sample, target)
    if predictions.clustered:
        resampled = from_resamples(values, "rate", (cases, subjects))
        return replace(resampled, method="clustered wilson")
    rate = float(values[0])
    binomial_variance = rate * (1 - rate) / cases
    return Estimate(
        value=rate,
        standard_error=binomial_variance**0.5,
        scale="rate",
        method="wilson",
        cases=cases,
        subjects=subjects,
        support=fewest,
    )


def _from_placements(
    placements: Floats, predictions: Predictions, target: int, fewest: int
) -> Estimate:
    positive = predictions.labels == target
    cases, subjects = predictions.sizes()
    return Estimate(
        value=float(placements[positive].mean()),
        standard_error=delong.variance(placements, positive, predictions.subjects) ** 0.5,
        scale="share",
        method=delong.method(predictions),
        cases=cases,
        subjects=subjects,
        support=fewest,
    )


def difference(metric: Metric, first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`, which hold the same cases under the same weights."""
    predictions = first.predictions
    fewest = min(
        support(metric, first.predictions, None, FEWEST_FOR_A_SPREAD),
        support(metric, second.predictions, None, FEWEST_FOR_A_SPREAD),
    )
    if metric is auroc and predictions.binary:
        # An AUROC is a mean of placements, so a difference of two is the mean of their gaps,
        # and the variance of that mean holds the covariance of the two models.
        minuend = delong.placements(first.predictions, POSITIVE)
        subtrahend = delong.placements(second.predictions, POSITIVE)
        paired = _from_placements(minuend - subtrahend, predictions, POSITIVE, fewest)
    else:
        gaps = metric.values(first) - metric.values(second)
        paired = from_resamples(gaps, "linear", predictions.sizes(), fewest)
    return replace(
        paired,
        scale=scale_of_difference(metric.scale),
        standard_error=error_or_floor(paired.standard_error, fewest),
        method=f"paired {paired.method}",
    )


def macro(metric: Metric, sample: Sample) -> Estimate:
    """The mean over both classes of a binary task, where the headline is the positive class."""
    predictions = sample.predictions
    fewest = min(
        support(metric, predictions, NEGATIVE, FEWEST_FOR_A_SPREAD),
        support(metric, predictions, POSITIVE, FEWEST_FOR_A_SPREAD),
    )
    values = (metric.values(sample, NEGATIVE) + metric.values(sample, POSITIVE)) / 2
    return from_resamples(values, "share", predictions.sizes(), fewest)


def chance(metric: Metric, predictions: Predictions, target: int | None = None) -> float | None:
    """What a model that knows nothing about a case would score, if the metric has a control."""
    if metric.chance is None:
        return None
    class_count = len(predictions.classes)
    actual = np.bincount(predictions.labels, minlength=class_count) / len(predictions)
    if metric.needs == "decisions":
        predicted = np.bincount(predictions.predicted, minlength=class_count) / len(predictions)
    else:
        predicted = actual  # there may be no threshold, and these controls read no decision
    if not metric.per_class:
        return float(metric.chance(actual, predicted))
    targets = predictions.targets if target is None else [target]
    return float(np.mean([metric.chance(actual[label], predicted[label]) for label in targets]))
