"""From one cohort to another: what the move costs, and which columns differ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Ints, count
from xaudit.data.tables.levels import FEW_LEVELS, is_continuous
from xaudit.errors import listing
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.estimates import estimate
from xaudit.evaluation.intervals import (
    BOOTSTRAP,
    Undefined,
    absolute_sum,
    unpaired_difference,
    with_holm,
)  # fmt: skip
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import TestedCohort, Transfer
from xaudit.models.encoding import MAX_LEVELS
from xaudit.record.finding import Flag
from xaudit.record.flags import SHIFTED_COHORT
from xaudit.record.measures.transfer import (
    AUROC_DROP,
    BALANCED_ACCURACY_DROP,
    COHORT_SHIFT,
    LABEL_SHIFT,
)

SHIFTED = 0.2
DISJOINT = 0.7


@check(of=Transfer, measures=[AUROC_DROP, BALANCED_ACCURACY_DROP])
def drop(transfer: Transfer, settings: Evaluation, seed: int) -> Iterator[Output]:
    internal, away = transfer.internal, transfer.external
    samples = [Sample.resampled(each, settings.resamples, seed) for each in (internal, away)]
    for metric in (metrics.auroc, metrics.balanced_accuracy):
        name = f"{metric.name}_drop"
        try:
            found = unpaired_difference(*(estimate(metric, sample) for sample in samples))
        except Undefined as why:
            yield why.finding(name)
        else:
            yield found.finding(name, p=found.p(), control=0.0)


@check(of=TestedCohort, measures=[COHORT_SHIFT, LABEL_SHIFT], flags=[SHIFTED_COHORT])
def shift(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    """Total variation distance: the share of one cohort that would have to move to match."""
    if tested.design.internal is None:
        raise NotApplicable("it compares a cohort with those that train for it")
    cohort, fold = tested.cohort, tested.design.folds[0]
    sides = (fold.train, fold.test)
    weights = [
        bootstrap(cohort.subjects[side], settings.resamples, seeds.derive(seed, "shift", at))
        for at, side in enumerate(sides)
    ]
    both = np.concatenate(sides)
    columns = [("cohort_shift", {"feature": name}, values) for name, values in cohort.table.items()]
    found = []
    for metric, where, column in [*columns, ("label_shift", {}, pd.Series(cohort.labels))]:
        codes = np.split(_bins(column.iloc[both], len(fold.train)), [len(fold.train)])
        size = int(max(map(np.max, codes))) + 1
        here, there = (each.totals(own, size) for each, own in zip(weights, codes, strict=True))
        gaps = (here / here.sum(axis=0) - there / there.sum(axis=0)) / 2
        found.append(
            absolute_sum(
                gaps[:, 0], gaps[:, 1:] - gaps[:, :1], metric=metric, where=where,
                method=BOOTSTRAP, cases=len(both), subjects=count(cohort.subjects[both]),
            )
        )  # fmt: skip
    yield from with_holm(found)

    moved = []
    for each in sorted(found[:-1], key=lambda each: -(each.value or 0)):
        name, low = str(each.where["feature"]), each.low or 0
        if low >= DISJOINT:
            yield Flag(
                kind="cohort_shift",
                severity="high",
                about=name,
                message=f"The values of '{name}' hardly overlap between the cohorts (distance "
                f"{each.value:.2f} out of 1). Check that its units and coding are the same.",
            )
        elif low >= SHIFTED:
            moved.append(name)
    if moved:
        message = f"The cohorts differ markedly in {listing(moved)}."
        yield Flag(kind="cohort_shift", severity="medium", message=message)


def _bins(column: pd.Series, first: int) -> Ints:
    """Quantile bins with an equal say for both cohorts, or levels; missing is a bin of its own."""
    if not is_continuous(column):
        common = column.value_counts().index[:MAX_LEVELS]
        return np.where(column.isna(), 0, pd.Index(common).get_indexer(column) + 2)
    values = column.astype(float).to_numpy()
    shares = np.linspace(0, 1, FEW_LEVELS // 2 + 1)
    sides = [side[~np.isnan(side)] for side in np.split(values, [first])]
    edges = np.unique([np.quantile(side, shares[:-1]) for side in sides if len(side)])
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values, side="right"))
