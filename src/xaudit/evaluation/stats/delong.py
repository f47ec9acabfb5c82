"""The variance of an AUROC from placement values.

Obuchowski (1997), which for one case a subject is DeLong, DeLong and Clarke-Pearson (1988).
"""

import numpy as np

from xaudit.data.arrays import Floats, Ints, Mask, count, dense
from xaudit.evaluation.predictions import Predictions


def placements(predictions: Predictions, target: int) -> Floats:
    """For each case, the share of the other side that it is ranked correctly against.

    A tie counts half. The mean over the positives is the AUROC, and so is that over the negatives.
    """
    order, last_of_tie = predictions.ranking(target)
    positive = predictions.labels[order] == target
    tie_numbers: Ints = np.cumsum(last_of_tie) - last_of_tie
    negatives_above = _share_above(~positive, tie_numbers)
    positives_above = _share_above(positive, tie_numbers)
    values = np.empty(len(order))
    values[order] = np.where(positive, 1 - negatives_above, positives_above)
    return values


def _share_above(side: Mask, tie_numbers: Ints) -> Floats:
    """For each ranked case, the share of `side` that scores higher, plus half of what ties."""
    in_tie = np.bincount(tie_numbers, weights=side)
    above = np.cumsum(in_tie) - in_tie / 2
    return (above / in_tie.sum())[tie_numbers]


def variance(values: Floats, positive: Mask, subjects: Ints) -> float:
    """The variance of an AUROC, or of the difference between two on the same cases.

    To first order, the AUROC's error is the mean residual of the positives' placements plus that
    of the negatives'. Subjects are independent, so let a and b be what each subject adds to those
    two means. With I subjects, of whom I₁ have a positive case and I₀ a negative one:

        variance = I₁ / (I₁ - 1) Σ a² + I₀ / (I₀ - 1) Σ b² + 2 I / (I - 1) Σ a b

    With one case a subject, a or b is 0, and what remains is DeLong's S₁₀ / m + S₀₁ / n.

    Args:
        values: One model's placements, or the differences between two models' placements.
        positive: Whether each case is of the class.
        subjects: Each case's subject.
    """
    subjects = dense(subjects)
    subject_count = count(subjects)
    residuals = values - values[positive].mean()

    def contributions(side: Mask) -> Floats:
        sums = np.bincount(subjects[side], weights=residuals[side], minlength=subject_count)
        return sums / side.sum()

    a = contributions(positive)
    b = contributions(~positive)
    among_positives = _bessel(count(subjects[positive])) * (a @ a)
    among_negatives = _bessel(count(subjects[~positive])) * (b @ b)
    between = 2 * _bessel(subject_count) * (a @ b)
    # Where the two sides cancel, rounding can leave a hair less than 0.
    return max(float(among_positives + among_negatives + between), 0.0)


def _bessel(subjects: int) -> float:
    """Makes up for measuring residuals from the sample's own mean."""
    return subjects / (subjects - 1)


def method(predictions: Predictions) -> str:
    """The name that `variance` goes by for these cases."""
    return "obuchowski" if predictions.clustered else "delong"
