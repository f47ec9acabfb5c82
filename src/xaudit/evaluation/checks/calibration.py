"""Whether a predicted risk of 30% comes true 30% of the time."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, Mask, dense
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import require, undefined
from xaudit.evaluation.intervals import BOOTSTRAP, Undefined, absolute_sum, from_resamples
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import ratio
from xaudit.evaluation.stats.recalibration import IDEAL, recalibrate
from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.calibration import (
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
    ECE,
    SPIEGELHALTER_Z,
)

BINS = 10
_SUBJECTS_PER_POINT = 15


@check(of=Sample, measures=[CALIBRATION_SLOPE, CALIBRATION_IN_THE_LARGE, SPIEGELHALTER_Z])
def calibration(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    for target in predictions.targets:
        for name in IDEAL:
            yield recalibrate(name, predictions, target, predictions.narrow(target))
        yield spiegelhalter(predictions, target)
        if predictions.probabilities:
            yield _curve(sample, target)


def spiegelhalter(predictions: Predictions, target: int) -> Finding:
    """Spiegelhalter's (1986) z: is the Brier score what these probabilities themselves imply?"""
    where = predictions.narrow(target)
    risks, event = predictions.scores[:, target], predictions.labels == target
    terms = (event - risks) * (1 - 2 * risks)
    variance = float(np.sum((1 - 2 * risks) ** 2 * risks * (1 - risks)))
    try:
        require(predictions, "probabilities")
        if variance == 0:
            raise Undefined("every probability is exactly 0, 0.5 or 1")
    except Undefined as why:
        return undefined("spiegelhalter_z", why, predictions, where=where)
    if predictions.clustered:
        # With few events the subjects' own spread is too small, so theory sets the floor.
        variance = max(
            variance, float(np.sum(np.bincount(dense(predictions.subjects), terms) ** 2))
        )
    z = terms.sum() / np.sqrt(variance)
    cases, subjects = predictions.sizes()
    return Finding(
        metric="spiegelhalter_z", where=where, value=z, p=2 * ndtr(-abs(z)), control=0.0,
        method="clustered spiegelhalter" if predictions.clustered else "spiegelhalter",
        cases=cases, subjects=subjects,
    )  # fmt: skip


@check(of=Sample, measures=[ECE])
def expected_calibration_error(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    """Over ten bins of equal width: of the positive class's risk, or of the top class's."""
    predictions = sample.predictions
    require(predictions, "probabilities")
    risks, event = predictions.confidence, predictions.correct
    if predictions.binary:
        risks, event = predictions.scores[:, 1], predictions.labels == 1
    bins = np.searchsorted(np.arange(1, BINS) / BINS, risks, side="right")
    gaps = sample.weights.totals(bins, BINS, event - risks) / sample.total
    noise = gaps[:, 1:] - gaps[:, :1]
    # A bin without events does not vary under resampling, though a calibrated model's would.
    binomial = np.bincount(bins, risks * (1 - risks), BINS) / len(risks) ** 2
    lacking = np.sqrt((binomial - noise.var(axis=1)).clip(0))
    noise += lacking[:, None] * seeds.generator(seed, "ece").normal(size=noise.shape)
    cases, subjects = predictions.sizes()
    yield absolute_sum(
        gaps[:, 0], noise, metric="ece", method=BOOTSTRAP, cases=cases, subjects=subjects
    )


def _curve(sample: Sample, target: int) -> Curve:
    predictions = sample.predictions
    risks, event = predictions.scores[:, target], predictions.labels == target
    points = int(np.clip(predictions.sizes()[1] // _SUBJECTS_PER_POINT, 1, BINS))
    edges = np.quantile(risks, np.arange(1, points) / points)
    bins = dense(np.searchsorted(edges, risks, side="right"))
    series: dict[str, list[float]] = {"predicted": [], "observed": [], "low": [], "high": []}
    for at, observed in enumerate(rates_by_bin(sample, bins, event)):
        sizes = predictions.sizes(bins == at)
        if sizes[1] > 1:
            rate = from_resamples(observed, "rate", sizes)
            point = (risks[bins == at].mean(), rate.value, *rate.interval())
            for values, value in zip(series.values(), point, strict=True):
                values.append(value)
    return Curve(kind="calibration", where=predictions.narrow(target), series=series)


def rates_by_bin(sample: Sample, bins: Ints, event: Mask) -> Floats:
    size = int(bins.max()) + 1
    without, with_event = sample.weights.totals(bins + size * event, 2 * size).reshape(2, size, -1)
    return ratio(with_event, with_event + without)
