"""Calibration slope and calibration-in-the-large, from logistic regression on the log-odds.

The model is logit P(event) = intercept + slope × logit(risk). True risks have the intercept 0 and
the slope 1 (Cox 1958; Van Calster et al. 2016).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from xaudit.data.arrays import Floats, Ints, Mask, dense
from xaudit.evaluation import metrics
from xaudit.evaluation.estimates import require, support, undefined
from xaudit.evaluation.intervals import FEWEST_FOR_A_SPREAD, Estimate, Undefined
from xaudit.evaluation.predictions import Predictions
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.calibration import CALIBRATION_IN_THE_LARGE, CALIBRATION_SLOPE
from xaudit.record.measures.measure import Measure, name_of

IDEAL = {CALIBRATION_SLOPE.name: 1.0, CALIBRATION_IN_THE_LARGE.name: 0.0}

# How far a probability of exactly 0 or 1 may be moved. Much less would be lost in 1 - p.
_SMALLEST_MOVE = 1e-15
_LARGEST_MOVE = 0.001
_SAME_LOG_ODDS = 1e-9
_MAX_NEWTON_STEPS = 200
_CONVERGED_STEP = 1e-8
_ROUNDING_OF_LOSS = 1e-12  # relative


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """A logistic regression at the maximum of its likelihood."""

    design: Floats  # terms × cases
    coefficients: Floats
    residuals: Floats  # each case's outcome minus its fitted risk
    covariance: Floats  # the inverse of the information


def recalibrate(
    measure: Measure | str,
    predictions: Predictions,
    target: int,
    where: Where,
    least: int = FEWEST_FOR_A_SPREAD,
) -> Finding:
    """The slope, fitted with an intercept; or the intercept, with the slope fixed at 1.

    Args:
        measure: Which of the two, as one of the measures named in `IDEAL`.
        predictions: The cases.
        target: The class whose risks are judged.
        where: What narrows the finding.
        least: The fewest subjects with the event, and without, for which there is a figure.
    """
    name = name_of(measure)
    event = predictions.labels == target
    try:
        require(predictions, "probabilities")
        # Like an AUROC, the fit needs cases with the event and cases without.
        fewest = support(metrics.auroc, predictions, target, least)
        log_odds, note = _log_odds(predictions, target)
        if name == CALIBRATION_SLOPE.name:
            fit = _fit_slope(log_odds, event)
        else:
            fit = _fit_intercept(log_odds, event)
    except Undefined as why:
        return undefined(name, why, predictions, where=where)
    coefficient = _last_coefficient(fit, predictions, fewest)
    ideal = IDEAL[name]
    return coefficient.finding(name, where=where, control=ideal, p=coefficient.p(ideal), note=note)


def _log_odds(predictions: Predictions, target: int) -> tuple[Floats, str | None]:
    """Finite log-odds, and a note if any risk had to be moved to give them."""
    if predictions.saturated:
        return predictions.log_odds(target), None
    risks = predictions.scores[:, target]
    distances = np.minimum(risks, 1 - risks)
    certain = distances == 0
    if not certain.any():
        return logit(risks), None
    if certain.all():
        raise Undefined("every probability is exactly 0 or 1")
    # Half the way to the nearest other risk, so that the certain ones stay the most extreme.
    move = float(np.clip(distances[~certain].min() / 2, _SMALLEST_MOVE, _LARGEST_MOVE))
    moved = np.where(certain, risks.clip(move, 1 - move), risks)
    note = f"{certain.sum():,} probabilities of exactly 0 or 1 were moved inward by {move:.2g}"
    return logit(moved), note


def _fit_slope(log_odds: Floats, event: Mask) -> LogisticFit:
    if np.ptp(log_odds) < _SAME_LOG_ODDS:
        raise Undefined("every case has the same probability")
    # The likelihood has a maximum only if the two sides overlap (Albert and Anderson 1984).
    with_event = log_odds[event]
    without = log_odds[~event]
    if with_event.min() >= without.max() or with_event.max() <= without.min():
        raise Undefined("the scores separate the classes perfectly, so the slope is infinite")
    design = np.vstack([np.ones(len(event)), log_odds])
    return fit_logistic(design, offset=np.zeros(len(event)), event=event)


def _fit_intercept(log_odds: Floats, event: Mask) -> LogisticFit:
    return fit_logistic(np.ones((1, len(event))), offset=log_odds, event=event)


def _last_coefficient(fit: LogisticFit, predictions: Predictions, fewest: int) -> Estimate:
    if predictions.clustered:
        variance = _sandwich_variance(fit, predictions.subjects)
        method = "cluster-robust wald"
        dof: float = fewest - 1
    else:
        variance = fit.covariance[-1, -1]
        method = "wald"
        dof = np.inf
    cases, subjects = predictions.sizes()
    return Estimate(
        value=float(fit.coefficients[-1]),
        standard_error=variance**0.5,
        scale="linear",
        method=method,
        cases=cases,
        subjects=subjects,
        support=fewest,
        dof=dof,
    )


def _sandwich_variance(fit: LogisticFit, subjects: Ints) -> float:
    """The variance of the last coefficient, where a subject's cases may depend on each other.

    To first order, a case with the terms x moves the coefficients by covariance @ x × residual.
    A subject's influence is the sum over its cases. Subjects are independent, so the variance is
    the sum of their squared influences (Liang and Zeger 1986), times G / (G - 1) for G subjects.
    """
    by_case = (fit.covariance[-1] @ fit.design) * fit.residuals
    influences = np.bincount(dense(subjects), weights=by_case)
    subject_count = len(influences)
    return float(influences @ influences * subject_count / (subject_count - 1))


def fit_logistic(design: Floats, offset: Floats, event: Mask) -> LogisticFit:
    """Maximise the likelihood by Newton's method, for a design X of terms × cases.

    With fitted risks p, the log-likelihood has the gradient X (event - p) and the information
    X diag(p (1 - p)) Xᵀ. A step is the gradient divided by the information. It is halved until it
    helps, since extreme log-odds make whole steps diverge.
    """
    signs = np.where(event, -1.0, 1.0)

    def loss(coefficients: Floats) -> float:
        """At log-odds z, -log p is log(1 + exp(-z)), and -log(1 - p) is log(1 + exp(z))."""
        return float(np.logaddexp(0, signs * (coefficients @ design + offset)).sum())

    coefficients = np.zeros(len(design))
    current_loss = loss(coefficients)
    for _ in range(_MAX_NEWTON_STEPS):
        fitted = expit(coefficients @ design + offset)
        residuals = event - fitted
        information = (design * (fitted * (1 - fitted))) @ design.T
        if np.linalg.det(information) <= 0:
            break
        step = np.linalg.solve(information, design @ residuals)
        if np.abs(step).max() < _CONVERGED_STEP:
            return LogisticFit(design, coefficients, residuals, np.linalg.inv(information))
        new_loss = loss(coefficients + step)
        while new_loss > current_loss * (1 + _ROUNDING_OF_LOSS):
            step /= 2
            new_loss = loss(coefficients + step)
        coefficients = coefficients + step
        current_loss = new_loss
    raise Undefined("the probabilities are too extreme for the logistic fit to converge")
