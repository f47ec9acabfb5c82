"""Decision curves: whether acting on the model does more good than treating everyone or no one."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.arrays import Floats
from xaudit.evaluation import metrics
from xaudit.evaluation.check import check
from xaudit.evaluation.estimates import require, support, undefined
from xaudit.evaluation.intervals import FEWEST_FOR_A_SPREAD, Undefined, from_resamples
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.calibration import NET_BENEFIT, NET_BENEFIT_GAIN


@check(of=Sample, measures=[NET_BENEFIT, NET_BENEFIT_GAIN])
def net_benefit(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Whether acting on the risks does more good than treating everyone or no one."""
    predictions = sample.predictions
    require(predictions, "probabilities")
    thresholds = set(settings.decision_thresholds)
    in_use = _threshold_in_use(predictions)
    if in_use is not None:
        thresholds.add(in_use)

    for target in predictions.targets:
        try:
            # Like an AUROC, it needs cases with the event and cases without.
            support(metrics.auroc, predictions, target, FEWEST_FOR_A_SPREAD)
        except Undefined as why:
            yield undefined(NET_BENEFIT, why, predictions, where=predictions.narrow(target))
        else:
            yield from _decision_curve(sample, target, sorted(thresholds), in_use)


def _threshold_in_use(predictions: Predictions) -> float | None:
    """The model's own threshold, if it makes the decisions and has odds to weigh errors by."""
    threshold = predictions.threshold
    if predictions.binary and threshold is not None and 0 < threshold < 1:
        return threshold
    return None


def _decision_curve(
    sample: Sample, target: int, thresholds: list[float], in_use: float | None
) -> Iterator[Finding]:
    """True positives less false ones, which are weighted by the odds of the threshold, per case.

    Someone who treats from a risk of t holds t / (1 - t) true positives worth one false one
    (Vickers and Elkin 2006). The control is the better of treating everyone and no one.
    """
    sizes = sample.predictions.sizes()
    false_positives, true_positives = _positives_per_case(sample, target, thresholds)
    for step, threshold in enumerate(thresholds, start=1):
        odds = threshold / (1 - threshold)
        benefit = true_positives[step] - false_positives[step] * odds
        treat_all = true_positives[0] - false_positives[0] * odds
        # The estimate decides which default is better, and the resamples follow it.
        default = treat_all if treat_all[0] > 0 else np.zeros_like(treat_all)

        where: Where = sample.predictions.narrow(target) | {"threshold": float(threshold)}
        estimate = from_resamples(benefit, "linear", sizes)
        yield estimate.finding(NET_BENEFIT, where=where, control=default[0])
        if threshold == in_use:
            gain = from_resamples(benefit - default, "linear", sizes)
            yield gain.finding(NET_BENEFIT_GAIN, where=where, control=0.0, p=gain.p())


def _positives_per_case(
    sample: Sample, target: int, thresholds: list[float]
) -> tuple[Floats, Floats]:
    """False and true positives, as shares of all cases: (1 + thresholds) × (1 + resamples).

    Row 0 treats everyone, and row k those who reach the k-th threshold.
    """
    predictions = sample.predictions
    steps = len(thresholds) + 1
    reached = np.searchsorted(thresholds, predictions.scores[:, target], side="right")
    cells = np.where(predictions.labels == target, reached + steps, reached)
    counts = sample.weights.totals(cells, 2 * steps).reshape(2, steps, -1)
    # Whoever reaches a threshold has reached those below it, so sum from the top down.
    treated = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    false_positives, true_positives = treated / counts.sum(axis=(0, 1))
    return false_positives, true_positives
