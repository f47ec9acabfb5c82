"""Error analysis: which kinds of case fail, and how confidently."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from xaudit.data.arrays import count
from xaudit.data.pooling import people_by_level
from xaudit.data.tables.levels import to_levels
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import require
from xaudit.evaluation.intervals import FEWEST_FOR_A_SPREAD, Estimate, Undefined, from_resamples
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.trial import Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.robustness import CONFIDENT_ERRORS, ERROR_RATE

CONFIDENT = 0.9

_CONFIDENCE_EDGES = (0.7, CONFIDENT)
_SMALLEST_SLICE = 20  # subjects
_SLICES_SHOWN = 5
_ALPHA = 0.05


class _Slice(NamedTuple):
    """The cases with one level of one feature. Slices sort by their first field."""

    # Its error rate less the overall one, times √subjects: in proportion to a z-score.
    excess: float
    feature: str
    level: str


@check(of=Sample, measures=[CONFIDENT_ERRORS, ERROR_RATE])
def errors_by_confidence(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How often the model errs at each level of confidence, and how many errors are confident."""
    require(sample.predictions, "probabilities")
    bands = to_levels(pd.Series(sample.predictions.confidence), _CONFIDENCE_EDGES)
    for band in bands.categories:
        yield _errors_in_band(sample.take(bands == band), {"confidence": band})
    yield _confident_errors(sample)


@check(of=Trial, measures=[ERROR_RATE])
def weak_spots(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """The levels and bands of features in which the model errs most."""
    predictions = trial.predictions
    table = trial.cohort.describable.iloc[predictions.cases]
    fewest = max(_SMALLEST_SLICE, settings.privacy_floor)
    slices = []
    for feature, column in table.items():
        slices.extend(_slices_of(feature, column, predictions, fewest))
    if not slices:
        raise NotApplicable(f"no feature sets {fewest} subjects apart from the rest")

    sample = Sample.resampled(predictions, settings.resamples, seed)
    for excess, feature, level in sorted(slices, reverse=True)[:_SLICES_SHOWN]:
        if excess > 0:
            rate = _error_rate(sample.take(to_levels(table[feature]) == level))
            yield rate.finding(
                ERROR_RATE,
                alpha=_ALPHA / len(slices),  # Bonferroni's, since these are the worst of many
                where={"feature": feature, "level": level},
                control=np.mean(~predictions.correct),
                method=f"{rate.method}, widened for {len(slices)} slices searched",
            )


def _errors_in_band(band: Sample, where: Where) -> Finding:
    promised = 1 - band.predictions.confidence.mean()
    try:
        return _error_rate(band).finding(ERROR_RATE, where=where, control=promised)
    except Undefined as why:
        return why.finding(ERROR_RATE, where=where)


def _confident_errors(sample: Sample) -> Finding:
    errors = sample.take(~sample.predictions.correct)
    if count(errors.predictions.subjects) < FEWEST_FOR_A_SPREAD:
        return Undefined("fewer than two subjects were misclassified").finding(CONFIDENT_ERRORS)
    shares = errors.weights.mean(errors.predictions.confidence >= CONFIDENT)
    return from_resamples(shares, "rate", errors.predictions.sizes()).finding(CONFIDENT_ERRORS)


def _error_rate(sample: Sample) -> Estimate:
    rates = sample.weights.mean(~sample.predictions.correct)
    return from_resamples(rates, "rate", sample.predictions.sizes())


def _slices_of(
    feature: str, column: pd.Series, predictions: Predictions, fewest: int
) -> list[_Slice]:
    """One for each level or band of the column that has at least `fewest` subjects."""
    levels = to_levels(column)
    if len(levels.categories) == 1:
        return []
    codes = levels.codes.astype(np.int64)
    subjects = people_by_level(levels, predictions.subjects)

    wrong = ~predictions.correct
    error_rates = np.bincount(codes, weights=wrong) / np.bincount(codes)
    excesses = (error_rates - wrong.mean()) * np.sqrt(subjects)
    large_enough = np.flatnonzero(subjects >= fewest)
    return [_Slice(excesses[code], feature, levels.categories[code]) for code in large_enough]
