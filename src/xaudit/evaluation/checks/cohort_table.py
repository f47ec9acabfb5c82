"""The cohort itself: its features in each class, and their correlations."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from xaudit.data.arrays import Mask, count
from xaudit.data.tables.levels import is_continuous
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.described_cohort import DescribedCohort
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.cohort import FEATURE_MEAN, FEATURE_SHARE

MOST_FEATURES = 40

_CORRELATION_DIGITS = 2


@check(of=TestedCohort, measures=[FEATURE_MEAN, FEATURE_SHARE])
def cohort_table(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """The mean of each feature, or the share of each of its levels, in each class."""
    cohort = tested.own_cases
    if cohort.table.empty:
        raise NotApplicable("there are no features")
    described = DescribedCohort(cohort, settings, seed)
    classes = {name: cohort.labels == label for label, name in enumerate(cohort.classes)}
    for feature, column in cohort.describable.iloc[:, :MOST_FEATURES].items():
        if is_continuous(column):
            yield from _means(feature, column, classes, described)
        else:
            yield from _shares(feature, column, classes, described)


@check(of=TestedCohort, fails_as="correlation")
def feature_correlations(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Curve]:
    """The correlation between each two numeric features."""
    cohort = tested.own_cases
    numeric = cohort.table.iloc[:, :MOST_FEATURES].select_dtypes(["number", "bool"])
    if len(numeric.columns) < 2:
        raise NotApplicable("it needs two numeric features")
    if count(cohort.subjects) < settings.privacy_floor:
        raise NotApplicable("there are too few subjects to describe")
    correlations = numeric.astype(float).corr().fillna(0)  # a constant column has none
    yield Curve(kind="correlation", series=correlations.round(_CORRELATION_DIGITS).to_dict("list"))


def _means(
    feature: str, column: pd.Series, classes: Mapping[str, Mask], described: DescribedCohort
) -> Iterator[Finding]:
    values = column.astype(float).to_numpy()
    for name, of_class in classes.items():
        measured = of_class & ~np.isnan(values)
        if described.is_crowd(measured):
            mean = described.estimate(values, measured, "linear")
            yield mean.finding(FEATURE_MEAN, where={"feature": feature, "class": name})


def _shares(
    feature: str, column: pd.Series, classes: Mapping[str, Mask], described: DescribedCohort
) -> Iterator[Finding]:
    for level, has_level in described.traits(column):
        for name, of_class in classes.items():
            if described.is_crowd(of_class):
                share = described.estimate(has_level, of_class, "rate")
                yield share.finding(
                    FEATURE_SHARE, where={"feature": feature, "level": level, "class": name}
                )
