"""The terms of an additive model, such as an explainable boosting machine."""

import numpy as np

from xaudit.evaluation.intervals import Undefined
from xaudit.models.capabilities import HasTerms, has
from xaudit.xai_validation.attribution import Attribution, Batch, explainer


@explainer("ebm-terms", "the additive model's own terms")
def additive_terms(batch: Batch) -> Attribution:
    """What each feature adds to the score of the case's target."""
    native = batch.model.native
    if not has(native, HasTerms):
        raise Undefined("the model has no method `terms`")
    terms = np.asarray(native.terms(batch.model.native_inputs(batch.cases)), float)
    return Attribution(terms[np.arange(len(batch)), :, batch.native_targets])
