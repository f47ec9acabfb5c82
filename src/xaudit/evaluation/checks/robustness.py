"""What noisy or missing inputs cost."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data import splits
from xaudit.data.cohort import Floats
from xaudit.errors import ModelError
from xaudit.evaluation import metrics
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import compare
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.noise import add_image_noise, add_noise
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.trial import Fit, Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.robustness import ACCURACY_LOSS, AUROC_LOSS, DECISIONS_CHANGED

_SCANS_AT_ONCE = 32


@check(of=Trial, measures=[AUROC_LOSS, ACCURACY_LOSS, DECISIONS_CHANGED])
def image_noise(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Output]:
    """On a sample, since each noisy scan costs a pass through the network."""
    if trial.fits[0].model.view is None:
        return
    everyone, random = trial.predictions, seeds.generator(seed, "noisy scans")
    few = everyone.take(
        splits.sample(everyone.subjects, everyone.labels, settings.noisy_scans, random)
    )
    for sigma in settings.noise:
        scores = []
        for fold in np.unique(few.folds):
            model, cases = trial.fits[fold].model, few.cases[few.folds == fold]
            for part in np.array_split(cases, -(-len(cases) // _SCANS_AT_ONCE)):
                noisy = add_image_noise(
                    trial.cohort.inputs.iloc[part], model.size, sigma, seeds.derive(seed, part[0])
                )
                scores.append(model.predict(noisy))
        yield from _cost(few, np.vstack(scores), {"image_noise": sigma}, settings, seed)


def _uses_table(trial: Trial) -> bool:
    return bool(trial.cohort.table.columns.isin(trial.fits[0].model.features).any())


@check(of=Trial, measures=[AUROC_LOSS, ACCURACY_LOSS, DECISIONS_CHANGED])
def noise(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Output]:
    def perturb(table: pd.DataFrame, fit: Fit, fold: int, sigma: float) -> pd.DataFrame:
        return add_noise(table, fit.reference(), sigma, seeds.derive(seed, fold))

    for sigma in settings.noise if _uses_table(trial) else ():
        scores = trial.scores_after(partial(perturb, sigma=sigma))
        yield from _cost(trial.predictions, scores, {"noise": sigma}, settings, seed)


@check(of=Trial, measures=[AUROC_LOSS, ACCURACY_LOSS, DECISIONS_CHANGED])
def missing_inputs(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Output]:
    def blank(table: pd.DataFrame, fit: Fit, fold: int, share: float) -> pd.DataFrame:
        table = table.astype(dict.fromkeys(table.select_dtypes(bool), float))
        gaps = seeds.generator(seed, "missing", fold).random(table.shape) < share
        return table.mask(gaps & table.columns.isin(trial.cohort.table.columns))

    for share in settings.missing_inputs if _uses_table(trial) else ():
        where: Where = {"missing": share}
        try:
            scores = trial.scores_after(partial(blank, share=share))
        except ModelError as error:  # refusing incomplete input is a design, not a crash
            logging.getLogger("xaudit").debug("With missing inputs, %s", error)
            reason = "the model fails when any of its inputs may be missing"
            yield Finding(metric="auroc_loss", where=where, status="not_run", reason=reason)
        else:
            yield from _cost(trial.predictions, scores, where, settings, seed)


def _cost(
    before: Predictions, scores: Floats, where: Where, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    after = replace(before, scores=scores)
    if settings.pool:
        before, after = before.pooled(), after.pooled()
    clean = Sample.resampled(before, settings.resamples, seed)
    for metric in (metrics.auroc, metrics.accuracy):
        yield compare(f"{metric.name}_loss", metric, clean, Sample(after, clean.weights), where)
    changed = clean.weights.mean(before.predicted != after.predicted)
    yield from_resamples(changed, "rate", before.sizes()).finding("decisions_changed", where=where)
