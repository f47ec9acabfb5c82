"""What each kind of input adds to a model's predictions."""

from itertools import product
from math import factorial

import numpy as np

from xaudit.data.arrays import Floats, Mask
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.stats.bootstrap import ratio
from xaudit.record.measures.explanations import MODALITY_SHARE
from xaudit.xai_validation.explained import Chosen, Outputs
from xaudit.xai_validation.settings import Explanations


@check(of=Chosen, measures=[MODALITY_SHARE])
def modality_share(chosen: Chosen, settings: Explanations, seed: int) -> Outputs:
    """Measures how much of a prediction comes from the table, the image and the earlier visits.

    Each kind of input is one player, whose Shapley value is exact.
    """
    kind_of_column = [name if name in (IMAGE, HISTORY) else "table" for name in chosen.inputs]
    kinds, owners = np.unique(kind_of_column, return_inverse=True)
    if len(kinds) < 2:
        raise NotApplicable("the model takes one kind of input")
    few = chosen.few(settings.costly, seed)
    coalitions = np.array(list(product([False, True], repeat=len(kinds))))
    keep = coalitions[:, owners]
    worth = [batch.toward_targets(batch.masker.average(keep)) for batch in few.batches]
    sizes = np.abs(np.concatenate(worth) @ _shapley_weights(coalitions))
    shares = ratio(sizes, sizes.sum(axis=1, keepdims=True))
    for kind, values in zip(kinds.tolist(), shares.T, strict=True):
        yield few.scores(MODALITY_SHARE, values, "share").finding({"input": kind})


def _shapley_weights(coalitions: Mask) -> Floats:
    """Coalitions × players: what a coalition's worth counts for in each player's value.

    A player's value is the sum over the coalitions S of the n - 1 others of
    |S|! (n - 1 - |S|)! / n! × (v(S with the player) - v(S)) (Shapley 1953).
    """
    players = coalitions.shape[1]
    by_size = np.array([factorial(size) * factorial(players - 1 - size) for size in range(players)])
    others = coalitions.sum(axis=1, keepdims=True) - np.where(coalitions, 1, 0)
    signs = np.where(coalitions, 1, -1)
    return signs * by_size[others] / factorial(players)
