"""Which features matter overall."""

import numpy as np

from xaudit.data.arrays import Ints
from xaudit.evaluation.check import check
from xaudit.record.measures.explanations import IMPORTANCE
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations


@check(of=Explained, measures=[IMPORTANCE])
def feature_importance(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Ranks the features by the mean size of their attributions."""
    explained.require_table()
    for feature in most_important_first(explained):
        scores = explained.scores(IMPORTANCE, np.abs(explained.values[:, feature]))
        finding = scores.finding({"feature": explained.inputs.columns[feature]})
        if finding.low is not None:
            finding = finding.replace(low=max(finding.low, 0))
        yield finding


def most_important_first(explained: Explained) -> Ints:
    """The positions of the features, by their mean absolute attribution."""
    return np.argsort(-np.abs(explained.values).mean(axis=0), kind="stable")
