"""The corrected resampled t-test, for figures that were measured once on each fold."""

import numpy as np

from xaudit.data.arrays import Floats
from xaudit.evaluation.intervals import Estimate, error_or_floor


def variance_inflation(folds: int, test_to_train: float) -> float:
    """How many times the variance of a mean over folds exceeds that of independent figures.

    Folds share training cases. Nadeau and Bengio (2003) take the correlation of two folds to be
    the share of cases that each one tests. The variance of a mean over k folds is then not s² / k
    but s² (1 / k + test / train).
    """
    return 1 + folds * test_to_train


def corrected_t(differences: Floats, test_to_train: float, sizes: tuple[int, int]) -> Estimate:
    """The mean of one difference for each fold, with a standard error that allows for their overlap.

    Args:
        differences: For each fold, one recipe's figure minus another's.
        test_to_train: A fold's test cases for each of its training cases.
        sizes: The numbers of cases and of subjects behind all folds.
    """
    folds = len(differences)
    cases, subjects = sizes
    variance = (1 / folds + test_to_train) * differences.var(ddof=1)
    return Estimate(
        value=differences.mean(),
        standard_error=error_or_floor(np.sqrt(variance), subjects),
        scale="signed",
        method="corrected t",
        cases=cases,
        subjects=subjects,
        support=subjects,
        dof=folds - 1,
    )
