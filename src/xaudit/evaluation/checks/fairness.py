"""Performance by group, and whether its gaps are larger than chance makes them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, count, dense, subject_labels
from xaudit.evaluation import metrics
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import estimate, measure, require, undefined
from xaudit.evaluation.intervals import Estimate, Undefined, permutation_p, with_holm
from xaudit.evaluation.metrics import Metric
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import MAX_WEIGHTS, Weights
from xaudit.evaluation.stats.recalibration import IDEAL, recalibrate
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.calibration import (
    BRIER,
    CALIBRATION_BIAS,
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
)
from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    F1,
    FALSE_POSITIVE_RATE,
    RECALL,
    SELECTION_RATE,
)
from xaudit.record.measures.fairness import (
    AUROC_GAP,
    CALIBRATION_GAP,
    DEMOGRAPHIC_PARITY,
    EQUALISED_ODDS,
    F1_GAP,
    FALSE_POSITIVE_RATE_GAP,
    RECALL_GAP,
)

BY_LEVEL = (
    metrics.auroc, metrics.accuracy, metrics.f1, metrics.recall, metrics.false_positive_rate,
    metrics.brier,
)  # fmt: skip
BY_LEVEL_AND_CLASS = (metrics.selection_rate, metrics.calibration_bias)
PERMUTATIONS = 999

Part = tuple[Metric, int | None]


@dataclass(frozen=True)
class Gap:
    """The largest difference between two levels in any of some metrics."""

    metrics: tuple[Metric, ...]
    each_class: bool
    # These metrics are conditional on the label, so the null keeps each level's prevalence.
    within_label: bool

    def parts(self, predictions: Predictions) -> list[Part]:
        targets = predictions.targets if self.each_class or predictions.binary else [None]
        return [(metric, target) for metric in self.metrics for target in targets]


GAPS = {
    "auroc_gap": Gap((metrics.auroc,), False, True),
    "recall_gap": Gap((metrics.recall,), False, True),
    "false_positive_rate_gap": Gap((metrics.false_positive_rate,), False, True),
    "equalised_odds": Gap((metrics.recall, metrics.false_positive_rate), True, True),
    "f1_gap": Gap((metrics.f1,), False, False),
    "calibration_gap": Gap((metrics.calibration_bias,), True, False),
    "demographic_parity": Gap((metrics.selection_rate,), True, False),
}


@check(
    of=Sample,
    measures=[
        EQUALISED_ODDS,
        AUROC_GAP,
        RECALL_GAP,
        FALSE_POSITIVE_RATE_GAP,
        F1_GAP,
        CALIBRATION_GAP,
        DEMOGRAPHIC_PARITY,
        AUROC,
        ACCURACY,
        F1,
        RECALL,
        FALSE_POSITIVE_RATE,
        BRIER,
        SELECTION_RATE,
        CALIBRATION_BIAS,
        CALIBRATION_SLOPE,
        CALIBRATION_IN_THE_LARGE,
    ],
)
def fairness(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    predictions = sample.predictions
    if predictions.groups.empty:
        reason = "no groups were named, such as sex, age or site"
        yield Finding(metric="equalised_odds", status="not_run", reason=reason)
        return
    gaps: list[Finding] = []
    for group, column in predictions.groups.items():
        column = column.cat.remove_unused_categories()
        levels = split_by_level(sample, column)
        for name, level in levels.items():
            yield from by_level(level, {"group": group, "level": name}, settings.smallest_group)
        codes = column.cat.codes.to_numpy(np.int64)
        random = seeds.generator(seed, "fairness", group)
        for within_label in (True, False):
            chosen = {name: gap for name, gap in GAPS.items() if gap.within_label == within_label}
            shuffled = _shuffled_levels(predictions, codes, within_label, random)
            gaps += _gaps(chosen, predictions, list(levels.values()), shuffled, group, settings)
    for name in GAPS:
        yield from with_holm([gap for gap in gaps if gap.metric == name])


def split_by_level(sample: Sample, column: pd.Series) -> dict[str, Sample]:
    bare = Sample(replace(sample.predictions, groups=pd.DataFrame()), sample.weights)
    rows = column.groupby(column, observed=True).indices
    return {name: bare.take(rows[name]) for name in column.cat.categories if name in rows}


def by_level(level: Sample, where: Where, least: int) -> Iterator[Finding]:
    predictions = level.predictions
    for metric in BY_LEVEL:
        yield measure(metric, level, None, where, least=least)
    for target in predictions.targets:
        narrowed = where | predictions.narrow(target)
        for metric in BY_LEVEL_AND_CLASS:
            yield measure(metric, level, target, narrowed, least=least)
        for name in IDEAL:
            yield recalibrate(name, predictions, target, narrowed, least)


def _shuffled_levels(
    predictions: Predictions, codes: Ints, within_label: bool, random: np.random.Generator
) -> Weights:
    """Each unit's level, as observed and then shuffled. A unit is a subject's cases in a level."""
    keys = dense(predictions.subjects) * (int(codes.max()) + 1) + codes
    _, first, units = np.unique(keys, return_index=True, return_inverse=True)
    strata = subject_labels(units, predictions.labels) if within_label else np.zeros(len(first))
    shuffles = int(np.clip(MAX_WEIGHTS // len(first), 199, PERMUTATIONS))
    observed = codes[first].astype(np.min_scalar_type(codes.max()))
    matrix = np.empty((len(first), 1 + shuffles), observed.dtype)
    matrix[:, 0] = observed
    for stratum in pd.unique(strata):
        members = np.flatnonzero(strata == stratum)
        copies = np.tile(observed[members], (shuffles, 1))
        matrix[members, 1:] = random.permuted(copies, axis=1, out=copies).T
    return Weights(matrix, units)


def _gaps(
    gaps: dict[str, Gap],
    predictions: Predictions,
    levels: list[Sample],
    shuffled: Weights,
    group: str,
    settings: Evaluation,
) -> Iterator[Finding]:
    parts = {part for gap in gaps.values() for part in gap.parts(predictions)}
    judged: dict[Part, list[Estimate]] = {part: [] for part in parts}
    null: dict[Part, list[Floats]] = {part: [] for part in parts}
    for code, level in enumerate(levels):
        if count(level.predictions.subjects) < settings.smallest_group:
            continue
        members = Sample(
            predictions, Weights((shuffled.matrix == code).view(np.uint8), shuffled.units)
        )
        for metric, target in parts:
            try:
                judged[metric, target].append(
                    estimate(metric, level, target, settings.smallest_group)
                )
            except Undefined:
                continue  # counted in the gap's note
            null[metric, target].append(metric.values(members, target)[1:])

    cases, subjects = predictions.sizes()
    for name, gap in gaps.items():
        own = gap.parts(predictions)
        fewest = min(len(judged[part]) for part in own)
        try:
            require(predictions, gap.metrics[0].needs)
            if fewest < 2:
                raise Undefined("fewer than two levels are large enough to judge")
        except Undefined as why:
            yield undefined(name, why, predictions, where={"group": group})
            continue
        value, low, high = largest_gap([judged[part] for part in own])
        ranges = [np.fmax.reduce(null[part]) - np.fmin.reduce(null[part]) for part in own]
        by_chance = np.fmax.reduce(ranges)
        by_chance = by_chance[~np.isnan(by_chance)]
        left_out = len(levels) - fewest
        yield Finding(
            metric=name, where={"group": group}, value=value, low=low, high=high,
            p=permutation_p(value, by_chance), control=by_chance.mean(),
            method="simultaneous mover, permutation test", cases=cases, subjects=subjects,
            note=f"{left_out} of {len(levels)} levels too small to judge" if left_out else None,
        )  # fmt: skip


def largest_gap(parts: list[list[Estimate]]) -> tuple[float, float, float]:
    """The largest pairwise difference, within bounds that hold for all pairs at once.

    Each pair's interval is Newcombe's (1998), at Šidák's level for the number of pairs.
    """
    pairs = sum(len(levels) * (len(levels) - 1) // 2 for levels in parts)
    alpha = 1 - 0.95 ** (1 / pairs)
    largest = np.zeros(3)
    for levels in parts:
        value, low, high = np.array([(level.value, *level.interval(alpha)) for level in levels]).T
        gap = value[:, None] - value
        below = np.hypot((value - low)[:, None], high - value)
        distinct = ~np.eye(len(value), dtype=bool)
        bounds = [each[distinct].max() for each in (gap, gap - below, gap + below.T)]
        largest = np.maximum(largest, bounds)
    return largest[0], largest[1], largest[2]
