"""The cohort itself: its table, its correlations, and which traits go with which class."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from xaudit.data.cohort import Cohort, Mask, count
from xaudit.data.tables.levels import FEW_LEVELS, is_continuous, to_levels
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Curve, Finding, Where
from xaudit.record.measures.cohort import CONFIDENCE, FEATURE_MEAN, FEATURE_SHARE, LIFT, SUPPORT

MOST_FEATURES = 40
_LEAST_SUPPORT, _RULES_SHOWN, _MOST_ITEMS = 0.05, 10, 2000


class _Described:
    def __init__(self, cohort: Cohort, settings: Evaluation, seed: int) -> None:
        self.cohort, self.least = cohort, settings.smallest_group
        self.weights = bootstrap(cohort.subjects, settings.resamples, seed)

    def sizes(self, rows: Mask) -> tuple[int, int]:
        return int(rows.sum()), count(self.cohort.subjects[rows])

    def is_crowd(self, rows: Mask) -> bool:
        """Fewer people than this could be recognised, and are not described."""
        return self.sizes(rows)[1] >= self.least

    def mean(self, values: np.ndarray, rows: Mask) -> np.ndarray:
        return self.weights.take(rows).mean(values[rows])

    def items(self, table: pd.DataFrame) -> Iterator[tuple[str, str, Mask]]:
        """Each feature, level and its cases. Of a 0/1 feature, only the 1."""
        for name, column in table.items():
            levels = to_levels(column)
            for code in np.sort(pd.Series(levels.codes).value_counts().index[:FEW_LEVELS]):
                level, rows = levels.categories[code], levels.codes == code
                is_plain_no = level in ("0", "False") and len(levels.categories) == 2
                if self.is_crowd(rows) and not is_plain_no and not rows.all():
                    yield name, level, rows


@check(of=TestedCohort, measures=[FEATURE_MEAN, FEATURE_SHARE])
def cohort_table(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    cohort = tested.own_cases
    if cohort.table.empty:
        return
    described, table = _Described(cohort, settings, seed), cohort.table.iloc[:, :MOST_FEATURES]
    classes = {name: cohort.labels == at for at, name in enumerate(cohort.classes)}
    for feature, column in table.items():
        numbers = column.astype(float).to_numpy() if is_continuous(column) else None
        for name, among in classes.items():
            where: Where = {"feature": feature, "class": name}
            if numbers is not None and described.is_crowd(rows := among & ~np.isnan(numbers)):
                yield from_resamples(
                    described.mean(numbers, rows), "linear", described.sizes(rows)
                ).finding("feature_mean", where=where)
        for _, level, rows in described.items(table[[feature]]) if numbers is None else ():
            for name, among in classes.items():
                if described.is_crowd(among):
                    share = from_resamples(
                        described.mean(rows, among), "rate", described.sizes(among)
                    )
                    yield share.finding(
                        "feature_share", where={"feature": feature, "level": level, "class": name}
                    )
    numeric = table.select_dtypes(["number", "bool"]).astype(float)
    if numeric.shape[1] > 1 and described.is_crowd(cohort.labels >= 0):
        yield Curve(kind="correlation", series=numeric.corr().fillna(0).round(2).to_dict("list"))


@check(of=TestedCohort, measures=[LIFT, SUPPORT, CONFIDENCE])
def rules(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    """Every single trait, and the pairs with the highest lift, whose intervals allow for the search."""
    cohort = tested.own_cases
    if not settings.rules:
        return
    described = _Described(cohort, settings, seed)
    items = {f"{name} = {level}": rows for name, level, rows in described.items(cohort.table)}
    common = [name for name, rows in items.items() if rows.mean() >= _LEAST_SUPPORT][:_MOST_ITEMS]
    matrix = np.array([items[name] for name in common], np.float32).reshape(
        len(common), len(cohort)
    )
    together = matrix @ matrix.T
    pairs = [
        (a, b)
        for a, b in combinations(range(len(common)), 2)
        if together[a, b] >= _LEAST_SUPPORT * len(cohort)
    ]
    for target in range(len(cohort.classes) == 2, len(cohort.classes)):
        event = cohort.labels == target
        confidence = (matrix * event) @ matrix.T / together.clip(1)
        best = sorted(pairs, key=lambda pair: -confidence[pair])[:_RULES_SHOWN]
        found = [
            (f"{common[a]} and {common[b]}", items[common[a]] & items[common[b]], len(pairs))
            for a, b in best
        ]
        for rule, rows, searched in [*found, *((name, rows, 1) for name, rows in items.items())]:
            if event.any() and described.is_crowd(rows):
                yield from _rule(
                    described,
                    rows,
                    event,
                    {"rule": rule, "class": cohort.classes[target]},
                    searched,
                )


def _rule(
    described: _Described, rows: Mask, event: Mask, where: Where, searched: int
) -> Iterator[Finding]:
    everyone = np.ones(len(rows), bool)
    prevalence, confidence = described.mean(event, everyone), described.mean(event, rows)
    estimates = {
        "support": (
            from_resamples(
                described.mean(rows & event, everyone), "rate", described.sizes(everyone)
            ),
            rows.mean() * event.mean(),
        ),
        "confidence": (from_resamples(confidence, "rate", described.sizes(rows)), event.mean()),
        "lift": (
            from_resamples(
                confidence / np.where(prevalence > 0, prevalence, np.nan),
                "log",
                described.sizes(rows),
            ),
            1.0,
        ),
    }
    note = f"the interval allows for {searched:,} pairs searched" if searched > 1 else None
    for name, (found, control) in estimates.items():
        yield found.finding(name, 0.05 / searched, where=where, control=control, note=note)
