"""Per case: does the prediction depend on what the explanation says it depends on?

Symmetric relevance gain (Blücher, Vielhaben and Strodthoff 2024), divided by the curves' range.
"""

from collections.abc import Iterator

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, Mask
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.intervals import Undefined
from xaudit.record.finding import Curve
from xaudit.record.measures.explanations import (
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_ONE_RANKING,
)
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations

MAX_STEPS = 32
_FLAT = 1e-6


def ranks(relevance: Floats, random: np.random.Generator) -> Ints:
    """0 for the most relevant along the last axis. Ties are broken by lot, never by position."""
    return np.lexsort([random.random(relevance.shape), -relevance]).argsort(axis=-1)


def log_odds(probabilities: Floats, targets: Ints, floor: float) -> Floats:
    """Of each case's target, from cases × steps × classes."""
    is_target = (targets[:, None] == np.arange(probabilities.shape[-1]))[:, None]
    target, rest = ((probabilities * side).sum(axis=-1) for side in (is_target, ~is_target))
    return np.log(target.clip(floor)) - np.log(rest.clip(floor))


def relevance_gain(most_first: Floats, least_first: Floats, removed: Floats) -> Floats:
    """From -1 to 1, and 0 on average for a random order. A flat pair of curves scores 0."""
    span = np.ptp(np.hstack([most_first, least_first]), axis=1)
    area = np.trapezoid(least_first - most_first, removed, axis=1)
    return np.where(span > _FLAT, area / span.clip(_FLAT), 0.0)


def _curves(batch: Batch, attribution: Attribution, steps: Ints) -> Floats:
    """Orders × cases × steps: the explanation's and one shared ranking, both ways, then random."""
    random = seeds.generator(batch.seed, "removal")
    values = attribution.values
    last = values.shape[1] - 1
    own = ranks(values, random)
    shared = ranks(np.abs(values).mean(axis=0, keepdims=True), random)
    orders = [own, last - own, shared, last - shared, ranks(np.zeros_like(values), random)]
    masker = batch.masker

    def curve(keep: Mask) -> Floats:
        return masker.average(keep, lambda p: log_odds(p, batch.targets, batch.model.floor))

    # Every order starts with all features and ends with none.
    whole, empty = masker.remembered(
        np.array([[True], [False]]).repeat(last + 1, 1), curve, "removal"
    ).T
    inner = (
        masker.remembered(order[:, None] >= steps[1:-1, None], curve, "removal") for order in orders
    )
    return np.array([np.column_stack([whole, each, empty]) for each in inner])


@check(of=Explained, measures=[FAITHFULNESS, FAITHFULNESS_OF_ONE_RANKING, FAITHFULNESS_GAIN])
def faithfulness(
    explained: Explained, settings: Explanations, seed: int
) -> Iterator[Output | CaseScores]:
    if explained.spatial:
        raise NotApplicable("it is a check of tables")
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    features = explained.inputs.shape[1]
    if features < 2:
        raise Undefined("a single feature cannot be ranked")
    steps = np.unique(np.linspace(0, features, min(features, MAX_STEPS) + 1).round().astype(int))
    curves = np.concatenate([_curves(*fold, steps) for fold in explained.folds], axis=1)
    yield from report(explained, curves, steps / features, "one_ranking")


def report(
    explained: Explained, curves: Floats, removed: Floats, rival: str
) -> Iterator[Output | CaseScores]:
    most, least, shared_most, shared_least, at_random = curves
    flat = int((np.ptp(np.hstack([most, least]), axis=1) <= _FLAT).sum())
    if flat == len(most):
        raise Undefined("the model's output does not change when its inputs are removed")
    scores = relevance_gain(most, least, removed)
    shared = relevance_gain(shared_most, shared_least, removed)
    note = f"{flat} cases score 0 because removal did not change the output" if flat else None
    where = explained.where()

    own, rivals = (
        explained.scores("faithfulness", scores, "signed"),
        explained.scores(f"faithfulness_of_{rival}", shared, "signed"),
    )
    # A random order scores 0. A random map need not, since smooth maps score better.
    yield own.finding(null=shared.mean() if explained.spatial else 0.0, note=note)
    yield rivals.finding(control=0.0)
    yield explained.scores("faithfulness_gain", scores - shared).finding(null=0.0)
    yield from (own, rivals)
    series = {"most_first": most, "least_first": least, "random": at_random}
    yield Curve(
        kind="removal",
        where=where,
        series={"removed": removed.tolist()}
        | {k: v.mean(axis=0).tolist() for k, v in series.items()},
    )
