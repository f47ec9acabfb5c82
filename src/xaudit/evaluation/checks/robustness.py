"""What noisy or missing inputs cost."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data import splits
from xaudit.data.arrays import Floats
from xaudit.errors import ModelError
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import compare
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.noise import add_image_noise, add_noise
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.trial import Fit, Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.robustness import ACCURACY_LOSS, AUROC_LOSS, DECISIONS_CHANGED
from xaudit.record.measures.variants import LOSS

_AT_STAKE = (metrics.auroc, metrics.accuracy)
_COSTS = (*(LOSS.of(metric.measure) for metric in _AT_STAKE), DECISIONS_CHANGED)
_SCANS_AT_ONCE = 32

log = logging.getLogger("xaudit")


# The three checks report the same measures. Each fails under its own, so that they can be told apart.
@check(of=Trial, measures=_COSTS, fails_as=AUROC_LOSS.name)
def noisy_features(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """What the model loses when noise is added to its continuous features."""
    _require_features(trial)
    _require_noise(settings)

    def disturb(table: pd.DataFrame, fit: Fit, fold: int, sigma: float) -> pd.DataFrame:
        return add_noise(table, fit.reference(), sigma, seeds.derive(seed, fold))

    for sigma in settings.noise:
        scores = trial.scores_after(partial(disturb, sigma=sigma))
        yield from _costs(trial.predictions, scores, {"noise": sigma}, settings, seed)


@check(of=Trial, measures=_COSTS, fails_as=ACCURACY_LOSS.name)
def noisy_scans(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """What the model loses when noise is added to the pixels of its scans."""
    if trial.fits[0].model.view is None:
        raise NotApplicable("the model takes no scans")
    _require_noise(settings)

    # On a sample, since each noisy scan costs a pass through the network.
    everyone = trial.predictions
    rng = seeds.generator(seed, "noisy scans")
    few = everyone.take(
        splits.sample(everyone.subjects, everyone.labels, settings.noisy_scans, rng)
    )
    for sigma in settings.noise:
        scores = _scores_of_noisy_scans(trial, few, sigma, seed)
        yield from _costs(few, scores, {"image_noise": sigma}, settings, seed)


@check(of=Trial, measures=_COSTS, fails_as=DECISIONS_CHANGED.name)
def missing_inputs(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """What the model loses when some cells of the table are left blank."""
    _require_features(trial)
    if not settings.missing_inputs:
        raise NotApplicable("`missing_inputs` lists no share")

    def blank(inputs: pd.DataFrame, fit: Fit, fold: int, share: float) -> pd.DataFrame:
        as_numbers = dict.fromkeys(inputs.select_dtypes(bool), float)  # booleans cannot be blank
        drawn = seeds.generator(seed, "missing", fold).random(inputs.shape) < share
        is_feature = inputs.columns.isin(trial.cohort.table.columns)
        return inputs.astype(as_numbers).mask(drawn & is_feature)

    for share in settings.missing_inputs:
        where: Where = {"missing": share}
        try:
            scores = trial.scores_after(partial(blank, share=share))
        except ModelError as error:  # refusing incomplete input is a design, not a crash
            log.debug("With missing inputs, %s", error)
            reason = "the model fails when any of its inputs may be missing"
            yield Finding(metric=AUROC_LOSS.name, where=where, status="not_run", reason=reason)
        else:
            yield from _costs(trial.predictions, scores, where, settings, seed)


def _require_features(trial: Trial) -> None:
    if not trial.cohort.table.columns.isin(trial.fits[0].model.features).any():
        raise NotApplicable("the model takes no features from the table")


def _require_noise(settings: Evaluation) -> None:
    if not settings.noise:
        raise NotApplicable("`noise` lists no level")


def _scores_of_noisy_scans(trial: Trial, few: Predictions, sigma: float, seed: int) -> Floats:
    """Row for row with `few`, whose rows are in the order of their folds."""
    scores = []
    for fold in np.unique(few.folds):
        model = trial.fits[fold].model
        cases = few.cases[few.folds == fold]
        for batch in np.array_split(cases, ceil(len(cases) / _SCANS_AT_ONCE)):
            inputs = trial.cohort.inputs.iloc[batch]
            noisy = add_image_noise(inputs, model.image, sigma, seeds.derive(seed, batch[0]))
            scores.append(model.predict(noisy))
    return np.vstack(scores)


def _costs(
    before: Predictions, scores: Floats, where: Where, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """What is lost, case by case, when the predictions become these `scores`."""
    after = replace(before, scores=scores)
    if settings.pool:
        before = before.pooled()
        after = after.pooled()
    clean = Sample.resampled(before, settings.resamples, seed)
    disturbed = Sample(after, clean.weights)
    for metric in _AT_STAKE:
        yield compare(LOSS.of(metric.measure), metric, clean, disturbed, where)
    changed = clean.weights.mean(before.predicted != after.predicted)
    yield from_resamples(changed, "rate", before.sizes()).finding(DECISIONS_CHANGED, where=where)
