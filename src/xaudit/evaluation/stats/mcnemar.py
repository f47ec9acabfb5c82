"""McNemar's test and Cochran's Q: whether models are right equally often on the same cases."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, chdtrc

from xaudit.data.arrays import dense
from xaudit.evaluation.predictions import Predictions


def mcnemar(first: Predictions, second: Predictions) -> float:
    """The two-sided p-value of the hypothesis that two models are equally accurate.

    Then a case that only one of them gets right falls to either like the toss of a coin, which
    gives an exact binomial test (McNemar 1947). A subject's cases are not separate tosses, so
    where there are several, the test is that of the subjects' net disagreements.
    """
    if first.clustered:
        _, p = cochran_q([first, second])
        return p
    only_first = int((first.correct & ~second.correct).sum())
    only_second = int((second.correct & ~first.correct).sum())
    one_tail = float(bdtr(min(only_first, only_second), only_first + only_second, 0.5))
    return min(1.0, 2 * one_tail)


def cochran_q(models: Sequence[Predictions]) -> tuple[float, float]:
    """Q and its p-value, for the hypothesis that all models are equally accurate (Cochran 1950).

    Let d be the cases of a subject that one model gets right, less their mean over the k models.
    Then Q = (k - 1) Σ_models (Σ_subjects d)² / Σ d², which is chi-square on k - 1 degrees of
    freedom. With one case a subject, that is Cochran's own formula.
    """
    subjects = dense(models[0].subjects)
    correct = np.column_stack([np.bincount(subjects, weights=model.correct) for model in models])
    deviations = correct - correct.mean(axis=1, keepdims=True)
    if not deviations.any():
        return 0.0, 1.0
    dof = len(models) - 1
    q = dof * np.sum(deviations.sum(axis=0) ** 2) / np.sum(deviations**2)
    return float(q), float(chdtrc(dof, q))
