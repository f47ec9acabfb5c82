"""What a result is worth in the clinic: likelihood ratios, predictive values, net benefit."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.cohort import Floats
from xaudit.evaluation import metrics
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import estimate, require, support, undefined
from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.calibration import NET_BENEFIT, NET_BENEFIT_GAIN
from xaudit.record.measures.discrimination import (
    NEGATIVE_LIKELIHOOD_RATIO,
    NEGATIVE_PREDICTIVE_VALUE,
    POSITIVE_LIKELIHOOD_RATIO,
    PRECISION,
)

Bounded = tuple[float, float, float]  # value, low, high


@check(
    of=Sample,
    measures=[
        POSITIVE_LIKELIHOOD_RATIO,
        NEGATIVE_LIKELIHOOD_RATIO,
        PRECISION,
        NEGATIVE_PREDICTIVE_VALUE,
    ],
)
def likelihood_ratios(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    """Intervals combine the two rates' Wilson intervals (MOVER-R, Donner and Zou 2012)."""
    predictions = sample.predictions
    cases, subjects = predictions.sizes()
    for target in predictions.targets:
        for side in ("positive", "negative"):
            where = predictions.narrow(target)
            try:
                rates = [
                    estimate(rate, sample, target)
                    for rate in (metrics.recall, metrics.false_positive_rate)
                ]
            except Undefined as why:
                yield undefined(f"{side}_likelihood_ratio", why, predictions, where=where)
                continue
            given = [(rate.value, *rate.interval()) for rate in rates]
            if side == "negative":
                given = [(1 - value, 1 - high, 1 - low) for value, low, high in given]
            found = {f"{side}_likelihood_ratio": (_divide(*given), 1.0, where)}
            if (prevalence := settings.prevalence) and predictions.binary:
                name = "precision" if side == "positive" else "negative_predictive_value"
                values = _predictive_value(_divide(*given), prevalence, side)
                control = prevalence if side == "positive" else 1 - prevalence
                found[name] = (values, control, {"prevalence": prevalence})
            for name, ((value, low, high), control, where) in found.items():
                if not np.isfinite([value, low, high]).all():
                    infinite = Undefined(f"no case without the condition had a {side} result")
                    yield undefined(name, infinite, predictions, where=where)
                    continue
                yield Finding(
                    metric=name, where=where, value=value, low=low, high=high, control=control,
                    method="mover", cases=cases, subjects=subjects,
                )  # fmt: skip


def _divide(top: Bounded, bottom: Bounded) -> Floats:
    def lowest(a: float, a_low: float, b: float, b_high: float) -> np.floating:
        shrunk = np.float64(a_low * (2 * a - a_low))
        root = np.sqrt(max((a * b) ** 2 - shrunk * b_high * (2 * b - b_high), 0))
        return shrunk / (a * b + root) if shrunk else shrunk

    with np.errstate(divide="ignore", invalid="ignore"):
        low = lowest(top[0], top[1], bottom[0], bottom[2])
        high = 1 / lowest(bottom[0], bottom[1], top[0], top[2])
        return np.array([np.float64(top[0]) / bottom[0], low, high])


def _predictive_value(ratios: Floats, prevalence: float, side: str) -> Floats:
    healthy = 1 / (1 + ratios * prevalence / (1 - prevalence))
    return 1 - healthy if side == "positive" else healthy[[0, 2, 1]]


@check(of=Sample, measures=[NET_BENEFIT, NET_BENEFIT_GAIN])
def net_benefit(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    """True positives less false ones weighted by the odds of the threshold, per case.

    Vickers and Elkin (2006). The control is the better of treating everyone and no one.
    """
    predictions = sample.predictions
    require(predictions, "probabilities")
    decision = predictions.threshold
    in_use = {decision} if predictions.binary and decision and decision < 1 else set()
    thresholds = np.array(sorted({*settings.decision_thresholds, *in_use}))
    odds = (thresholds / (1 - thresholds))[:, None]
    steps, sizes = len(thresholds) + 1, predictions.sizes()
    for target in predictions.targets:
        try:
            support(metrics.auroc, predictions, target, 2)
        except Undefined as why:
            yield undefined("net_benefit", why, predictions, where=predictions.narrow(target))
            continue
        reached = np.searchsorted(thresholds, predictions.scores[:, target], side="right")
        cells = reached + steps * (predictions.labels == target)
        counts = sample.weights.totals(cells, 2 * steps).reshape(2, steps, -1)
        false, true = counts[:, ::-1].cumsum(axis=1)[:, ::-1] / counts.sum(axis=(0, 1))
        benefits, treat_all = true[1:] - false[1:] * odds, true[0] - false[0] * odds
        for threshold, benefit, everyone in zip(thresholds, benefits, treat_all, strict=True):
            where: Where = {**predictions.narrow(target), "threshold": float(threshold)}
            default = everyone if everyone[0] > 0 else np.zeros_like(everyone)
            found = from_resamples(benefit, "linear", sizes)
            yield found.finding("net_benefit", where=where, control=default[0])
            if threshold in in_use:
                gain = from_resamples(benefit - default, "linear", sizes)
                yield gain.finding("net_benefit_gain", where=where, control=0.0, p=gain.p())
