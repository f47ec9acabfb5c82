"""How true to a model without gradients the stand-in is, through which Grad-CAM goes."""

import numpy as np

from xaudit.evaluation.check import NotApplicable, check
from xaudit.models.capabilities import HasStandIn, has
from xaudit.record.measures.explanations import STAND_IN_AGREEMENT
from xaudit.xai_validation.explained import Chosen, Outputs
from xaudit.xai_validation.settings import Explanations


@check(of=Chosen, measures=[STAND_IN_AGREEMENT])
def stand_in_agreement(chosen: Chosen, settings: Explanations, seed: int) -> Outputs:
    """Counts the held-out cases that a model's linear stand-in calls as the model does.

    The control always calls the model's commonest class.
    """
    imitated = []
    real = []
    for batch in chosen.batches:
        model = batch.model
        native = model.native
        if model.view is None or not has(native, HasStandIn):
            raise NotApplicable("the model has no stand-in")
        imitated.extend(model.columns[native.imitate(batch.cases).argmax(axis=1)])
        real.extend(model.predict(batch.cases).argmax(axis=1))
    scores = chosen.scores(STAND_IN_AGREEMENT, np.equal(imitated, real), "rate")
    yield scores.finding(control=np.bincount(real).max() / len(real))
