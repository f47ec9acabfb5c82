"""What a positive or a negative result says about one patient."""

from collections.abc import Iterator

import numpy as np

from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import estimate, undefined
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import POSITIVE, Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.mover import Bounded, bounded, ratio_of
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.discrimination import (
    NEGATIVE_LIKELIHOOD_RATIO,
    NEGATIVE_PREDICTIVE_VALUE,
    POSITIVE_LIKELIHOOD_RATIO,
    PRECISION,
)
from xaudit.record.measures.measure import Measure

_POSITIVE_RESULT_MEASURES = (POSITIVE_LIKELIHOOD_RATIO, PRECISION)


@check(of=Sample, measures=[POSITIVE_LIKELIHOOD_RATIO, NEGATIVE_LIKELIHOOD_RATIO])
def likelihood_ratios(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How far a positive or a negative result moves the odds of the condition."""
    predictions = sample.predictions
    for target in predictions.targets:
        where = predictions.narrow(target)
        try:
            positive, negative = _ratios(sample, target)
        except Undefined as why:
            yield undefined(POSITIVE_LIKELIHOOD_RATIO, why, predictions, where=where)
            yield undefined(NEGATIVE_LIKELIHOOD_RATIO, why, predictions, where=where)
        else:
            yield _finding(POSITIVE_LIKELIHOOD_RATIO, positive, predictions, where, control=1.0)
            yield _finding(NEGATIVE_LIKELIHOOD_RATIO, negative, predictions, where, control=1.0)


@check(
    of=Sample, measures=[PRECISION, NEGATIVE_PREDICTIVE_VALUE], fails_as="precision_at_prevalence"
)
def predictive_values(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How often a positive or a negative result is right, at the stated prevalence."""
    predictions = sample.predictions
    prevalence = settings.prevalence
    if prevalence is None:
        raise NotApplicable("no `prevalence` was stated")
    if not predictions.binary:
        raise NotApplicable("a prevalence is that of one of two classes")
    try:
        positive, negative = _ratios(sample, POSITIVE)
    except Undefined as why:  # the likelihood ratios say so already
        raise NotApplicable(str(why)) from why

    where: Where = {"prevalence": prevalence}
    precision = _chance_of_health(positive, prevalence).complement()
    yield _finding(PRECISION, precision, predictions, where, control=prevalence)
    cleared = _chance_of_health(negative, prevalence)
    yield _finding(NEGATIVE_PREDICTIVE_VALUE, cleared, predictions, where, control=1 - prevalence)


def _ratios(sample: Sample, target: int) -> tuple[Bounded, Bounded]:
    """How many times likelier a positive result is with the condition; and a negative one."""
    recall = bounded(estimate(metrics.recall, sample, target))
    false_positive_rate = bounded(estimate(metrics.false_positive_rate, sample, target))
    positive = ratio_of(recall, false_positive_rate)
    negative = ratio_of(recall.complement(), false_positive_rate.complement())
    return positive, negative


def _chance_of_health(likelihood_ratio: Bounded, prevalence: float) -> Bounded:
    """By Bayes' rule, a result multiplies the odds of the condition by its likelihood ratio."""
    odds = np.array(likelihood_ratio) * prevalence / (1 - prevalence)
    value, at_low_ratio, at_high_ratio = 1 / (1 + odds)
    return Bounded(value, low=at_high_ratio, high=at_low_ratio)


def _finding(
    measure: Measure, figure: Bounded, predictions: Predictions, where: Where, control: float
) -> Finding:
    if not np.isfinite(figure).all():
        result = "positive" if measure in _POSITIVE_RESULT_MEASURES else "negative"
        why = Undefined(f"no case without the condition had a {result} result")
        return undefined(measure, why, predictions, where=where)
    cases, subjects = predictions.sizes()
    return Finding(
        metric=measure.name,
        where=where,
        value=figure.value,
        low=figure.low,
        high=figure.high,
        control=control,
        method="mover",
        cases=cases,
        subjects=subjects,
    )
