"""How alike two explanations of the same case are."""

import numpy as np

from xaudit.data.arrays import Floats


def correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's, case by case. Two constant explanations score 1, and one constant one 0."""
    first = _as_rows(first).astype(float)
    second = _as_rows(second).astype(float)
    first_is_constant = np.ptp(first, axis=1) == 0
    second_is_constant = np.ptp(second, axis=1) == 0
    first -= first.mean(axis=1, keepdims=True)
    second -= second.mean(axis=1, keepdims=True)
    return np.divide(
        (first * second).sum(axis=1),
        np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1),
        where=~(first_is_constant | second_is_constant),
        out=np.where(first_is_constant & second_is_constant, 1.0, 0.0),
    )


def rank_correlations(first: Floats, second: Floats) -> Floats:
    """Spearman's, case by case."""
    from scipy.stats import rankdata

    return correlations(rankdata(_as_rows(first), axis=1), rankdata(_as_rows(second), axis=1))


def of_other_cases(values: Floats) -> Floats:
    """Each case gets another's explanation, as a control.

    It is that of the case half the sample away, since neighbours can be of one subject.
    """
    return np.roll(values, len(values) // 2, axis=0)


def _as_rows(values: Floats) -> Floats:
    return values.reshape(len(values), -1)
