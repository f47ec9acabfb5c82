"""Whether a predicted risk of 30% comes true 30% of the time."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask, count, dense
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import require, undefined
from xaudit.evaluation.intervals import (
    BOOTSTRAP,
    Undefined,
    absolute_sum,
    from_resamples,
)
from xaudit.evaluation.predictions import POSITIVE, Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import ratio
from xaudit.evaluation.stats.recalibration import recalibrate
from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.calibration import (
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
    ECE,
    SPIEGELHALTER_Z,
)

RECALIBRATION_MEASURES = (CALIBRATION_SLOPE, CALIBRATION_IN_THE_LARGE)
BINS = 10

_SUBJECTS_PER_POINT = 15


@check(of=Sample, measures=[*RECALIBRATION_MEASURES, SPIEGELHALTER_Z])
def calibration_of_risks(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Whether the predicted risks are too extreme or too cautious, too high or too low."""
    predictions = sample.predictions
    for target in predictions.targets:
        for measure in RECALIBRATION_MEASURES:
            yield recalibrate(measure, predictions, target, predictions.narrow(target))
        try:
            yield _spiegelhalter(predictions, target)
        except Undefined as why:
            yield undefined(SPIEGELHALTER_Z, why, predictions, where=predictions.narrow(target))


@check(of=Sample, fails_as="calibration_curve")
def calibration_curves(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Curve]:
    """The observed rate against the predicted risk, in bins with equally many cases."""
    if not sample.predictions.probabilities:
        raise NotApplicable("the scores are not probabilities")
    for target in sample.predictions.targets:
        yield _curve(sample, target, settings.privacy_floor)


@check(of=Sample, measures=[ECE])
def expected_calibration_error(
    sample: Sample, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """The mean gap between predicted risk and observed rate, over ten bins of equal width."""
    predictions = sample.predictions
    require(predictions, "probabilities")
    if predictions.binary:
        risks = predictions.scores[:, POSITIVE]
        event = predictions.labels == POSITIVE
    else:
        risks = predictions.confidence
        event = predictions.correct

    # A bin's gap times its share of the cases is its summed errors over all cases.
    bins = np.searchsorted(np.arange(1, BINS) / BINS, risks, side="right")
    gaps = sample.weights.totals(bins, BINS, event - risks) / sample.total
    noise = gaps[:, 1:] - gaps[:, :1]

    # A bin without events does not vary under resampling, though a calibrated model's would. So
    # each bin's noise is topped up to the binomial variance of its risks.
    binomial_variances = np.bincount(bins, risks * (1 - risks), BINS) / len(risks) ** 2
    top_up = np.sqrt((binomial_variances - noise.var(axis=1)).clip(min=0))
    noise += top_up[:, None] * seeds.generator(seed, "ece").normal(size=noise.shape)

    cases, subjects = predictions.sizes()
    yield absolute_sum(
        gaps[:, 0], noise, metric=ECE.name, method=BOOTSTRAP, cases=cases, subjects=subjects
    )


def _spiegelhalter(predictions: Predictions, target: int) -> Finding:
    """Spiegelhalter's (1986) z: is the Brier score what these probabilities themselves imply?

    For an outcome y of 0 or 1, (y - p)² less its expectation p (1 - p) is (y - p)(1 - 2p). If the
    risk p is true, that has the mean 0 and the variance (1 - 2p)² p (1 - p).
    """
    require(predictions, "probabilities")
    risks = predictions.scores[:, target]
    event = predictions.labels == target
    terms = (event - risks) * (1 - 2 * risks)
    variance = float(np.sum((1 - 2 * risks) ** 2 * risks * (1 - risks)))
    if variance == 0:
        raise Undefined("every probability is exactly 0, 0.5 or 1")

    method = "spiegelhalter"
    if predictions.clustered:
        method = "clustered spiegelhalter"
        by_subject = np.bincount(dense(predictions.subjects), weights=terms)
        # With few events the subjects' own spread is too small, so theory sets the floor.
        variance = max(variance, float(np.sum(by_subject**2)))

    z = terms.sum() / np.sqrt(variance)
    cases, subjects = predictions.sizes()
    return Finding(
        metric=SPIEGELHALTER_Z.name,
        where=predictions.narrow(target),
        value=z,
        p=2 * ndtr(-abs(z)),
        control=0.0,
        method=method,
        cases=cases,
        subjects=subjects,
    )


def _curve(sample: Sample, target: int, fewest: int) -> Curve:
    predictions = sample.predictions
    risks = predictions.scores[:, target]
    subjects_per_point = max(_SUBJECTS_PER_POINT, fewest)
    points = int(np.clip(count(predictions.subjects) // subjects_per_point, 1, BINS))
    edges = np.quantile(risks, np.arange(1, points) / points)
    bins = dense(np.searchsorted(edges, risks, side="right"))  # tied risks leave some empty
    bins = _with_enough_subjects(bins, predictions.subjects, fewest)

    series: dict[str, list[float]] = {"predicted": [], "observed": [], "low": [], "high": []}
    for number, rates in enumerate(_rates_by_bin(sample, bins, predictions.labels == target)):
        in_bin = bins == number
        cases, subjects = predictions.sizes(in_bin)
        if subjects < fewest:
            continue
        observed = from_resamples(rates, "rate", (cases, subjects))
        low, high = observed.interval()
        series["predicted"].append(risks[in_bin].mean())
        series["observed"].append(observed.value)
        series["low"].append(low)
        series["high"].append(high)
    return Curve(kind="calibration", where=predictions.narrow(target), series=series)


def _with_enough_subjects(bins: Ints, subjects: Ints, fewest: int) -> Ints:
    """A bin of too few subjects joins the next one or, if it is the last, the one before."""
    bins = bins.copy()
    last = int(bins.max())
    for number in range(last):
        if count(subjects[bins == number]) < fewest:
            bins[bins == number] = number + 1
    bins = dense(bins)
    last = int(bins.max())
    if last > 0 and count(subjects[bins == last]) < fewest:
        bins[bins == last] = last - 1
    return bins


def _rates_by_bin(sample: Sample, bins: Ints, event: Mask) -> Floats:
    """Bins × (1 + resamples). Cases with the event and without are counted in one pass."""
    bin_count = count(bins)
    cells = np.where(event, bins + bin_count, bins)
    without, with_event = np.split(sample.weights.totals(cells, 2 * bin_count), 2)
    return ratio(with_event, with_event + without)
