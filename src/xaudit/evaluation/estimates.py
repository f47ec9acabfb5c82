"""A metric and a sample become an estimate, with the interval that suits both."""

from dataclasses import replace
from typing import Any

import numpy as np

from xaudit.data.cohort import Floats, count
from xaudit.evaluation.intervals import (
    Estimate,
    Undefined,
    error_or_floor,
    from_resamples,
    scale_of_difference,
)
from xaudit.evaluation.metrics import Metric, Needs, auroc
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.stats import delong
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.measure import Measure


def require(predictions: Predictions, needs: Needs) -> None:
    if needs == "probabilities" and not predictions.probabilities:
        raise Undefined("the scores are not probabilities, since some lie outside 0..1")
    if needs == "decisions" and predictions.threshold is None:
        raise Undefined("the scores lie outside 0..1 and no threshold was given")


def support(metric: Metric, predictions: Predictions, target: int | None, least: int = 1) -> int:
    """The fewest subjects in any set of cases that the metric needs."""
    require(predictions, metric.needs)
    bases = metric.bases(predictions, target)
    counts = {words: count(predictions.subjects[rows]) for words, rows in bases.items()}
    words, fewest = min(counts.items(), key=lambda pair: pair[1], default=("in all", -1))
    fewest = fewest if bases else count(predictions.subjects)
    if fewest == 0:
        raise Undefined(f"there are no cases {words}")
    if fewest < least:
        who = "1 subject" if fewest == 1 else f"{fewest} subjects"
        raise Undefined(f"too small to judge: {who} {words}, where {least} are needed")
    return fewest


def _single(predictions: Predictions, target: int | None) -> int | None:
    return 1 if target is None and predictions.binary else target


def estimate(metric: Metric, sample: Sample, target: int | None = None, least: int = 1) -> Estimate:
    """`least` is the number of subjects below which the figure is too small to judge."""
    predictions = sample.predictions
    target = _single(predictions, target) if metric.per_class else None
    is_rate = metric.scale == "rate" and (target is not None or not metric.per_class)
    countable = is_rate and not predictions.clustered
    fewest = support(metric, predictions, target, max(least, 1 if countable else 2))

    if metric is auroc and target is not None:
        values = delong.placements(predictions, target)
        return _from_placements(values, predictions, target, fewest)
    if not is_rate:
        scale = "share" if metric.scale == "rate" else metric.scale
        return from_resamples(metric.values(sample, target), scale, predictions.sizes(), fewest)
    sizes = predictions.sizes(*metric.bases(predictions, target).values())
    values = metric.values(sample, target)
    if not countable:
        return replace(from_resamples(values, "rate", sizes), method="clustered wilson")
    rate = float(values[0])
    return Estimate(rate, (rate * (1 - rate) / fewest) ** 0.5, "rate", "wilson", *sizes, fewest)


def _from_placements(
    values: Floats, predictions: Predictions, target: int, fewest: int
) -> Estimate:
    positive = predictions.labels == target
    error = delong.variance(values, positive, predictions.subjects) ** 0.5
    area, method = float(values[positive].mean()), delong.method(predictions)
    return Estimate(area, error, "share", method, *predictions.sizes(), fewest)


def difference(metric: Metric, first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`, which hold the same cases under the same weights."""
    predictions = first.predictions
    fewest = min(support(metric, sample.predictions, None, 2) for sample in (first, second))
    if metric is auroc and predictions.binary:
        values = delong.placements(predictions, 1) - delong.placements(second.predictions, 1)
        paired = _from_placements(values, predictions, 1, fewest)
    else:
        values = metric.values(first) - metric.values(second)
        paired = from_resamples(values, "linear", predictions.sizes(), fewest)
    error = error_or_floor(paired.standard_error, fewest)
    scale = scale_of_difference(metric.scale)
    return replace(paired, scale=scale, standard_error=error, method=f"paired {paired.method}")


def macro(metric: Metric, sample: Sample) -> Estimate:
    """The mean over both classes of a binary task, where the headline is the positive class."""
    fewest = min(support(metric, sample.predictions, target, 2) for target in (0, 1))
    values = (metric.values(sample, 0) + metric.values(sample, 1)) / 2
    return from_resamples(values, "share", sample.predictions.sizes(), fewest)


def chance(metric: Metric, predictions: Predictions, target: int | None = None) -> float | None:
    """What a model that knows nothing about a case would score."""
    if metric.chance is None:
        return None
    size = len(predictions.classes)
    actual = called = np.bincount(predictions.labels, minlength=size) / len(predictions)
    if metric.needs == "decisions":
        called = np.bincount(predictions.predicted, minlength=size) / len(predictions)
    if not metric.per_class:
        return float(metric.chance(actual, called))
    targets = predictions.targets if target is None else [target]
    return float(np.mean([metric.chance(actual[each], called[each]) for each in targets]))


def measure(
    metric: Metric,
    sample: Sample,
    target: int | None = None,
    where: Where | None = None,
    *,
    least: int = 1,
    name: Measure | str | None = None,
) -> Finding:
    name, where = name or metric.name, where or {}
    try:
        found = estimate(metric, sample, target, least)
    except Undefined as why:
        return undefined(name, why, sample.predictions, where=where)
    return found.finding(name, where=where, control=chance(metric, sample.predictions, target))


def compare(
    name: Measure | str, metric: Metric, first: Sample, second: Sample, where: Where
) -> Finding:
    try:
        found = difference(metric, first, second)
    except Undefined as why:
        return undefined(name, why, first.predictions, where=where)
    return found.finding(name, where=where, p=found.p(), control=0.0)


def undefined(
    name: Measure | str, why: Undefined, predictions: Predictions, **fields: Any
) -> Finding:
    cases, subjects = predictions.sizes()
    return why.finding(name, cases=cases, subjects=subjects, **fields)
