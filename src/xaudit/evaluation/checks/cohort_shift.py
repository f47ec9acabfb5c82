"""In which columns a cohort differs from those that train for it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import Ints, count
from xaudit.data.tables.levels import MAX_LEVELS, is_continuous
from xaudit.errors import listing
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.shared_work import once_per_target
from xaudit.evaluation.intervals import BOOTSTRAP, absolute_sum, with_holm
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Finding, Flag, Where
from xaudit.record.flags import SHIFTED_COHORT
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.transfer import COHORT_SHIFT, LABEL_SHIFT

# A feature is flagged where the low end of its distance reaches these.
SHIFTED = 0.2
DISJOINT = 0.7

_BINS_PER_COHORT = 5
_MISSING_BIN = 0


@check(of=TestedCohort, measures=[COHORT_SHIFT, LABEL_SHIFT])
def distance_between_cohorts(
    tested: TestedCohort, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """How far each feature, and the label, differs between a cohort and those that train for it."""
    yield from with_holm(_distances(tested, settings, seed))


@check(of=TestedCohort, flags=[SHIFTED_COHORT])
def shifted_features(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a feature differs markedly between cohorts, as it does in other units."""
    distances = _distances(tested, settings, seed)
    of_features = [distance for distance in distances if distance.metric == COHORT_SHIFT.name]
    if not of_features:
        raise NotApplicable("there are no features")

    shifted = []
    for distance in sorted(of_features, key=_value_of, reverse=True):
        assert distance.low is not None
        name = str(distance.where["feature"])
        if distance.low >= DISJOINT:
            yield SHIFTED_COHORT.flag(
                "high",
                f"The values of '{name}' hardly overlap between the cohorts (distance "
                f"{distance.value:.2f} out of 1). Check that its units and coding are the same.",
                about=name,
            )
        elif distance.low >= SHIFTED:
            shifted.append(name)
    if shifted:
        yield SHIFTED_COHORT.flag("medium", f"The cohorts differ markedly in {listing(shifted)}.")


def _value_of(distance: Finding) -> float:
    assert distance.value is not None
    return distance.value


@once_per_target
def _distances(tested: TestedCohort, settings: Evaluation, seed: int) -> list[Finding]:
    """Of each feature, then of the label.

    The total variation distance is half the summed gaps between the two cohorts' shares of each
    bin. It is the share of one cohort that would have to move to match the other.
    """
    if tested.design.internal is None:
        raise NotApplicable("it compares a cohort with those that train for it")
    cohort = tested.cohort
    fold = tested.design.folds[0]
    cases = np.concatenate([fold.train, fold.test])
    training_weights, test_weights = (
        bootstrap(cohort.subjects[side], settings.resamples, seeds.derive(seed, "shift", number))
        for number, side in enumerate([fold.train, fold.test])
    )

    def distance(measure: Measure, column: pd.Series, where: Where) -> Finding:
        bins = _bins(column.iloc[cases], len(fold.train))
        bin_count = int(bins.max()) + 1
        training_bins, test_bins = np.split(bins, [len(fold.train)])
        training = training_weights.totals(training_bins, bin_count)
        test = test_weights.totals(test_bins, bin_count)
        gaps = (training / training.sum(axis=0) - test / test.sum(axis=0)) / 2
        return absolute_sum(
            parts=gaps[:, 0],
            noise=gaps[:, 1:] - gaps[:, :1],
            metric=measure.name,
            where=where,
            method=BOOTSTRAP,
            cases=len(cases),
            subjects=count(cohort.subjects[cases]),
        )

    of_features = [
        distance(COHORT_SHIFT, column, {"feature": name}) for name, column in cohort.table.items()
    ]
    return [*of_features, distance(LABEL_SHIFT, pd.Series(cohort.labels), where={})]


def _bins(column: pd.Series, training_cases: int) -> Ints:
    """The bin of each case, where the training cases come first. Missing is a bin of its own."""
    if is_continuous(column):
        bins = _quantile_bins(column.astype(float).to_numpy(), training_cases)
    else:
        # The position of a level that is not among these is -1, so all rare ones share bin 1.
        common_levels = pd.Index(column.value_counts().index[:MAX_LEVELS])
        bins = common_levels.get_indexer(column) + 2
    return np.where(column.isna(), _MISSING_BIN, bins)


def _quantile_bins(values: np.ndarray, training_cases: int) -> Ints:
    """Bins from 1, cut at the quantiles of each cohort, so that the larger does not set them all."""
    shares = np.linspace(0, 1, _BINS_PER_COHORT, endpoint=False)
    edges = []
    for side in np.split(values, [training_cases]):
        known = side[~np.isnan(side)]
        if len(known):
            edges.extend(np.quantile(known, shares))
    return np.searchsorted(np.unique(edges), values, side="right")
