"""Columns with a role: the label, the subject and a given split."""

import re
from collections.abc import Iterable

import pandas as pd

from xaudit.data.spec import PARTS, as_text
from xaudit.data.tables.table import Table, fold
from xaudit.errors import InputError, listing, suggest

MAX_CLASSES = 100
_PLAIN_PAIRS = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive")]


def class_key(name: object) -> str:
    """What two spellings of one class have in common."""
    text = fold(as_text(name))
    return as_text(float(text)) if re.fullmatch(r"[+-]?\d+\.?\d*", text) else text


def find_class(name: object, classes: Iterable[str]) -> str | None:
    return next((known for known in classes if class_key(known) == class_key(name)), None)


def renamed(table: Table, column: str, names: dict[str, str], key: str) -> pd.Series:
    """The column's levels under new names. Those not listed keep theirs."""
    levels = table.levels(column)
    present = levels.dropna().unique().tolist()
    new = {level: level for level in present}
    for old, name in names.items():
        if (level := find_class(old, present)) is None:
            raise InputError(
                f"`{key}` renames '{old}', which is not in column '{column}' of {table.name}. "
                + suggest(old, present)
            )
        new[level] = name or None
    return levels.map(new).astype("str")


def read_labels(table: Table, column: str) -> pd.Series:
    labels = renamed(table, column, table.source.labels, "labels")
    if labels.isna().all():
        raise InputError(f"{table.name}: the label column '{column}' is empty.")
    if labels.nunique() > MAX_CLASSES:
        raise InputError(
            f"{table.name}: the label column '{column}' has {labels.nunique():,} values, over the "
            f"limit of {MAX_CLASSES} classes. Name a column of classes, not of measurements."
        )
    return labels


def order_classes(names: Iterable[str], positive: str | None, label: str) -> tuple[str, ...]:
    """Sorted classes or, where there are two, the negative and then the positive one."""
    classes = sorted(names, key=_natural)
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
    if (found := find_class(positive, classes)) is None:
        raise InputError(f"`positive` is '{positive}', but '{label}' holds {listing(classes)}.")
    if len(classes) > 2:
        raise InputError(
            f"`positive` needs two classes, but '{label}' holds {listing(classes)}. "
            "Remove `positive`, or merge classes with `labels`."
        )
    classes.remove(found)
    return (*classes, found)


def _natural(name: str) -> tuple[float, str]:
    return float(name) if re.fullmatch(r"-?\d+\.?\d*", name) else float("inf"), fold(name)


def read_subjects(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    subjects = table.text(column)
    if (absent := subjects.isna() & labelled).any():
        table.refuse(column, absent, "is no subject ID. Fill it in, or remove the row.")
    if pattern := table.source.subject_pattern:
        try:
            subjects = subjects.str.extract(re.compile(f"({pattern})")).iloc[:, 0]
        except re.error as error:
            raise InputError(f"`subject_pattern` is not a regular expression: {error}") from error
        if (unmatched := subjects.isna() & labelled).any():
            table.refuse(column, unmatched, f"does not match `subject_pattern` {pattern}.")
    # A spreadsheet turns 12 into 12.0 and changes letter case, but the person stays the same.
    return subjects.str.normalize("NFKC").str.lower().str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def read_parts(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    parts = table.text(column).str.lower().map(PARTS)
    if (unknown := parts.isna() & labelled).any():
        table.refuse(column, unknown, "is not one of train, validation and test.")
    return parts


def read_visits(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """Numbers that put each subject's visits in order."""
    dates = table.text(column).str.fullmatch(r"\d{4}-\d\d-\d\d.*")
    if dates.any():
        moments = pd.to_datetime(table.text(column), format="ISO8601", errors="coerce", utc=True)
        times = moments.rank(method="dense")
    else:
        times = table.numbers(column, ", and write dates as 2024-12-31").astype(float)
    if (absent := times.isna() & labelled).any():
        table.refuse(column, absent, "is no visit number or date. Write dates as 2024-12-31.")
    return times
