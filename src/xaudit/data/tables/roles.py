"""Columns with a role: the label and its classes, the subject, the visit, the split, the cohort.

A row without a label is left out, so its other roles may be empty. `labelled` marks the rest.
"""

import math
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from xaudit.data.spec import PARTS, as_text
from xaudit.data.tables.table import Table, fold
from xaudit.errors import InputError, listing, suggest

MAX_CLASSES = 100
# Pairs of classes of which the second is plainly the positive one.
_PLAIN_PAIRS = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive")]
_ISO_DATE = r"\d{4}-\d\d-\d\d.*"


def class_key(name: object) -> str:
    """What two spellings of one class have in common."""
    text = fold(as_text(name))
    if re.fullmatch(r"[+-]?\d+\.?\d*", text):
        return as_text(float(text))
    return text


def find_class(name: object, classes: Iterable[str]) -> str | None:
    """The class that `name` is a spelling of, if any."""
    key = class_key(name)
    for known in classes:
        if class_key(known) == key:
            return known
    return None


def order_classes(names: Iterable[str], positive: str | None, label: str) -> tuple[str, ...]:
    """Sorted classes or, where there are two, the negative and then the positive one."""
    classes = sorted(names, key=_numbers_then_words)
    if len(classes) < 2:
        raise InputError(
            f"The label column '{label}' has only one class, {listing(classes)}. "
            "An audit needs cases of at least two."
        )
    if positive is None:
        if len(classes) == 2 and tuple(map(fold, classes)) not in _PLAIN_PAIRS:
            raise InputError(
                f"The label column '{label}' has the classes {listing(classes)}. "
                "Say which is the condition to detect with `positive`."
            )
        return tuple(classes)

    positive_class = find_class(positive, classes)
    if positive_class is None:
        raise InputError(f"`positive` is '{positive}', but '{label}' holds {listing(classes)}.")
    if len(classes) > 2:
        raise InputError(
            f"`positive` needs two classes, but '{label}' holds {listing(classes)}. "
            "Remove `positive`, or merge classes with `labels`."
        )
    classes.remove(positive_class)
    return (classes[0], positive_class)


def _numbers_then_words(name: str) -> tuple[float, str]:
    """A sort key under which 2 comes before 10."""
    is_number = re.fullmatch(r"-?\d+\.?\d*", name)
    value = float(name) if is_number else math.inf
    return value, fold(name)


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


def read_visits(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """Numbers that put each subject's visits in order."""
    text = table.text(column)
    if text.str.fullmatch(_ISO_DATE).any():
        moments = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        times = moments.rank(method="dense")
    else:
        times = table.numbers(column, remedy=", and write dates as 2024-12-31").astype(float)
    absent = times.isna() & labelled
    if absent.any():
        table.refuse(column, absent, "is no visit number or date. Write dates as 2024-12-31.")
    return times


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
