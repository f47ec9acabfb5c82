"""Which features attend to which."""

import numpy as np

from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.finding import Curve
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations

_FEATURES_SHOWN = 40
_DIGITS = 4


@check(of=Explained, fails_as="attention")
def attention_pairs(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Plots how much each feature attends to each other one."""
    by_fold = [
        fold.attention_pairs for fold in explained.attributions if fold.attention_pairs is not None
    ]
    if not by_fold:
        raise NotApplicable("the explainer gives no attention between features")
    most_attended = np.argsort(-explained.values.mean(axis=0))[:_FEATURES_SHOWN]
    shown = np.sort(most_attended)
    matrix = np.mean(by_fold, axis=0)[np.ix_(shown, shown)].round(_DIGITS)
    series = dict(zip(explained.inputs.columns[shown], matrix.tolist(), strict=True))
    yield Curve(kind="attention", series=series)
