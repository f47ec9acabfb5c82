"""How well the scores separate the classes, and how good the decisions are."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.cohort import count
from xaudit.evaluation import metrics
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import chance, macro, measure, require, undefined
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Curve, Flag, Where
from xaudit.record.flags import SMALL_SAMPLE
from xaudit.record.measures.calibration import BRIER, CALIBRATION_BIAS, LOG_LOSS
from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    AUROC_HAND_TILL,
    AVERAGE_PRECISION,
    BALANCED_ACCURACY,
    CONFUSION,
    F1,
    FALSE_POSITIVE_RATE,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SPECIFICITY,
)

_CURVE_POINTS = 200
_ENOUGH_SUBJECTS = 100


@check(
    of=Sample,
    measures=[
        AUROC,
        AUROC_HAND_TILL,
        AVERAGE_PRECISION,
        ACCURACY,
        BALANCED_ACCURACY,
        RECALL,
        FALSE_POSITIVE_RATE,
        SPECIFICITY,
        PRECISION,
        NEGATIVE_PREDICTIVE_VALUE,
        F1,
        SELECTION_RATE,
        BRIER,
        LOG_LOSS,
        CALIBRATION_BIAS,
    ],
)
def every_metric(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    for metric in metrics.METRICS.values():
        if metric is metrics.auroc_hand_till and predictions.binary:
            continue
        # Over all classes, these two average to a constant.
        if predictions.binary or metric not in (metrics.selection_rate, metrics.calibration_bias):
            yield measure(metric, sample)
        if not metric.per_class:
            continue
        for target, name in enumerate(predictions.classes):
            yield measure(metric, sample, target, {"class": name})
        if predictions.binary and metric.basis:
            where: Where = {"average": "macro"}
            try:
                found = macro(metric, sample)
                control = np.mean([chance(metric, predictions, target) or 0 for target in (0, 1)])
                yield found.finding(metric.name, where=where, control=control)
            except Undefined as why:
                yield undefined(metric.name, why, predictions, where=where)


@check(of=Sample, measures=[CONFUSION])
def confusion(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    require(predictions, "decisions")
    size = len(predictions.classes)
    for label, name in enumerate(predictions.classes):
        among = sample.take(predictions.labels == label)
        counts = np.bincount(among.predictions.predicted, minlength=size)
        yield Curve(kind="confusion", where={"class": name}, series={"count": counts.tolist()})
        if not len(among.predictions):
            continue
        for target, called in enumerate(predictions.classes):
            where: Where = {"class": name, "predicted": called}
            yield measure(metrics.selection_rate, among, target, where, name="confusion")


@check(of=Sample)
def roc_curves(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    for target in predictions.targets:
        order, last_of_tie = predictions.ranking(target)
        positive = predictions.labels[order] == target
        if positive.all() or not positive.any():
            continue
        true, false = (
            np.append(0, np.cumsum(side)[last_of_tie] / side.sum())
            for side in (positive, ~positive)
        )
        kept = np.unique(np.searchsorted(true + false, np.linspace(0, 2, _CURVE_POINTS)))
        series = {"false_positive_rate": false[kept].round(4), "recall": true[kept].round(4)}
        yield Curve(
            kind="roc",
            where=predictions.narrow(target),
            series={name: points.tolist() for name, points in series.items()},
        )


@check(of=ModelsOnCohort, flags=[SMALL_SAMPLE])
def sample_size(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    predictions = min(models.predictions.values(), key=lambda each: each.sizes())
    fewest, name = min(
        (count(predictions.subjects[predictions.labels == label]), name)
        for label, name in enumerate(predictions.classes)
    )
    if fewest < _ENOUGH_SUBJECTS:
        yield Flag(
            kind="small_sample",
            severity="medium" if fewest < 30 else "low",
            message=f"Class '{name}' was tested on only {fewest} subject{'s' * (fewest != 1)}. "
            f"With fewer than about {_ENOUGH_SUBJECTS}, intervals are wide and calibration is "
            "hard to judge.",
        )
