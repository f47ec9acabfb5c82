"""Faithfulness: how a prediction falls when inputs are removed in an explanation's order.

The score is the symmetric relevance gain (Blücher, Vielhaben and Strodthoff 2024), divided by
the curves' range, so that a model whose logits are halved scores the same.
"""

from dataclasses import dataclass

import numpy as np

from xaudit.data.arrays import Floats, Ints
from xaudit.evaluation.intervals import Undefined
from xaudit.record.finding import Curve
from xaudit.record.measures.explanations import FAITHFULNESS, FAITHFULNESS_GAIN
from xaudit.record.measures.measure import Measure
from xaudit.xai_validation.explained import Explained, Outputs

_FLAT = 1e-6  # a range of log-odds that is only rounding error


def log_odds(probabilities: Floats, targets: Ints, floor: float) -> Floats:
    """Those of each case's target: cases × steps, from cases × steps × classes.

    The other classes are summed, since 1 - p loses its digits where p is near 1.
    """
    is_target = targets[:, None, None] == np.arange(probabilities.shape[-1])
    target = np.where(is_target, probabilities, 0).sum(axis=-1)
    others = np.where(is_target, 0, probabilities).sum(axis=-1)
    return np.log(target.clip(floor)) - np.log(others.clip(floor))


@dataclass(frozen=True, eq=False)
class RemovalCurves:
    """The log-odds of each case's predicted class, while its inputs are removed in one order.

    Attributes:
        removed: The share of the inputs that is gone at each step, from 0 to 1.
        most_first: Cases × steps, when the most relevant inputs go first.
        least_first: Cases × steps, when the least relevant go first.
    """

    removed: Floats
    most_first: Floats
    least_first: Floats

    def ranges(self) -> Floats:
        """For each case, the distance from the lowest point of its two curves to the highest."""
        return np.ptp(np.hstack([self.most_first, self.least_first]), axis=1)

    def relevance_gain(self) -> Floats:
        """The area between each case's curves, over their range.

        It lies in -1..1, and is 0 on average for a random order. Flat curves score 0.
        """
        area = np.trapezoid(self.least_first - self.most_first, self.removed, axis=1)
        ranges = self.ranges()
        return np.where(ranges > _FLAT, area / ranges.clip(_FLAT), 0.0)


def faithfulness(
    explained: Explained,
    curves: RemovalCurves,
    *,
    rival: RemovalCurves,
    rival_measure: Measure,
    at_random: Floats,
) -> Outputs:
    """The findings, the scores for each case and the plot of a check of faithfulness.

    Args:
        explained: The explainer's work.
        curves: Those in the explainer's order.
        rival: Those in an order that knows nothing of the single case.
        rival_measure: The measure of the rival's score.
        at_random: Cases × steps, the curves to plot as chance.
    """
    flat = np.count_nonzero(curves.ranges() <= _FLAT)
    if flat == len(explained):
        raise Undefined("the model's output does not change when its inputs are removed")
    note = None
    if flat:
        note = f"{flat} cases score 0 because removal did not change the output"

    scores = explained.scores(FAITHFULNESS, curves.relevance_gain(), "signed")
    rival_scores = explained.scores(rival_measure, rival.relevance_gain(), "signed")
    gains = explained.scores(FAITHFULNESS_GAIN, scores.values - rival_scores.values)
    # A random order scores 0. A random map need not, since smooth maps score better.
    chance = rival_scores.values.mean() if explained.spatial else 0.0
    yield scores.finding(null=chance, note=note)
    yield rival_scores.finding(control=0.0)
    yield gains.finding(null=0.0)
    yield scores
    yield rival_scores

    series = {
        "removed": curves.removed.tolist(),
        "most_first": curves.most_first.mean(axis=0).tolist(),
        "least_first": curves.least_first.mean(axis=0).tolist(),
        "random": at_random.mean(axis=0).tolist(),
    }
    yield Curve(kind="removal", where=explained.where(), series=series)
