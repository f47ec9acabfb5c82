"""What a model's class token attends to."""

import numpy as np

from xaudit.data.arrays import Floats
from xaudit.evaluation.intervals import Undefined
from xaudit.models.capabilities import HasAttention, has
from xaudit.xai_validation.attribution import Attribution, Batch, explainer

CLASS_TOKEN = 0
FEATURE_TOKENS = slice(1, None)


@explainer("attention", "attention, the mean over layers", signed=False)
def attention(batch: Batch) -> Attribution:
    """With the attention between features, where the model gives that."""
    weights = attention_weights(batch)
    if weights.ndim == 2:
        return Attribution(weights)
    between_tokens = weights.mean(axis=1)
    return Attribution(
        between_tokens[:, CLASS_TOKEN, FEATURE_TOKENS],
        attention_pairs=between_tokens[:, FEATURE_TOKENS, FEATURE_TOKENS].mean(axis=0),
    )


def attention_weights(batch: Batch) -> Floats:
    """As the model gives them: cases × features, or cases × layers × tokens × tokens."""
    native = batch.model.native
    if not has(native, HasAttention):
        raise Undefined("the model has no method `attention`")
    return np.asarray(native.attention(batch.model.native_inputs(batch.cases)), float)
