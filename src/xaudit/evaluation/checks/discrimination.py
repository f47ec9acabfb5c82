"""How well the scores separate the classes, and how good the decisions are."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.arrays import Floats, Mask
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.estimates import measure, measure_macro, require
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Curve, Finding, Where
from xaudit.record.measures.discrimination import AUROC, CONFUSION

# Averaged over several classes, these are the same for every model.
_CONSTANT_ON_AVERAGE = (metrics.selection_rate, metrics.calibration_bias)
_CURVE_POINTS = 200
_CURVE_DIGITS = 4


@check(of=Sample, measures=[metric.measure for metric in METRICS.values()], fails_as=AUROC.name)
def every_metric(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """AUROC, sensitivity, the Brier score and every other metric, overall and for each class."""
    binary = sample.predictions.binary
    for metric in METRICS.values():
        if binary and metric is metrics.auroc_hand_till:  # it then is the plain AUROC
            continue
        if binary or metric not in _CONSTANT_ON_AVERAGE:
            yield measure(metric, sample)
        if not metric.per_class:
            continue
        for target, name in enumerate(sample.predictions.classes):
            yield measure(metric, sample, target, {"class": name})
        if binary and metric.basis:
            yield measure_macro(metric, sample)


@check(of=Sample, measures=[CONFUSION])
def confusion_matrix(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    """How the cases of each class were predicted."""
    predictions = sample.predictions
    require(predictions, "decisions")
    for label, name in enumerate(predictions.classes):
        of_class = sample.take(predictions.labels == label)
        counts = np.bincount(of_class.predictions.predicted, minlength=len(predictions.classes))
        yield Curve(kind="confusion", where={"class": name}, series={"count": counts.tolist()})
        if not counts.any():
            continue
        for target, predicted in enumerate(predictions.classes):
            where: Where = {"class": name, "predicted": predicted}
            yield measure(metrics.selection_rate, of_class, target, where, name=CONFUSION)


@check(of=Sample, fails_as="roc_curve")
def roc_curves(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Curve]:
    """Sensitivity against the false-positive rate, over all thresholds."""
    predictions = sample.predictions
    present = np.unique(predictions.labels)
    if len(present) < 2:
        raise NotApplicable("all cases are of one class")
    for target in predictions.targets:
        if target not in present:
            continue
        order, last_of_tie = predictions.ranking(target)
        positive = predictions.labels[order] == target
        recall = _share_called(positive, last_of_tie)
        false_positive_rate = _share_called(~positive, last_of_tie)
        # Their sum rises from 0 to 2 along the curve, so equal steps in it cover every stretch.
        steps = np.linspace(0, 2, _CURVE_POINTS)
        kept = np.unique(np.searchsorted(recall + false_positive_rate, steps))
        series = {
            "false_positive_rate": false_positive_rate[kept].round(_CURVE_DIGITS).tolist(),
            "recall": recall[kept].round(_CURVE_DIGITS).tolist(),
        }
        yield Curve(kind="roc", where=predictions.narrow(target), series=series)


def _share_called(members: Mask, last_of_tie: Mask) -> Floats:
    """The share of `members` above each threshold, from none to all. Rows come ranked."""
    return np.append(0, np.cumsum(members)[last_of_tie] / members.sum())
