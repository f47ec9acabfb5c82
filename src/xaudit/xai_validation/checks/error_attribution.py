"""What the explanations say of the cases that the model gets wrong."""

import numpy as np

from xaudit.data.arrays import count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.measures.agreement import ERROR_ATTRIBUTION
from xaudit.record.privacy import SUBJECTS_PER_BIN
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations


@check(of=Explained, measures=[ERROR_ATTRIBUTION])
def error_attribution(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Finds the features that pushed misclassified cases hardest toward the wrong class.

    The control is the same feature's mean attribution where the model is right.
    """
    explained.require_table()
    explained.require_per_case()
    if not explained.explainer.signed:
        raise NotApplicable("the explainer's attributions have no sign")
    predictions = explained.sample.predictions
    right = predictions.correct
    wrong = ~right
    if count(predictions.subjects[wrong]) < SUBJECTS_PER_BIN:
        raise NotApplicable(f"fewer than {SUBJECTS_PER_BIN} explained subjects are misclassified")
    if count(predictions.subjects[right]) < SUBJECTS_PER_BIN:  # the control is their mean
        raise NotApplicable(f"fewer than {SUBJECTS_PER_BIN} explained subjects are classed rightly")

    hardest_first = np.argsort(-explained.values[wrong].mean(axis=0), kind="stable")
    for feature in hardest_first[: settings.top]:
        values = explained.values[:, feature]
        scores = explained.scores(ERROR_ATTRIBUTION, values).take(wrong)
        name = explained.inputs.columns[feature]
        yield scores.finding({"feature": name}, control=values[right].mean())
