"""Calibration slope and calibration-in-the-large, from logistic regression on the log-odds."""

import numpy as np
from scipy.special import expit, logit

from xaudit.data.cohort import Floats, Mask, dense
from xaudit.evaluation import metrics
from xaudit.evaluation.estimates import require, support, undefined
from xaudit.evaluation.intervals import Estimate, Undefined
from xaudit.evaluation.predictions import Predictions
from xaudit.record.finding import Finding, Where

IDEAL = {"calibration_slope": 1.0, "calibration_in_the_large": 0.0}


def recalibrate(
    name: str, predictions: Predictions, target: int, where: Where, least: int = 2
) -> Finding:
    """The slope, fitted with an intercept; or the intercept, with the slope fixed at 1."""
    try:
        require(predictions, "probabilities")
        fewest = support(metrics.auroc, predictions, target, least)
        log_odds, note = _log_odds(predictions.scores[:, target])
        event = predictions.labels == target
        design, offset = np.ones((1, len(event))), log_odds
        if name == "calibration_slope":
            _require_overlap(log_odds, event)
            design, offset = np.vstack([design, log_odds]), np.zeros(len(event))
        coefficients, fitted, covariance = fit_logistic(design, offset, event)
    except Undefined as why:
        return undefined(name, why, predictions, where=where)

    method, dof, variance = "wald", np.inf, covariance[-1, -1]
    if predictions.clustered:
        influence = np.bincount(
            dense(predictions.subjects), covariance[-1] @ design * (event - fitted)
        )
        method, dof = "cluster-robust wald", fewest - 1
        variance = influence @ influence * len(influence) / (len(influence) - 1)
    sizes = predictions.sizes()
    found = Estimate(float(coefficients[-1]), variance**0.5, "linear", method, *sizes, fewest, dof)
    return found.finding(name, where=where, control=IDEAL[name], p=found.p(IDEAL[name]), note=note)


def _log_odds(risks: Floats) -> tuple[Floats, str | None]:
    doubt = np.minimum(risks, 1 - risks)
    if not (certain := int((doubt == 0).sum())):
        return logit(risks), None
    if certain == len(risks):
        raise Undefined("every probability is exactly 0 or 1")
    edge = float(np.clip(doubt[doubt > 0].min() / 2, 1e-15, 0.001))
    note = f"{certain:,} probabilities of exactly 0 or 1 were moved inward by {edge:.2g}"
    return logit(np.where(doubt == 0, risks.clip(edge, 1 - edge), risks)), note


def _require_overlap(log_odds: Floats, event: Mask) -> None:
    if np.ptp(log_odds) < 1e-9:
        raise Undefined("every case has the same probability")
    with_event, without = log_odds[event], log_odds[~event]
    if with_event.min() >= without.max() or with_event.max() <= without.min():
        raise Undefined("the scores separate the classes perfectly, so the slope is infinite")


def fit_logistic(design: Floats, offset: Floats, event: Mask) -> tuple[Floats, Floats, Floats]:
    """Coefficients, fitted risks and covariance, for a design of terms × cases.

    Newton steps are shortened until they help, since extreme log-odds make plain ones diverge.
    """
    sign = np.where(event, -1.0, 1.0)

    def loss(at: Floats) -> float:
        return float(np.logaddexp(0, sign * (at @ design + offset)).sum())

    coefficients = np.zeros(len(design))
    current = loss(coefficients)
    for _ in range(200):
        fitted = expit(coefficients @ design + offset)
        information = design * (fitted * (1 - fitted)) @ design.T
        if np.linalg.det(information) <= 0:
            break
        step = np.linalg.solve(information, design @ (event - fitted))
        if np.abs(step).max() < 1e-8:
            return coefficients, fitted, np.linalg.inv(information)
        while (proposed := loss(coefficients + step)) > current * (1 + 1e-12):
            step /= 2
        coefficients, current = coefficients + step, proposed
    raise Undefined("the probabilities are too extreme for the logistic fit to converge")
