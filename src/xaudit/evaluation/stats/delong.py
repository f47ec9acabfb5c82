"""The variance of an AUROC from placement values.

Obuchowski (1997), which for one case a subject is DeLong, DeLong and Clarke-Pearson (1988).
"""

import numpy as np

from xaudit.data.cohort import Floats, Ints, Mask, count, dense
from xaudit.evaluation.predictions import Predictions


def placements(predictions: Predictions, target: int) -> Floats:
    """For each case, the share of the other side that it is ranked correctly against."""
    order, last_of_tie = predictions.ranking(target)
    positive = predictions.labels[order] == target
    tie: Ints = np.cumsum(last_of_tie) - last_of_tie
    true, false = np.bincount(tie, positive), np.bincount(tie, ~positive)
    outranked = 1 - (np.cumsum(false) - false / 2) / false.sum()
    outranking = (np.cumsum(true) - true / 2) / true.sum()
    values = np.empty(len(order))
    values[order] = np.where(positive, outranked[tie], outranking[tie])
    return values


def variance(values: Floats, positive: Mask, subjects: Ints) -> float:
    """`values` are one model's placements, or the differences between two models' placements."""
    subjects = dense(subjects)
    size = int(subjects.max()) + 1
    residuals = values - values[positive].mean()
    sides = (positive, ~positive)
    sums = [np.bincount(subjects[side], residuals[side], size) / side.sum() for side in sides]
    counts = [count(subjects[side]) for side in sides]
    within = sum(n / (n - 1) * (part @ part) for n, part in zip(counts, sums, strict=True))
    return max(float(within + 2 * size / (size - 1) * (sums[0] @ sums[1])), 0.0)


def method(predictions: Predictions) -> str:
    return "obuchowski" if predictions.clustered else "delong"
