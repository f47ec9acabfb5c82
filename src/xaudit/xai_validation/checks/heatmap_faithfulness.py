"""Faithfulness of a heatmap, against the same heatmap put in the wrong place."""

from collections.abc import Iterator

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import Floats
from xaudit.data.images.pictures import resize
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.record.measures.explanations import (
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_DISPLACED_MAP,
)
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.checks.faithfulness import log_odds, report
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations

_LOT_CELLS = 5


def pixel_ranks(heatmap: Floats, random: np.random.Generator) -> Floats:
    """From 0, the most relevant, to under 1.

    Ties are broken by a smooth field: scattered pixels would be filled in without loss, which
    would flatter any map that is zero in places.
    """
    lots = resize(random.random((_LOT_CELLS,) * heatmap.ndim), heatmap.shape)
    ranks = np.empty(heatmap.size, np.float32)
    ranks[np.lexsort([lots.ravel(), -heatmap.ravel()])] = np.arange(heatmap.size) / heatmap.size
    return ranks.reshape(heatmap.shape)


def removal_curves(
    batch: Batch, at: int, orders: list[Floats], removed: Floats, whole: float
) -> Floats:
    """Each order's curve from the most relevant on, then from the least. All share their ends."""
    from xaudit.xai_validation.perturbation.inpainting import log_odds_without

    inner = removed[1:-1].reshape(-1, *[1] * orders[0].ndim)
    masks = [side for ranks in orders for side in (ranks >= inner, ranks < 1 - inner)]
    empty, *rest = log_odds_without(batch, at, np.concatenate([orders[0][None] < 0, *masks]))
    return np.array([[whole, *curve, empty] for curve in np.reshape(rest, (len(masks), -1))])


@check(
    of=Explained,
    name="heatmap_faithfulness",
    measures=[FAITHFULNESS, FAITHFULNESS_OF_DISPLACED_MAP, FAITHFULNESS_GAIN],
)
def faithfulness(
    explained: Explained, settings: Explanations, seed: int
) -> Iterator[Output | CaseScores]:
    if not explained.spatial:
        raise NotApplicable("it is a check of heatmaps")
    removed, curves = np.linspace(0, 1, settings.steps + 1), []
    known, floor = explained.sample.predictions, explained.batches[0].model.floor
    wholes = log_odds(known.scores[:, None], known.predicted, floor)[:, 0]
    for (batch, at, heatmap), whole in zip(explained.each_case("removal"), wholes, strict=True):
        random = seeds.generator(batch.seed, "removal", at)
        ranks = pixel_ranks(heatmap, random)
        displaced = np.roll(ranks, random.integers(ranks.shape), tuple(range(ranks.ndim)))
        own = removal_curves(batch, at, [ranks, displaced], removed, whole)
        curves.append([*own, own[2:].mean(axis=0)])
    yield from report(explained, np.swapaxes(curves, 0, 1), removed, "displaced_map")
