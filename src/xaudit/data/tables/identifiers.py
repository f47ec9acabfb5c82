"""Columns that number the rows or name the people, and so say nothing clinical.

That a column is sorted, or that no value repeats, is never enough: a measurement can be both.
"""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from xaudit.data.tables import column_names
from xaudit.data.tables.levels import FEW_LEVELS
from xaudit.data.tables.table import Table
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

_SERIAL_NUMBERS = "its values are serial numbers"
_FOLLOWS_LABEL = "the rows of each of its values share a class, as one person's do"

_CELLS_GLANCED_AT = 200
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
_SMALL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,3})(\.0)?")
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
_SMALL_CLASS = 5
_NEARLY_ALL = 0.9


class Identifiers:
    """Tells which columns of a table are identifiers.

    Args:
        table: The table.
        subject: The column that says whose each row is, if there is one.
        label: The column of classes, if it is known.
        categorical: The columns that the spec calls categories.
    """

    def __init__(
        self,
        table: Table,
        subject: str | None = None,
        label: str | None = None,
        categorical: Iterable[str] = (),
    ) -> None:
        self._table = table
        self._subject = subject
        self._label = label
        self._categorical = set(map(table.find, categorical))
        self._glanced: dict[str, list[str]] = {}

    def why(self, name: str) -> str | None:
        """What shows that this column is an identifier, in words that quote none of its cells."""
        if self._is_vouched_for(name):
            return None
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

    def why_as_levels(self, name: str) -> str | None:
        """As `why`, for a group or cohort. Its values are written down, so less doubt is allowed."""
        if self._is_vouched_for(name):
            return None
        if not self._subject and self._has_few_common_codes(name):
            return self.why_by_name(name)  # they are numbered before they are written
        why = self.why(name)
        if why or self._subject or column_names.names_measurement(name):
            return why
        if self._has_few_long_numbers(name):
            return _SERIAL_NUMBERS
        return _FOLLOWS_LABEL if self._follows_label(name) else None

    def why_as_classes(self, name: str) -> str | None:
        """As `why`, for the label. Every class is written down, however few people it has."""
        people_by_class = self._once_for_each_person(self._filled(name)).value_counts()
        if len(people_by_class) <= 2:
            return None
        has_many = len(people_by_class) > FEW_LEVELS
        if self._subject and people_by_class.max() == 1:
            return "each of its values is one person's"
        if has_many and people_by_class.max() < _SMALL_CLASS:
            return f"none of its values is shared by {_SMALL_CLASS} people"
        if self._is_vouched_for(name):
            return None
        if has_many and not self._subject and self._has_few_long_numbers(name, digits=4):
            return _SERIAL_NUMBERS
        return self.why(name)

    def _is_vouched_for(self, name: str) -> bool:
        """Whether the spec calls it a category, and neither its name nor its counts deny that."""
        name = self._table.find(name)
        if name not in self._categorical or column_names.may_name_person(name):
            return False
        return not self._copies_subject(name) and self._is_shared_by_crowds(self._filled(name))

    def _has_few_common_codes(self, name: str) -> bool:
        """Such as three postcodes or trials, but not "sub-01" to "sub-08"."""
        filled = self._filled(name)
        values = filled.drop_duplicates()
        if len(values) > FEW_LEVELS or not self._is_shared_by_crowds(filled):
            return False
        letters = values.str.replace(r"\d+", " ", regex=True)
        return not any(map(column_names.may_begin_persons_id, letters))

    def _has_few_long_numbers(self, name: str, digits: int = 6) -> bool:
        """Measurements of so many digits would seldom repeat."""
        if column_names.names_category(name):
            return False
        filled = self._filled(name)
        values = filled.drop_duplicates()
        are_few = 2 < len(values) <= len(filled) / 2
        return are_few and bool(values.str.fullmatch(rf"\d{{{digits},}}").all())

    def _follows_label(self, name: str) -> bool:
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
        if by_chance > 0.7:
            return False  # one class is so common that agreement shows nothing
        observed = (repeated["nunique"] == 1).mean()
        kappa = (observed - by_chance) / (1 - by_chance)
        return bool(kappa > _NEARLY_ALL)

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
        return any(map(_FRACTION.fullmatch, self._first_cells(name)))

    def _has_shared_small_numbers(self, name: str) -> bool:
        """Another, for counts and ratings: two people have the same small number."""
        people = self._first_cells(self._subject) if self._subject else range(_CELLS_GLANCED_AT)
        first_holder: dict[str, object] = {}
        for cell, person in zip(self._first_cells(name), people, strict=False):
            if _SMALL_NUMBER.fullmatch(cell) and first_holder.setdefault(cell, person) != person:
                return True
        return False

    def _first_cells(self, name: str) -> list[str]:
        if name not in self._glanced:
            cells = self._table.cells(name).iloc[:_CELLS_GLANCED_AT]
            self._glanced[name] = [str(cell) for cell in cells.tolist()]
        return self._glanced[name]

    def _copies_subject(self, name: str) -> bool:
        if self._subject is None or self._subjects is None:
            return False
        first_cell = self._first_cells(name)[0]
        first_subject = self._first_cells(self._subject)[0]
        if first_cell.removesuffix(".0") != first_subject.removesuffix(".0"):
            return False
        return self._subjects.nunique() > 2 and self._table.text(name).equals(self._subjects)

    def _labels_rows(self, name: str) -> bool:
        filled = self._filled(name)
        if column_names.is_unnamed(name):
            # Tables that were joined before they were saved repeat their labels.
            return name == self._table.columns[0] or _counts_up(filled)
        if len(filled) < _SHORTEST_COUNT_FROM_ONE or not filled.is_unique:
            return False
        is_first = name == self._table.columns[0]
        return is_first and _are_whole(filled) and _numbers(filled).min() < len(filled)

    def _bears_out_name(self, name: str) -> bool:
        """A column "patient" can also say yes or no, and "study_id" one of three studies."""
        filled = self._filled(name)
        values = filled.drop_duplicates()
        if column_names.names_category(name) and not values.str.contains(r"\d{5}").any():
            return False  # a "hospital number" is a patient's in some places, and a site in others
        if column_names.names_person(name):
            is_numbered = len(values) > 2 and values.str.contains(r"\d").all()
            return len(values) > FEW_LEVELS or bool(is_numbered)
        if self._subject and self._is_shared_by_crowds(filled):
            return False
        return len(values) > FEW_LEVELS

    def _is_shared_by_crowds(self, filled: pd.Series) -> bool:
        """Whether most people share their value with many others, as they do their surgeon."""
        people = self._once_for_each_person(filled).value_counts()
        return bool(people[people >= SUBJECTS_PER_SUMMARY].sum() > people.sum() / 2)

    def _why_by_cells(self, name: str) -> str | None:
        if self._has_fractions(name) or self._has_shared_small_numbers(name):
            return None
        filled = self._filled(name)
        values = filled.drop_duplicates()
        has_many = len(values) > FEW_LEVELS
        if _are_whole(values):
            return self._why_by_numbers(name, filled) if len(values) > 2 else None
        if values.str.fullmatch(f"(?:{_AMOUNT}|{_DATE}|{_PERIOD})").mean() >= 0.5:
            return None
        if has_many and self._is_personal(filled):
            return "it is text that differs from person to person"
        if self._subject or column_names.names_category(name):
            return None
        if len(values) > 2 and _are_serials(values):
            return _SERIAL_NUMBERS
        if self._follows_label(name):
            return _FOLLOWS_LABEL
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
        if is_serial and (not self._subject or self._is_personal(filled)):
            return _SERIAL_NUMBERS
        is_padded = len(numbers) > FEW_LEVELS and filled.str.match(r"0\d{2,}").any()
        if is_padded and self._is_personal(filled):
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
    if column_names.may_begin_persons_id(prefix) and values.str.contains(r"\d\d").all():
        return True
    # A few short ones, such as S001 to S004, are more often sites than people.
    digits = 3 if len(values) > FEW_LEVELS else 5
    is_long = values.str.contains(rf"\d{{{digits}}}").any()
    return bool(is_long) and not column_names.names_category(prefix)
