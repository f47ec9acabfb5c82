"""MDMC: the mean loss in a metric after removing the 1, 2, ... K most important features.

An adaptation of Zhang et al. (2021). Each fold is ranked by its own held-out attributions, so
no label of a tested case has a say in what is removed.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Floats, Mask
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.estimates import support
from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.record.finding import Curve
from xaudit.record.measures.explanations import MDMC, MDMC_REFIT
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAIN, IN_ACCURACY, IN_F1, REVERSED
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.checks.faithfulness import ranks
from xaudit.xai_validation.explained import Explained
from xaudit.xai_validation.settings import Explanations

_SUFFIXES = {metrics.auroc: "", metrics.accuracy: "_accuracy", metrics.f1: "_f1"}
_RANDOM_ORDERS = 20
_RANDOM_REFITS = 3


def _family(measure: Measure) -> list[Measure]:
    losses = [measure, IN_ACCURACY.of(measure), IN_F1.of(measure)]
    return [*losses, *map(GAIN.of, losses), *map(REVERSED.of, losses)]


@check(of=Explained, measures=_family(MDMC))
def masked(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """What this fitted model leans on."""
    if explained.spatial:
        raise NotApplicable("it is a check of tables")

    def predict(batch: Batch, keep: Mask) -> Floats:
        return batch.masker.average(keep)

    yield from _mdmc("mdmc", explained, settings.top, _RANDOM_ORDERS, predict)


@check(of=Explained, measures=_family(MDMC_REFIT))
def refitted(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """What the recipe cannot learn from the other features."""
    if explained.spatial:
        raise NotApplicable("it is a check of tables")
    if not settings.refit:
        return
    trial, folds = explained.trial, explained.sample.predictions.folds
    cohort, trainer = trial.cohort, trial.trainer
    if trainer is None:
        raise Undefined("a fitted model cannot be retrained")

    def without(batch: Batch, kept: Mask) -> Floats:
        # A constant column says nothing, and unlike a dropped one it breaks no user's pipeline.
        removed = batch.cases.columns[~kept]
        inputs = cohort.inputs.assign(**{name: _constant(cohort.inputs[name]) for name in removed})
        altered = replace(cohort, table=inputs[cohort.table.columns])
        altered = replace(altered, scans=inputs[IMAGE].to_numpy()) if IMAGE in removed else altered
        altered = replace(altered, visits=np.zeros(len(cohort))) if HISTORY in removed else altered
        cases = explained.sample.predictions.cases[folds == trial.fits.index(batch.fit)]
        return trainer(altered, batch.fit.fold).model.predict(altered.inputs.iloc[cases])

    def predict(batch: Batch, keep: Mask) -> Floats:
        return np.stack([without(batch, kept) for kept in keep], axis=1)

    yield from _mdmc("mdmc_refit", explained, settings.top, _RANDOM_REFITS, predict)


def _constant(column: pd.Series) -> Any:
    return column.array.take(np.full(len(column), np.argmax(column.notna())))


def _mdmc(
    name: str,
    explained: Explained,
    top: int,
    controls: int,
    predict: Callable[[Batch, Mask], Floats],
) -> Iterator[Output]:
    features = explained.inputs.shape[1]
    if features < 2:
        raise Undefined("a single feature cannot be ranked")
    steps = np.arange(1, min(top, features - 1) + 1)
    folds = []
    for batch, attribution in explained.folds:
        random = seeds.generator(batch.seed, name)
        order = ranks(np.abs(attribution.values).mean(axis=0), random)
        parts = (
            np.vstack([order, features - 1 - order]),
            ranks(np.zeros((controls, features)), random),
        )
        masks = ((orders[:, None] >= steps[:, None]).reshape(-1, features) for orders in parts)
        folds.append(
            np.hstack(
                [batch.masker.remembered(keep, partial(predict, batch), name) for keep in masks]
            )
        )
    samples = [explained.sample.rescored(scores) for scores in np.concatenate(folds).swapaxes(0, 1)]

    sizes, where = explained.sample.predictions.sizes(), explained.where()
    for metric, suffix in _SUFFIXES.items():
        try:
            fewest = support(metric, explained.sample.predictions, None, 2)
        except Undefined as why:
            yield why.finding(name + suffix, where=where)
            continue
        whole = metric.values(explained.sample)
        losses = whole - np.reshape(
            [metric.values(each) for each in samples], (2 + controls, len(steps), -1)
        )
        most, least, at_random = losses[0], losses[1], losses[2:].mean(axis=0)

        found, gain, reverse = (
            from_resamples(each.mean(axis=0), "signed", sizes, fewest)
            for each in (most, most - at_random, least)
        )
        # The control is itself a mean of a few random orders, and the gain carries that error.
        error = losses[2:, :, 0].mean(axis=1).std(ddof=1) / np.sqrt(controls)
        gain = replace(gain, standard_error=float(np.hypot(gain.standard_error, error)))
        control = at_random[:, 0].mean()
        yield found.finding(name + suffix, where=where, control=control, p=gain.p())
        yield gain.finding(f"{name}{suffix}_gain", where=where, control=0.0, p=gain.p())
        yield reverse.finding(f"{name}{suffix}_reversed", where=where, control=control)
        for k, loss, chance in zip(steps.tolist(), most, at_random, strict=True):
            step = from_resamples(loss, "signed", sizes, fewest)
            yield step.finding(name + suffix, where=where | {"k": k}, control=chance[0])
        if metric is metrics.auroc:
            curves = {"most_first": most, "least_first": least, "random": at_random}
            series = {
                key: (whole[0] - np.append(0, each[:, 0])).tolist() for key, each in curves.items()
            }
            yield Curve(kind=name, where=where, series={"removed": [0, *steps.tolist()], **series})
