"""Logits become probabilities that still tell their cases apart."""

import numpy as np
from scipy.special import log_softmax

from xaudit.data.arrays import Floats

SMALLEST_EXACT = 1e-200  # the least probability that is given as it is


def probabilities_from(logits: Floats) -> Floats:
    """The softmax of cases × columns. A single column is the logit of the second of two classes.

    Doubles end near 1e-308, so probabilities below `SMALLEST_EXACT` fall more slowly than they
    should. That keeps their order.
    """
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    with np.errstate(invalid="ignore"):  # NaN is refused later, with a count of the cases
        log_probabilities = log_softmax(logits, axis=1)
    bound = np.log(SMALLEST_EXACT)
    beyond = np.maximum(bound - log_probabilities, 0)
    return np.exp(np.maximum(log_probabilities, bound) - np.log1p(beyond))
