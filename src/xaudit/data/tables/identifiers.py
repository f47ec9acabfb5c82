"""Columns that number the rows or name the people, and so say nothing clinical.

That a column is sorted, or that no value repeats, is never enough: a measurement can be both.
"""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from xaudit.data.tables import column_names
from xaudit.data.tables.levels import FEW_LEVELS
from xaudit.data.tables.table import Table

_SERIAL_NUMBERS = "its values are serial numbers"
FOLLOWS_LABEL = "the rows of each of its values share a class, as one person's do"

_CELLS_GLANCED_AT = 50
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
_WHOLE_NUMBER = r"[+-]?\d+(?:[.,]0+)?"
_AMOUNT = r"[<>≤≥~−+-]?=? ?\d[\d.,'/ \xa0\u202f]*(?:[eE][+-]?\d+)? ?%?"  # such as "<5" or "12 %"
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}(?:[ T].*)?"
_SERIAL = r".*[A-Za-z].*\d"  # such as MRN700123 or 002_S_0295
_PERIOD = r"(?:19|20)\d\d\D.*"  # such as 2019Q1
_DIGEST = r"[0-9a-fA-F-]{16,}"

# Ages can run without a gap too, but not from 0 or 1 for so long, nor from elsewhere for so long.
_SHORTEST_COUNT_FROM_ONE = 20
_SHORTEST_COUNT = 150
_LARGE_NUMBER = 10_000  # no measurement so large takes every whole value in its range
_NEARLY_ALL = 0.9


class Identifiers:
    """Tells which columns of a table are identifiers.

    Args:
        table: The table.
        subject: The column that says whose each row is, if there is one.
        label: The column of classes, if it is known.
    """

    def __init__(self, table: Table, subject: str | None = None, label: str | None = None) -> None:
        self._table = table
        self._subject = subject
        self._label = label

    def why(self, name: str) -> str | None:
        """What shows that this column is an identifier, in words that quote none of its cells."""
        return self.why_by_name(name) or self._why_by_cells(name)

    def why_by_name(self, name: str) -> str | None:
        """As `why`, but only what is beyond doubt: its name says so, or it copies the subject."""
        name = self._table.find(name)
        if self._has_fractions(name):
            return None
        if self._copies_subject(name):
            return "it holds the subject IDs"
        if column_names.is_unnamed(name) or column_names.names_row_label(name):
            return "it labels the rows" if self._labels_rows(name) else None
        if column_names.names_identifier(name) and self._bears_out_name(name):
            return "its name and its values are those of an identifier"
        return None

    def person_column(self, among: list[str]) -> str | None:
        """Of these columns, the one that is named as a person's ID. Of several, the coarsest."""
        candidates = [
            name for name in among if column_names.may_name_person(name) and self.why_by_name(name)
        ]
        return min(candidates, key=self._rank_as_person, default=None)

    def repeats(self, name: str) -> bool:
        """Whether any value stands in several rows."""
        return not self._filled(name).is_unique

    def has_repeated_serials(self, name: str) -> bool:
        """Whether the cells alone show serial numbers that repeat, as people's do over visits."""
        if self.why_by_name(name) or self._why_by_cells(name) != _SERIAL_NUMBERS:
            return False
        return self.repeats(name)

    def follows_label(self, name: str) -> bool:
        """Whether, with no subject to go by, each value's rows share a class as a person's do."""
        if self._subject or self._label is None or column_names.names_category(name):
            return False
        rows = pd.DataFrame({"value": self._table.text(name), "label": self._labels}).dropna()
        by_value = rows.groupby("value")["label"].agg(["size", "nunique"])
        repeated = by_value[by_value["size"] > 1]
        if len(repeated) <= FEW_LEVELS:
            return False
        class_shares = rows["label"].value_counts(normalize=True).to_numpy()
        by_chance = np.power.outer(class_shares, repeated["size"].to_numpy()).sum(axis=0).mean()
        observed = (repeated["nunique"] == 1).mean()
        return bool(observed - by_chance > _NEARLY_ALL * (1 - by_chance) and by_chance < 0.7)

    @cached_property
    def _subjects(self) -> pd.Series | None:
        return self._table.text(self._subject) if self._subject else None

    @cached_property
    def _labels(self) -> pd.Series | None:
        return self._table.text(self._label) if self._label else None

    def _filled(self, name: str) -> pd.Series:
        return self._table.text(name).dropna()

    def _has_fractions(self, name: str) -> bool:
        """A glance that spares most measurements all further work."""
        first_cells = self._table.cells(name).iloc[:_CELLS_GLANCED_AT].tolist()
        return any(_FRACTION.fullmatch(str(cell)) for cell in first_cells)

    def _has_few_short_values(self, name: str) -> bool:
        """Another, for yes and no, and for ratings."""
        values = self._table.cells(name).unique()
        return len(values) <= FEW_LEVELS and all(len(str(value)) <= 3 for value in values)

    def _copies_subject(self, name: str) -> bool:
        if self._subject is None or self._subjects is None:
            return False
        first_cell = self._table.cells(name).iloc[0]
        first_subject = self._table.cells(self._subject).iloc[0]
        if str(first_cell).removesuffix(".0") != str(first_subject).removesuffix(".0"):
            return False
        return self._subjects.nunique() > 2 and self._table.text(name).equals(self._subjects)

    def _labels_rows(self, name: str) -> bool:
        filled = self._filled(name)
        if column_names.is_unnamed(name):
            # Tables that were joined before they were saved repeat their labels.
            return name == self._table.columns[0] or _counts_up(filled)
        if len(filled) < _SHORTEST_COUNT_FROM_ONE or not filled.is_unique:
            return False
        return name == self._table.columns[0] and _are_whole(filled) and _numbers(filled).min() < 50

    def _bears_out_name(self, name: str) -> bool:
        """A column "patient" can also say yes or no, and "study_id" one of three studies."""
        values = self._filled(name).drop_duplicates()
        if len(values) > FEW_LEVELS:
            return True
        is_numbered = values.str.contains(r"\d").all()
        return column_names.names_person(name) and len(values) > 2 and bool(is_numbered)

    def _why_by_cells(self, name: str) -> str | None:
        if self._has_fractions(name) or self._has_few_short_values(name):
            return None
        filled = self._filled(name)
        values = filled.drop_duplicates()
        has_many = len(values) > FEW_LEVELS
        if _are_whole(values):
            return self._why_by_numbers(name, filled) if has_many else None
        if values.str.fullmatch(f"(?:{_AMOUNT}|{_DATE}|{_PERIOD})").mean() >= 0.5:
            return None
        if has_many and self._is_personal(filled):
            return "it is text that differs from person to person"
        if self._subject or column_names.names_category(name):
            return None
        if len(values) > 2 and _are_serials(values):
            return _SERIAL_NUMBERS
        if self.follows_label(name):
            return FOLLOWS_LABEL
        return None

    def _why_by_numbers(self, name: str, filled: pd.Series) -> str | None:
        if column_names.names_measurement(name):
            return None
        if _counts_up(filled):
            return "it numbers the rows"
        if column_names.names_category(name):
            return None
        numbers = _numbers(filled.drop_duplicates())
        is_serial = numbers.min() >= _LARGE_NUMBER and _has_few_gaps(numbers)
        is_padded = filled.str.match(r"0\d{2,}").any() and self._is_personal(filled)
        if is_padded or (is_serial and (not self._subject or self._is_personal(filled))):
            return _SERIAL_NUMBERS
        if self._subjects is not None and _counts_up(self._once_for_each_person(filled)):
            return "it numbers the people"
        return None

    def _once_for_each_person(self, filled: pd.Series) -> pd.Series:
        if self._subjects is None:
            return filled
        pairs = pd.DataFrame({"value": filled, "subject": self._subjects[filled.index]})
        return pairs.drop_duplicates()["value"]

    def _is_personal(self, filled: pd.Series) -> bool:
        """Whether nearly every value is one person's alone."""
        is_shared = self._once_for_each_person(filled).duplicated(keep=False)
        return bool((~is_shared).mean() >= _NEARLY_ALL)

    def _rank_as_person(self, name: str) -> tuple[int, bool]:
        """A gap counts as a value of its own. Between equals, the plainer name wins."""
        text = self._table.text(name)
        return text.nunique() + int(text.isna().sum()), not column_names.names_person(name)


