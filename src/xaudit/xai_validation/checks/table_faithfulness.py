"""Faithfulness of a table's attributions, against one ranking for all cases."""

from collections.abc import Sequence

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.evaluation.check import check
from xaudit.record.measures.explanations import (
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_ONE_RANKING,
)
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.ranking import random_ranks, ranks, reversed_ranks
from xaudit.xai_validation.removal import RemovalCurves, faithfulness, log_odds
from xaudit.xai_validation.settings import Explanations

_MOST_STEPS = 32


@check(of=Explained, measures=[FAITHFULNESS, FAITHFULNESS_OF_ONE_RANKING, FAITHFULNESS_GAIN])
def table_faithfulness(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Tests whether each prediction depends on the features that its explanation names."""
    explained.require_table()
    explained.require_per_case()
    explained.require_ranking()
    features = explained.inputs.shape[1]
    steps = np.linspace(0, features, min(features, _MOST_STEPS) + 1)
    counts = np.unique(steps.round().astype(int))  # of the features removed

    by_case = []
    for_all = []
    at_random = []
    for batch, attribution in explained.folds:
        rng = seeds.generator(batch.seed, "removal")
        importance = np.abs(attribution.values).mean(axis=0, keepdims=True)
        by_case.append(ranks(attribution.values, rng))
        for_all.append(ranks(importance, rng))
        at_random.append(random_ranks(attribution.values.shape, rng))

    def curves(orders: Sequence[Ints]) -> Floats:
        folds = zip(explained.batches, orders, strict=True)
        return np.concatenate([_curves(batch, order, counts) for batch, order in folds])

    def both_ways(orders: Sequence[Ints]) -> RemovalCurves:
        return RemovalCurves(
            removed=counts / features,
            most_first=curves(orders),
            least_first=curves([reversed_ranks(order) for order in orders]),
        )

    yield from faithfulness(
        explained,
        both_ways(by_case),
        rival=both_ways(for_all),
        rival_measure=FAITHFULNESS_OF_ONE_RANKING,
        at_random=curves(at_random),
    )


def _curves(batch: Batch, order: Ints, counts: Ints) -> Floats:
    """Cases × steps: the target's mean log-odds over the background, as features are removed.

    `order` holds the features' ranks, in one row for all cases or in one for each.
    """

    def of_targets(probabilities: Floats) -> Floats:
        return log_odds(probabilities, batch.targets, batch.model.floor)

    def mean_log_odds(keep: Mask) -> Floats:
        return batch.masker.average(keep, of_targets)

    # Every order starts with all features and ends with none, so those two are computed once.
    all_and_none = np.repeat([[True], [False]], order.shape[1], axis=1)
    first, last = batch.masker.remembered(all_and_none, mean_log_odds, "removal").T
    keep = order[:, None] >= counts[1:-1, None]
    between = batch.masker.remembered(keep, mean_log_odds, "removal")
    return np.column_stack([first, between, last])
