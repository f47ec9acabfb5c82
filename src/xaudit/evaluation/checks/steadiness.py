"""Does a model give each case one score, and different cases different ones?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xaudit.data.arrays import Floats, Ints
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.shared_work import once_per_target
from xaudit.evaluation.protocols.trial import Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.models import runtime
from xaudit.record.finding import Flag, Severity
from xaudit.record.flags import DEPENDS_ON_BATCH, NEAR_CONSTANT, NOT_REPEATABLE

_PROBES = 6
_NOTICEABLE = 1e-3  # of a probability
_SERIOUS = 0.01
_LEAST_RANGE = 0.05
_LEAST_RISK = 1e-4  # below this, a model is only saturated
_CASES_FOR_A_RANGE = 10


@check(of=Trial, flags=[NOT_REPEATABLE])
def repeatability(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a case gets the same score when the model is run again."""
    change = _on_repeating(trial, settings, seed)
    if change > _NOTICEABLE:
        yield NOT_REPEATABLE.flag(
            _severity(change),
            f"The model does not repeat itself: run twice, a case's probability moved by "
            f"{change:.3f}. Look for dropout, random augmentation or sampling that is left on.",
        )


@check(of=Trial, flags=[DEPENDS_ON_BATCH])
def batch_mates(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a case gets the same score alone as among others."""
    if _on_repeating(trial, settings, seed) > _NOTICEABLE:
        raise NotApplicable("the model does not repeat itself")
    probes = _probes(trial)
    together = _scores(trial, probes)
    others = [np.vstack([_scores(trial, probe[None]) for probe in probes])]
    if runtime.current.get().precision == "float32":
        others.append(trial.predictions.scores[probes])  # among all the cases
    change = np.abs(np.array(others) - together).max()
    if change > _NOTICEABLE:
        yield DEPENDS_ON_BATCH.flag(
            _severity(change),
            f"A case's probability depends on the others in its batch, by up to {change:.3f}. "
            "Look for scaling, imputing or a batch norm that is fitted to each batch.",
        )


@check(of=Trial, flags=[NEAR_CONSTANT])
def constant_scores(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a fitted model gives every case nearly the same score."""
    scores = trial.predictions.scores
    if trial.trainer is not None:
        raise NotApplicable("the model was trained here")
    if len(scores) < _CASES_FOR_A_RANGE:
        raise NotApplicable(f"there are fewer than {_CASES_FOR_A_RANGE} cases")
    score_range = np.ptp(scores, axis=0).max()
    if score_range >= _LEAST_RANGE or _ranks_rare_events(scores):
        return
    model = trial.fits[0].model
    if model.set_up.confirmed_cases:
        cause = "The vendor's own scores agree."
    elif model.view is None:
        cause = "Check the units of its inputs, and that its weights were loaded."
    else:
        cause = (
            "Check the `scale` of its pixels, such as 0 to 255, and that its weights were loaded."
        )
    yield NEAR_CONSTANT.flag(
        "high" if score_range < _SERIOUS else "medium",
        f"The model's scores are nearly constant: all lie within {score_range:.1g}. {cause}",
    )


@once_per_target
def _on_repeating(trial: Trial, settings: Evaluation, seed: int) -> float:
    probes = _probes(trial)
    return float(np.abs(_scores(trial, probes) - _scores(trial, probes)).max())


def _probes(trial: Trial) -> Ints:
    """The first fold's least sure predictions, since scores near 0 or 1 hardly move."""
    scores = trial.predictions.scores[: len(trial.fits[0].fold.test)]
    return np.argsort(scores.max(axis=1), kind="stable")[:_PROBES]


def _scores(trial: Trial, probes: Ints) -> Floats:
    fit = trial.fits[0]
    with runtime.using(replace(runtime.current.get(), precision="float32")):
        return fit.model.predict(trial.cohort.inputs.iloc[fit.fold.test[probes]])


def _ranks_rare_events(scores: Floats) -> bool:
    """Risks of 0.001 and 0.009 lie close together, and yet differ ninefold."""
    lowest = scores.min(axis=0)
    highest = scores.max(axis=0)
    return bool(((highest > _LEAST_RISK) & (highest > 3 * lowest)).any())


def _severity(change: float) -> Severity:
    return "high" if change > _SERIOUS else "medium"
