"""The gaps between the levels of a group, and whether they are larger than chance makes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, count, dense, subject_labels
from xaudit.evaluation import metrics
from xaudit.evaluation.check import check, failure
from xaudit.evaluation.checks.performance_by_group import NO_GROUPS, split_by_level
from xaudit.evaluation.estimates import estimate, require, undefined
from xaudit.evaluation.intervals import Estimate, Undefined, permutation_p, with_holm
from xaudit.evaluation.metrics import Metric
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import MAX_WEIGHTS, Weights
from xaudit.evaluation.stats.mover import largest_gap
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.fairness import (
    AUROC_GAP,
    CALIBRATION_GAP,
    DEMOGRAPHIC_PARITY,
    EQUALISED_ODDS,
    F1_GAP,
    FALSE_POSITIVE_RATE_GAP,
    RECALL_GAP,
)
from xaudit.record.measures.measure import Measure
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

SHUFFLES = 999
_FEWEST_SHUFFLES = 199  # where there are too many subjects to hold them all in memory

# A metric for one class or, with None, averaged over the classes.
Part = tuple[Metric, int | None]


@dataclass(frozen=True)
class Gap:
    """The largest difference between two levels, in any of some metrics.

    Attributes:
        measure: What it is reported as.
        metrics: The metrics that are compared between levels.
        within_label: Whether these are conditional on the label. The shuffles of its test then
            keep each level's prevalence.
        each_class: With several classes, whether each is compared, or only their average.
    """

    measure: Measure
    metrics: tuple[Metric, ...]
    within_label: bool
    each_class: bool = False

    def parts(self, predictions: Predictions) -> list[Part]:
        """Each metric and class in which the levels are compared."""
        if self.each_class or predictions.binary:
            return [(metric, target) for metric in self.metrics for target in predictions.targets]
        return [(metric, None) for metric in self.metrics]


GAPS = (
    Gap(AUROC_GAP, (metrics.auroc,), within_label=True),
    Gap(RECALL_GAP, (metrics.recall,), within_label=True),
    Gap(FALSE_POSITIVE_RATE_GAP, (metrics.false_positive_rate,), within_label=True),
    Gap(
        EQUALISED_ODDS,
        (metrics.recall, metrics.false_positive_rate),
        within_label=True,
        each_class=True,
    ),
    Gap(F1_GAP, (metrics.f1,), within_label=False),
    Gap(CALIBRATION_GAP, (metrics.calibration_bias,), within_label=False, each_class=True),
    Gap(DEMOGRAPHIC_PARITY, (metrics.selection_rate,), within_label=False, each_class=True),
)


@dataclass
class _AcrossLevels:
    """One part of a gap, in each level that is large enough to judge it."""

    estimates: list[Estimate] = field(default_factory=list)
    shuffled: list[Floats] = field(default_factory=list)  # each level's value in each shuffle
    crash: Exception | None = None


@check(of=Sample, measures=[gap.measure for gap in GAPS], fails_as=EQUALISED_ODDS.name)
def gaps_between_groups(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """The largest gaps between the levels of each group, beside those that chance gives."""
    groups = sample.predictions.groups
    if groups.empty:
        yield Finding(metric=EQUALISED_ODDS.name, status="not_run", reason=NO_GROUPS)
        return
    findings: list[Finding] = []
    for group, column in groups.items():
        findings.extend(_gaps_of_group(sample, group, column, settings, seed))
    for gap in GAPS:
        yield from with_holm(
            [finding for finding in findings if finding.metric == gap.measure.name]
        )


def _gaps_of_group(
    sample: Sample, group: str, column: pd.Series, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    predictions = sample.predictions
    column = column.cat.remove_unused_categories()
    levels = list(split_by_level(sample, column).values())
    codes = column.cat.codes.to_numpy(np.int64)
    rng = seeds.generator(seed, "fairness", group)
    where: Where = {"group": group}

    for within_label in (True, False):
        gaps = [gap for gap in GAPS if gap.within_label == within_label]
        parts = {part for gap in gaps for part in gap.parts(predictions)}
        shuffles = _shuffled_levels(predictions, codes, rng, within_label=within_label)
        across = _across_levels(parts, predictions, levels, shuffles, settings.smallest_group)
        for gap in gaps:
            try:
                yield _finding(gap, across, predictions, len(levels), where)
            except Undefined as why:
                yield undefined(gap.measure, why, predictions, where=where)
            except Exception as error:
                yield failure(gap.measure.name, error, where)


def _shuffled_levels(
    predictions: Predictions, codes: Ints, rng: np.random.Generator, *, within_label: bool
) -> Weights:
    """Each unit's level, as observed and then in each shuffle, in the place of its weights.

    A unit is a subject's cases in one level. They move together, as they do in a resample.
    """
    subject_and_level = dense(predictions.subjects) * count(codes) + codes
    _, first_rows, units = np.unique(subject_and_level, return_index=True, return_inverse=True)
    unit_count = len(first_rows)
    if within_label:
        strata = subject_labels(units, predictions.labels)
    else:
        strata = np.zeros(unit_count, np.int64)

    shuffles = int(np.clip(MAX_WEIGHTS // unit_count, _FEWEST_SHUFFLES, SHUFFLES))
    observed = codes[first_rows].astype(np.min_scalar_type(codes.max()))
    matrix = np.empty((unit_count, 1 + shuffles), observed.dtype)
    matrix[:, 0] = observed
    for stratum in pd.unique(strata):
        members = np.flatnonzero(strata == stratum)
        copies = np.tile(observed[members], (shuffles, 1))
        matrix[members, 1:] = rng.permuted(copies, axis=1, out=copies).T
    return Weights(matrix, units)


def _across_levels(
    parts: set[Part],
    predictions: Predictions,
    levels: list[Sample],
    shuffles: Weights,
    smallest_group: int,
) -> dict[Part, _AcrossLevels]:
    """Level by level, since a level's shuffled members are large and serve every part."""
    across = {part: _AcrossLevels() for part in parts}
    for code, level in enumerate(levels):
        if count(level.predictions.subjects) < max(smallest_group, SUBJECTS_PER_SUMMARY):
            continue
        # A unit weighs 1 in the shuffles that put it in this level, and 0 in the others.
        membership = (shuffles.matrix == code).view(np.uint8)
        members = Sample(predictions, Weights(membership, shuffles.units))
        for (metric, target), figures in across.items():
            try:
                figures.estimates.append(estimate(metric, level, target, smallest_group))
                figures.shuffled.append(metric.values(members, target)[1:])
            except Undefined:
                continue  # counted in the gap's note
            except Exception as error:
                figures.crash = error  # it costs only the gaps in this metric
    return across


