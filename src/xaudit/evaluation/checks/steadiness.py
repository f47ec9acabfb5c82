"""Does a model give each case one score, and different cases different ones?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xaudit.evaluation.check import check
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


@check(of=Trial, flags=[NOT_REPEATABLE, DEPENDS_ON_BATCH])
def steadiness(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a case gets the same score again, and the same alone as among others."""
    fit = trial.fits[0]
    scores = trial.predictions.scores[: len(fit.fold.test)]
    # Scores near 0 or 1 hardly move.
    least_sure = np.argsort(scores.max(axis=1), kind="stable")[:_PROBES]
    cases = trial.cohort.inputs.iloc[fit.fold.test[least_sure]]

    with runtime.using(replace(runtime.current.get(), precision="float32")):
        together = fit.model.predict(cases)
        again = fit.model.predict(cases)
        alone = np.vstack([fit.model.predict(cases[row : row + 1]) for row in range(len(cases))])
    others = [alone]
    if runtime.current.get().precision == "float32":
        others.append(scores[least_sure])  # among all the cases

    on_repeating = np.abs(again - together).max()
    by_batch = np.abs(np.array(others) - together).max()
    if on_repeating > _NOTICEABLE:
        yield NOT_REPEATABLE.flag(
            _severity(on_repeating),
            f"The model does not repeat itself: run twice, a case's probability moved by "
            f"{on_repeating:.3f}. Look for dropout, random augmentation or sampling that is left on.",
        )
    elif by_batch > _NOTICEABLE:
        yield DEPENDS_ON_BATCH.flag(
            _severity(by_batch),
            f"A case's probability depends on the others in its batch, by up to {by_batch:.3f}. "
            "Look for scaling, imputing or a batch norm that is fitted to each batch.",
        )


@check(of=Trial, flags=[NEAR_CONSTANT])
def constant_scores(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a fitted model gives every case nearly the same score."""
    scores = trial.predictions.scores
    if trial.trainer is not None or len(scores) < _CASES_FOR_A_RANGE:
        return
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


def _ranks_rare_events(scores: np.ndarray) -> bool:
    """Risks of 0.001 and 0.009 lie close together, and yet differ ninefold."""
    lowest = scores.min(axis=0)
    highest = scores.max(axis=0)
    return bool(((highest > _LEAST_RISK) & (highest > 3 * lowest)).any())


def _severity(change: float) -> Severity:
    return "high" if change > _SERIOUS else "medium"