def _are_whole(text: pd.Series) -> bool:
    return bool(text.str.fullmatch(_WHOLE_NUMBER).all())


def _numbers(text: pd.Series) -> pd.Series:
    return text.str.replace(",", ".").map(float)


def _has_few_gaps(distinct: pd.Series) -> bool:
    return bool(len(distinct) >= _NEARLY_ALL * (distinct.max() - distinct.min() + 1))


def _counts_up(text: pd.Series) -> bool:
    """Whether these are the numbers of a count, each once, in any order."""
    if len(text) < _SHORTEST_COUNT_FROM_ONE or not text.is_unique or not _are_whole(text):
        return False
    numbers = _numbers(text)
    is_long_enough = numbers.min() in (0, 1) or len(numbers) >= _SHORTEST_COUNT
    return is_long_enough and _has_few_gaps(numbers)


def _are_serials(values: pd.Series) -> bool:
    """Whether all are digests, or numbers among the same letters. Codes of diagnoses are not."""
    if values.str.fullmatch(_DIGEST).all():
        return True
    letters = values.str.replace(r"\d+", " ", regex=True)
    if letters.nunique() > 1 or not values.str.fullmatch(_SERIAL).all():
        return False
    prefix = letters.iloc[0]
    if column_names.names_person(prefix):
        return True
    # A few short ones, such as S001 to S004, are more often sites than people.
    digits = 3 if len(values) > FEW_LEVELS else 5
    is_long = values.str.contains(rf"\d{{{digits}}}").any()
    return bool(is_long) and not column_names.names_category(prefix)
