"""Columns with a role: the label and its classes, the subject, the split, the cohort.

A row without a label is left out, so its other roles may be empty. `labelled` marks the rest.
"""

import re
from collections.abc import Mapping

import pandas as pd

from xaudit.data.spec import PARTS
from xaudit.data.tables.classes import MAX_CLASSES, find_class
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, suggest


def renamed(table: Table, column: str, new_names: Mapping[str, str], *, key: str) -> pd.Series:
    """The column's levels under the new names that the spec gives under `key`.

    A level that is not listed keeps its name, and one that is renamed to "" becomes missing.
    """
    levels = table.levels(column)
    present = levels.dropna().unique().tolist()
    name_of = {level: level for level in present}
    for old_name, new_name in new_names.items():
        level = find_class(old_name, present)
        if level is None:
            raise InputError(
                f"`{key}` renames '{old_name}', which is not in column '{column}' of "
                f"{table.name}. {suggest(old_name, present)}"
            )
        name_of[level] = None if new_name == "" else new_name
    return levels.map(name_of).astype("str")


def read_labels(table: Table, column: str) -> pd.Series:
    """Each row's class by name, or NaN."""
    labels = renamed(table, column, table.source.labels, key="labels")
    if labels.isna().all():
        raise InputError(f"{table.name}: the label column '{column}' is empty.")
    if labels.nunique() > MAX_CLASSES:
        raise InputError(
            f"{table.name}: the label column '{column}' has {labels.nunique():,} values, over the "
            f"limit of {MAX_CLASSES} classes. Name a column of classes, not of measurements."
        )
    return labels


def read_subjects(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """Text that is equal for the rows of one person."""
    subjects = table.text(column)
    absent = subjects.isna() & labelled
    if absent.any():
        table.refuse(column, absent, "is no subject ID. Fill it in, or remove the row.")
    pattern = table.source.subject_pattern
    if pattern:
        subjects = _matched_part(subjects, pattern)
        unmatched = subjects.isna() & labelled
        if unmatched.any():
            table.refuse(column, unmatched, f"does not match `subject_pattern` {pattern}.")
    # A spreadsheet turns 12 into 12.0 and changes letter case, but the person stays the same.
    subjects = subjects.str.normalize("NFKC").str.lower()
    return subjects.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _matched_part(subjects: pd.Series, pattern: str) -> pd.Series:
    """The whole match, whatever groups the pattern has of its own."""
    try:
        groups = subjects.str.extract(re.compile(f"({pattern})"))
    except re.error as error:
        raise InputError(f"`subject_pattern` is not a regular expression: {error}") from error
    return groups.iloc[:, 0]


def read_parts(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """Each row's part of a given split: "train", "tune" or "test"."""
    parts = table.text(column).str.lower().map(PARTS)
    unknown = parts.isna() & labelled
    if unknown.any():
        table.refuse(column, unknown, "is not one of train, validation and test.")
    return parts


def read_cohorts(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """The name of each row's cohort, where one table holds several."""
    cohorts = table.levels(column)
    absent = cohorts.isna() & labelled
    if absent.any():
        table.refuse(column, absent, "names no cohort. Fill it in, or remove the row.")
    return cohorts
