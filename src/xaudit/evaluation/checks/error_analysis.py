"""Error analysis: which kinds of case fail, and how confidently."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit.data.cohort import count, dense
from xaudit.data.tables.levels import to_levels
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import require
from xaudit.evaluation.intervals import Estimate, Undefined, from_resamples
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.protocols.trial import Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Where
from xaudit.record.measures.robustness import CONFIDENT_ERRORS, ERROR_RATE

CONFIDENT = 0.9
_CONFIDENCE_EDGES = (0.7, CONFIDENT)
_SMALLEST_SLICE = 20
_SLICES_SHOWN = 5


def _error_rate(sample: Sample) -> Estimate:
    wrong = sample.weights.mean(~sample.predictions.correct)
    return from_resamples(wrong, "rate", sample.predictions.sizes())


@check(of=Sample, measures=[CONFIDENT_ERRORS, ERROR_RATE])
def confidence(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    require(predictions, "probabilities")
    bands = to_levels(pd.Series(predictions.confidence), _CONFIDENCE_EDGES)
    for code, band in enumerate(bands.categories):
        among, where = sample.take(bands.codes == code), {"confidence": band}
        promised = 1 - among.predictions.confidence.mean()
        try:
            yield _error_rate(among).finding("error_rate", where=where, control=promised)
        except Undefined as why:
            yield why.finding("error_rate", where=where)
    wrong = sample.take(~predictions.correct)
    if count(wrong.predictions.subjects) < 2:
        yield Undefined("fewer than two subjects were misclassified").finding("confident_errors")
        return
    share = wrong.weights.mean(wrong.predictions.confidence >= CONFIDENT)
    yield from_resamples(share, "rate", wrong.predictions.sizes()).finding("confident_errors")


@check(of=Trial, measures=[ERROR_RATE])
def weak_spots(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Output]:
    """The feature bands with the most excess errors. Intervals allow for the search."""
    predictions = trial.predictions
    wrong, subjects = ~predictions.correct, dense(predictions.subjects)
    table = trial.cohort.table.iloc[predictions.cases]
    slices = []
    for feature, column in table.items():
        levels = to_levels(column)
        size, codes = len(levels.categories), levels.codes.astype(np.int64)
        people = np.bincount(pd.unique(subjects * size + codes) % size, minlength=size)
        excess = np.bincount(codes, wrong, size) / np.bincount(codes, minlength=size) - wrong.mean()
        slices += [
            (excess[code] * np.sqrt(people[code]), feature, levels.categories[code])
            for code in np.flatnonzero((people >= _SMALLEST_SLICE) & (size > 1))
        ]
    sample = Sample.resampled(predictions, settings.resamples, seed)
    for excess, feature, level in sorted(slices, reverse=True)[:_SLICES_SHOWN]:
        if excess > 0:
            rate = _error_rate(sample.take(to_levels(table[feature]) == level))
            where: Where = {"feature": feature, "level": level}
            yield rate.finding(
                "error_rate",
                alpha=0.05 / len(slices),
                where=where,
                control=wrong.mean(),
                method=f"{rate.method}, widened for {len(slices)} slices searched",
            )
