"""Rows that were copied under another subject, on both sides of a split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit.data.arrays import count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.across_the_split import (
    count_tested,
    matches_seen,
    other_side,
    require_two_sides,
    severity_of_copies,
)
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedSplit
from xaudit.record.finding import Flag
from xaudit.record.flags import DUPLICATE_ROWS

_MOST_BY_CHANCE = 0.01  # the share of the repeated rows that coincidence may explain


@check(of=TestedSplit, flags=[DUPLICATE_ROWS])
def duplicate_rows(tested: TestedSplit, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested row has an exact copy in the training data or in another cohort."""
    cohort = tested.cohort
    design = tested.design
    if cohort.likeness is not None:
        raise NotApplicable("cases with scans are compared by the look of those")
    if cohort.table.empty:
        raise NotApplicable("there are no features")
    require_two_sides(design)

    contents, _ = pd.factorize(pd.util.hash_pandas_object(cohort.table, index=False))
    copied = []
    for fold in design.folds:
        # A subject on both sides is the matter of another flag.
        is_copy = matches_seen(contents, fold) & ~matches_seen(cohort.subjects, fold)
        copied.append(fold.test[is_copy])
    copies = count(np.concatenate(copied))
    if not copies:
        return
    if could_be_chance(cohort.table):
        raise NotApplicable("the features are so coarse that different people match by chance")
    yield DUPLICATE_ROWS.flag(
        severity_of_copies(copies, count_tested(design)),
        f"{copies:,} of the {count_tested(design):,} rows tested have an exact copy in "
        f"{other_side(tested)}. Remove the copies, or give them one subject ID.",
    )


def could_be_chance(table: pd.DataFrame) -> bool:
    """Whether different people would give a fair share of the rows that repeat another.

    Two people match in a column with the chance Σ share² over its values. With the columns taken
    as independent, they match in all with the product of those. And n rows make about n² / 2 pairs.
    """
    distinct = table.drop_duplicates()
    chance_of_match = 1.0
    for _, column in distinct.items():
        shares = column.value_counts(normalize=True, dropna=False)
        chance_of_match *= np.sum(shares**2)
    coincidences = len(table) ** 2 / 2 * chance_of_match
    repeats = len(table) - len(distinct)
    return coincidences >= _MOST_BY_CHANCE * repeats
