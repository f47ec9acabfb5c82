"""MDMC: the mean loss in a metric after removing the 1, 2, ... K most important features.

An adaptation of Zhang et al. (2021). Each fold is ranked by its own held-out attributions, so
no label of a tested case has a say in what is removed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import support
from xaudit.evaluation.intervals import FEWEST_FOR_A_SPREAD, Estimate, Undefined, from_resamples
from xaudit.evaluation.metrics import Metric
from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.explanations import MDMC, MDMC_REFIT
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAIN, IN_ACCURACY, IN_F1, REVERSED
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.ranking import random_ranks, ranks, reversed_ranks
from xaudit.xai_validation.settings import Explanations

_RANDOM_MASKINGS = 20
_RANDOM_REFITS = 3

# predict(batch, masks × features to keep) gives cases × masks × classes.
_Predict = Callable[[Batch, Mask], Floats]


def _by_metric(measure: Measure) -> dict[Metric, Measure]:
    """The measure of the loss in each metric."""
    return {
        metrics.auroc: measure,
        metrics.accuracy: IN_ACCURACY.of(measure),
        metrics.f1: IN_F1.of(measure),
    }


def _with_variants(measure: Measure) -> list[Measure]:
    losses = list(_by_metric(measure).values())
    return [*losses, *map(GAIN.of, losses), *map(REVERSED.of, losses)]


@check(of=Explained, measures=_with_variants(MDMC))
def mdmc_by_masking(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Measures what the fitted model loses when its most important features are masked."""
    explained.require_table()

    def predict(batch: Batch, keep: Mask) -> Floats:
        return batch.masker.average(keep)

    yield from _mdmc(explained, MDMC, predict, top=settings.top, random_orders=_RANDOM_MASKINGS)


@check(of=Explained, measures=_with_variants(MDMC_REFIT))
def mdmc_by_refitting(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Measures what the recipe loses when it is trained without its most important features."""
    explained.require_table()
    if not settings.refit:
        raise NotApplicable("it was not asked for")
    trial = explained.trial
    trainer = trial.trainer
    if trainer is None:
        raise Undefined("a fitted model cannot be retrained")
    cases_by_fold = explained.by_fold(explained.sample.predictions.cases)
    cases_of = dict(zip(explained.batches, cases_by_fold, strict=True))

    def predict(batch: Batch, keep: Mask) -> Floats:
        by_mask = []
        for kept in keep:
            cohort = _without(trial.cohort, batch.cases.columns[~kept])
            model = trainer(cohort, batch.fit.fold).model
            by_mask.append(model.predict(cohort.inputs.iloc[cases_of[batch]]))
        return np.stack(by_mask, axis=1)

    yield from _mdmc(explained, MDMC_REFIT, predict, top=settings.top, random_orders=_RANDOM_REFITS)


def _without(cohort: Cohort, features: Sequence[str]) -> Cohort:
    """A constant column says nothing, and unlike a dropped one it breaks no user's pipeline."""
    inputs = cohort.inputs.assign(**{name: _constant(cohort.inputs[name]) for name in features})
    altered = replace(cohort, table=inputs[cohort.table.columns])
    if IMAGE in features:
        altered = replace(altered, scans=inputs[IMAGE].to_numpy())
    if HISTORY in features:  # visits at the same time have none before them
        altered = replace(altered, visits=np.zeros(len(cohort)))
    return altered


def _constant(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    """Its first known value in every row, with the same dtype."""
    first_known = np.argmax(column.notna())
    return column.array.take(np.full(len(column), first_known))


@dataclass(frozen=True, eq=False)
class _Losses:
    """What a metric loses as features are removed. The last axis is the estimate and resamples.

    Attributes:
        most_first: Steps × resamples, when the most important go first.
        least_first: The same, when the least important do.
        at_random: Orders × steps × resamples.
    """

    most_first: Floats
    least_first: Floats
    at_random: Floats


def _mdmc(
    explained: Explained, measure: Measure, predict: _Predict, *, top: int, random_orders: int
) -> Outputs:
    explained.require_ranking()
    sample = explained.sample
    features = explained.inputs.shape[1]
    counts = np.arange(1, min(top, features - 1) + 1)  # of the features removed

    by_fold = []
    for batch, attribution in explained.folds:
        rng = seeds.generator(batch.seed, measure.name)
        order = ranks(np.abs(attribution.values).mean(axis=0), rng)
        both_ways = np.vstack([order, reversed_ranks(order)])
        # The random orders are asked for apart, since all explainers share their answers.
        scores = [
            batch.masker.remembered(_masks(orders, counts), partial(predict, batch), measure.name)
            for orders in (both_ways, random_ranks((random_orders, features), rng))
        ]
        by_fold.append(np.hstack(scores))
    by_mask = [sample.rescored(scores) for scores in np.concatenate(by_fold).swapaxes(0, 1)]

    for metric, of_metric in _by_metric(measure).items():
        try:
            subjects = support(metric, sample.predictions, target=None, least=FEWEST_FOR_A_SPREAD)
        except Undefined as why:
            yield why.finding(of_metric, where=explained.where())
            continue
        whole = metric.values(sample)
        lost = whole - np.array([metric.values(masked) for masked in by_mask])
        by_order = lost.reshape(-1, len(counts), len(whole))
        losses = _Losses(most_first=by_order[0], least_first=by_order[1], at_random=by_order[2:])
        yield from _findings(explained, of_metric, losses, subjects)
        if metric is metrics.auroc:
            yield _plot(explained, measure, whole[0], losses)


def _masks(orders: Ints, counts: Ints) -> Mask:
    """The features that remain at each step of each order: (orders × steps) × features."""
    return (orders[:, None] >= counts[:, None]).reshape(-1, orders.shape[1])


def _findings(
    explained: Explained, measure: Measure, losses: _Losses, subjects: int
) -> Iterator[Finding]:
    """The mean loss, its gain over random orders, that of the reverse order, and each step's."""

    def estimate(loss: Floats) -> Estimate:
        return from_resamples(loss, "signed", explained.sample.predictions.sizes(), subjects)

    at_random = losses.at_random.mean(axis=0)
    gain = estimate((losses.most_first - at_random).mean(axis=0))
    # The control is itself a mean of a few random orders, and the gain carries that error.
    by_order = losses.at_random[:, :, 0].mean(axis=1)
    error_of_control = by_order.std(ddof=1) / np.sqrt(len(by_order))
    gain = replace(gain, standard_error=float(np.hypot(gain.standard_error, error_of_control)))

    where = explained.where()
    control = at_random[:, 0].mean()
    most_first = estimate(losses.most_first.mean(axis=0))
    least_first = estimate(losses.least_first.mean(axis=0))
    yield most_first.finding(measure, where=where, control=control, p=gain.p())
    yield gain.finding(GAIN.of(measure), where=where, control=0.0, p=gain.p())
    yield least_first.finding(REVERSED.of(measure), where=where, control=control)
    for step, loss in enumerate(losses.most_first):
        where = explained.where(k=step + 1)
        yield estimate(loss).finding(measure, where=where, control=at_random[step, 0])


def _plot(explained: Explained, measure: Measure, whole: float, losses: _Losses) -> Curve:
    def remaining(loss: Floats) -> list[float]:
        return [whole, *(whole - loss[:, 0])]

    series = {
        "removed": list(range(len(losses.most_first) + 1)),
        "most_first": remaining(losses.most_first),
        "least_first": remaining(losses.least_first),
        "random": remaining(losses.at_random.mean(axis=0)),
    }
    return Curve(kind=measure.name, where=explained.where(), series=series)