def _finding(
    gap: Gap,
    across: dict[Part, _AcrossLevels],
    predictions: Predictions,
    level_count: int,
    where: Where,
) -> Finding:
    parts = [across[part] for part in gap.parts(predictions)]
    for metric in gap.metrics:
        require(predictions, metric.needs)
    for part in parts:
        if part.crash is not None:
            raise part.crash
    judged = min(len(part.estimates) for part in parts)
    if judged < 2:
        raise Undefined("fewer than two levels are large enough to judge")

    observed = largest_gap([part.estimates for part in parts])
    # A shuffle can leave a level without a value. `fmax` and `fmin` pass over those.
    ranges = [np.fmax.reduce(part.shuffled) - np.fmin.reduce(part.shuffled) for part in parts]
    by_chance = np.fmax.reduce(ranges)
    by_chance = by_chance[~np.isnan(by_chance)]

    note = None
    if judged < level_count:
        note = f"{level_count - judged} of {level_count} levels too small to judge"
    cases, subjects = predictions.sizes()
    return Finding(
        metric=gap.measure.name,
        where=where,
        value=observed.value,
        low=observed.low,
        high=observed.high,
        p=permutation_p(observed.value, by_chance),
        control=by_chance.mean(),
        method="simultaneous mover, permutation test",
        cases=cases,
        subjects=subjects,
        note=note,
    )
