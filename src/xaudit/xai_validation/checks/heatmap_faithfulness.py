"""Faithfulness of a heatmap, against the same heatmap put in the wrong place."""

from collections.abc import Sequence

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.evaluation.check import check
from xaudit.record.measures.explanations import (
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_DISPLACED_MAP,
)
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.ranking import pixel_ranks
from xaudit.xai_validation.removal import RemovalCurves, faithfulness, log_odds
from xaudit.xai_validation.settings import Explanations


@check(of=Explained, measures=[FAITHFULNESS, FAITHFULNESS_OF_DISPLACED_MAP, FAITHFULNESS_GAIN])
def heatmap_faithfulness(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Tests whether each prediction depends on the pixels that its heatmap marks."""
    explained.require_heatmaps()
    removed = np.linspace(0, 1, settings.steps + 1)
    predictions = explained.sample.predictions
    floor = explained.first_model.floor
    untouched = log_odds(predictions.scores[:, None], predictions.predicted, floor)[:, 0]

    by_case = []
    for row, (batch, position, heatmap) in enumerate(explained.each_case("removal")):
        rng = seeds.generator(batch.seed, "removal", position)
        order = pixel_ranks(heatmap, rng)
        displaced = np.roll(order, rng.integers(order.shape), axis=tuple(range(order.ndim)))
        by_case.append(removal_curves(batch, position, [order, displaced], removed, untouched[row]))
    most_first, least_first, displaced_most_first, displaced_least_first = np.stack(by_case, axis=1)

    yield from faithfulness(
        explained,
        RemovalCurves(removed, most_first, least_first),
        rival=RemovalCurves(removed, displaced_most_first, displaced_least_first),
        rival_measure=FAITHFULNESS_OF_DISPLACED_MAP,
        at_random=(displaced_most_first + displaced_least_first) / 2,
    )


def removal_curves(
    batch: Batch, position: int, orders: Sequence[Floats], removed: Floats, untouched: float
) -> Floats:
    """Curves × steps of one case's log-odds: for each order, most relevant first and then least.

    Args:
        batch: The cases of a fold.
        position: The case among them.
        orders: Ranks of the pixels, as `pixel_ranks` gives them.
        removed: The share of the pixels that is gone at each step, from 0 to 1.
        untouched: The log-odds of the whole scan, where every curve starts.
    """
    from xaudit.xai_validation.perturbation.inpainting import log_odds_without

    # All curves also end alike, so the scan without any pixel goes through the model once.
    shares = removed[1:-1]
    masks = [np.zeros(orders[0].shape, bool)]
    for order in orders:
        masks += [order >= share for share in shares]
        masks += [order < 1 - share for share in shares]
    outputs = log_odds_without(batch, position, np.array(masks))
    emptied = outputs[0]
    between = outputs[1:].reshape(-1, len(shares))
    return np.array([[untouched, *curve, emptied] for curve in between])
