"""The main figures again, for each level of each fairness group."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from xaudit.data.arrays import count
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.calibration import RECALIBRATION_MEASURES
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.recalibration import recalibrate
from xaudit.record.finding import Finding, Where
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

NO_GROUPS = "no groups were named, such as sex, age or site"

BY_LEVEL = (
    metrics.auroc,
    metrics.accuracy,
    metrics.f1,
    metrics.recall,
    metrics.false_positive_rate,
    metrics.brier,
)
BY_LEVEL_AND_CLASS = (metrics.selection_rate, metrics.calibration_bias)


@check(
    of=Sample,
    measures=[
        *(metric.measure for metric in BY_LEVEL + BY_LEVEL_AND_CLASS),
        *RECALIBRATION_MEASURES,
    ],
    fails_as="group_auroc",
)
def performance_by_group(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Discrimination, error rates and calibration within each level of each group."""
    groups = sample.predictions.groups
    if groups.empty:
        raise NotApplicable(NO_GROUPS)
    for group, column in groups.items():
        for name, level in split_by_level(sample, column).items():
            figures = _figures(level, {"group": group, "level": name}, settings.smallest_group)
            if count(level.predictions.subjects) < SUBJECTS_PER_SUMMARY:
                figures = map(_withheld, figures)
            yield from figures


def split_by_level(sample: Sample, column: pd.Series) -> dict[str, Sample]:
    """The cases of each level that occurs in a categorical column, in the order of its levels."""
    # Without its groups, a sample is much quicker to take rows from.
    bare = Sample(replace(sample.predictions, groups=pd.DataFrame()), sample.weights)
    rows = column.groupby(column, observed=True).indices
    return {name: bare.take(rows[name]) for name in column.cat.categories if name in rows}


def _withheld(finding: Finding) -> Finding:
    """Even the reason why a figure is undefined would tell the classes of so few people."""
    too_few = Undefined(f"too small to judge: fewer than {SUBJECTS_PER_SUMMARY} subjects")
    return too_few.finding(finding.metric, where=finding.where)


def _figures(level: Sample, where: Where, smallest_group: int) -> Iterator[Finding]:
    predictions = level.predictions
    for metric in BY_LEVEL:
        yield measure(metric, level, where=where, least=smallest_group)
    for target in predictions.targets:
        narrowed = where | predictions.narrow(target)
        for metric in BY_LEVEL_AND_CLASS:
            yield measure(metric, level, target, narrowed, least=smallest_group)
        for coefficient in RECALIBRATION_MEASURES:
            yield recalibrate(coefficient, predictions, target, narrowed, least=smallest_group)
