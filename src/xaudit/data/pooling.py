"""Levels that too few people hold are pooled, so that no name in a run folder stands for them."""

import numpy as np
import pandas as pd

from xaudit.data.arrays import Ints
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

POOLED_LEVEL = "(other)"
WITHHELD = -1  # in place of a level's code


def people_by_level(levels: pd.Categorical, subjects: Ints) -> Ints:
    """How many different people hold each level."""
    level_count = len(levels.categories)
    subject_and_level = pd.unique(subjects.astype(np.int64) * level_count + levels.codes)
    return np.bincount(subject_and_level % level_count, minlength=level_count)


def pooled(levels: pd.Categorical, subjects: Ints, fewest: int) -> pd.Categorical:
    """The levels, with those of fewer than `fewest` people as one, which comes last."""
    levels = levels.remove_unused_categories()
    is_small = people_by_level(levels, subjects) < max(fewest, SUBJECTS_PER_SUMMARY)
    if not is_small.any():
        return levels
    named = levels.categories[~is_small].drop(POOLED_LEVEL, errors="ignore")
    return levels.set_categories([*named, POOLED_LEVEL]).fillna(POOLED_LEVEL)


def pooled_groups(groups: pd.DataFrame, subjects: Ints, fewest: int) -> pd.DataFrame:
    """Each categorical column, `pooled`."""
    columns = {name: pooled(column.array, subjects, fewest) for name, column in groups.items()}
    return pd.DataFrame(columns, index=groups.index)


def pooled_cohorts(names: pd.Series, subjects: Ints, fewest: int) -> pd.Series:
    """As `pooled`. Each case must be tested, so a pool that is still small joins a cohort."""
    cohorts = pooled(pd.Categorical(names), subjects, fewest)
    partner = _partner_of_small_pool(cohorts, subjects, fewest)
    pooled_names = pd.Series(cohorts, index=names.index).astype("str")
    if partner is None:
        return pooled_names
    return pooled_names.replace([partner, POOLED_LEVEL], f"{partner} + {POOLED_LEVEL}")


def codes_to_write(levels: pd.Categorical, subjects: Ints) -> Ints:
    """Each case's level as a code, or `WITHHELD` where that would point to a few people's rows.

    They would stand out as the only ones without a code, so the smallest other level has none too.
    """
    partner = _partner_of_small_pool(levels, subjects, SUBJECTS_PER_SUMMARY)
    if partner is None:
        return levels.codes
    return np.where(levels.isin([partner, POOLED_LEVEL]), WITHHELD, levels.codes)


def _partner_of_small_pool(levels: pd.Categorical, subjects: Ints, fewest: int) -> str | None:
    """The smallest named level, if there is one and even the pool has too few people."""
    people = pd.Series(people_by_level(levels, subjects), index=levels.categories)
    if POOLED_LEVEL not in people or len(people) == 1:
        return None
    if people[POOLED_LEVEL] >= max(fewest, SUBJECTS_PER_SUMMARY):
        return None
    return people.drop(POOLED_LEVEL).idxmin()
