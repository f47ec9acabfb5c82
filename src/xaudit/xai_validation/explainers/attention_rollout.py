"""Attention rollout (Abnar and Zuidema 2020)."""

import numpy as np

from xaudit.xai_validation.attribution import Attribution, Batch, explainer
from xaudit.xai_validation.explainers.attention import (
    CLASS_TOKEN,
    FEATURE_TOKENS,
    attention_weights,
)


@explainer("attention-rollout", "attention rollout", signed=False)
def attention_rollout(batch: Batch) -> Attribution:
    """The product of the layers' attention, which follows each feature to the class token."""
    weights = attention_weights(batch)
    if weights.ndim == 2:  # there are no layers to follow
        return Attribution(weights)
    identity = np.eye(weights.shape[-1])
    flow = identity
    for layer in weights.swapaxes(0, 1):
        with_residual = (layer + identity) / 2  # half of each token goes around the layer
        flow = with_residual @ flow
    return Attribution(flow[:, CLASS_TOKEN, FEATURE_TOKENS])
