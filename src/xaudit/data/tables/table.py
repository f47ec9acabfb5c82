"""A table whose columns are found by name and typed only when asked for."""

from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.images.class_folders import list_images
from xaudit.data.spec import OtherCohort, Source
from xaudit.data.tables.files import keeps_types, read_file
from xaudit.data.tables.numerals import (
    NUMBER,
    as_numerals,
    find_decimal_mark,
    meant_as_numbers,
    parse_numbers,
)
from xaudit.errors import InputError, suggest
from xaudit.record.finding import as_text

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", ".", "?"}


def name_key(name: object) -> str:
    """What two spellings of a name have in common: not case, padding or a closing full stop."""
    words = normalize("NFKC", str(name)).split()
    return " ".join(words).casefold().rstrip(".")


class Table:
    """Cells from a CSV file or spreadsheet are text until typed; a DataFrame keeps its types.

    Args:
        source: The table or class folders, and how to read them.
        folder: Where the source's paths start.
    """

    def __init__(self, source: Source, folder: Path = Path()) -> None:
        self.source = source
        self.folder = folder
        self.path: Path | None = None
        self.name = "The table"  # in messages
        self.typed = True
        if source.images is not None:
            frame = list_images(source.images, folder)
            if source.images:
                self.name = "The image folder"
        elif isinstance(source.table, pd.DataFrame):
            frame = source.table
        elif isinstance(source.table, str | Path):
            self.path = folder / source.table
            self.name = str(self.path)
            self.typed = keeps_types(self.path)
            frame = read_file(self.path, source.sheet)
        else:
            raise InputError(f"`table` must be a path or a DataFrame, not {source.table!r}.")
        self.frame = frame.rename(columns=str).reset_index(drop=True)
        if self.frame.empty:
            raise InputError(f"{self.name} has no rows.")
        self._column_counts = Counter(self.frame.columns)

    @property
    def columns(self) -> list[str]:
        """The names in the header, each once."""
        return list(self._column_counts)

    def find(self, name: str) -> str:
        """The column's own spelling. Letter case and padding do not matter."""
        if name in self._column_counts:
            matches = [name]
        else:
            matches = [column for column in self.columns if name_key(column) == name_key(name)]
        if not matches:
            raise InputError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        if sum(self._column_counts[column] for column in matches) > 1:
            raise InputError(f"{self.name} has more than one column '{name}'. Rename one of them.")
        return matches[0]

    def name_for(self, main_name: str) -> str:
        """What this table calls a column of the main table."""
        if not isinstance(self.source, OtherCohort):
            return main_name
        names = {name_key(in_main): here for in_main, here in self.source.columns.items()}
        return names.get(name_key(main_name), main_name)

    def cells(self, name: str) -> pd.Series:
        """The column as it was read."""
        return self.frame[self.find(name)]

    def refuse(self, name: str, rows: pd.Series, problem: str) -> NoReturn:
        """Stop at the first of `rows`, a mask over this table's index."""
        row = rows.idxmax()
        cell = self.cells(name).iloc[row]
        raise InputError(f"{self.name}, column '{name}', data row {row + 1}: '{cell}' {problem}")

    def text(self, name: str) -> pd.Series:
        """Stripped text, with missing cells as NaN."""
        text = self.cells(name)
        if self.typed:
            # Each distinct value is spelled only once.
            codes, values = pd.factorize(text)
            spellings = pd.array([as_text(value) for value in values.tolist()], dtype="str")
            text = pd.Series(spellings.take(codes, allow_fill=True))
        missing = MISSING | {word.casefold() for word in self.source.missing}
        return text.mask(text.str.lower().isin(missing))

    def levels(self, name: str) -> pd.Series:
        """Text in which "Male" and "male ", or 1 and 1.0, share their commonest spelling."""
        text = self.text(name)
        # Sorted by spelling first, so that a tie does not depend on the order of the rows.
        counts = text.value_counts().sort_index()
        commonest_first = counts.sort_values(ascending=False, kind="stable").index.to_series()
        if commonest_first.str.fullmatch(NUMBER).all():
            numbers = commonest_first.str.replace(",", ".").astype(float)
            level_of = numbers.map(as_text)
        else:
            composed = commonest_first.map(partial(normalize, "NFC"))
            level_of = composed.groupby(composed.map(name_key)).transform("first")
        return text.map(level_of).astype("str")

    def numbers(self, name: str, remedy: str = "") -> pd.Series:
        """Finite numbers, with missing cells as NaN. `remedy` ends the refusal of a word."""
        numbers = self.cells(name)
        if not is_numeric_dtype(numbers):
            numerals = as_numerals(self.text(name))
            is_word = numerals.notna() & ~numerals.str.fullmatch(NUMBER)
            if is_word.any():
                self.refuse(name, is_word, f"is not a number. Correct or empty the cell{remedy}.")
            self._check_decimal_mark(name, numerals)
            numbers = parse_numbers(numerals)
        elif self.source.missing:
            numbers = numbers.mask(self.text(name).isna())
        is_infinite = np.isinf(numbers.astype(float))
        if is_infinite.any():
            self.refuse(name, is_infinite, "is infinite. Correct or empty the cell.")
        return numbers

    def values(self, name: str) -> pd.Series:
        """Numbers, truth values or text categories, whichever the column holds."""
        if self.typed:
            cells = self.cells(name)
            return self.numbers(name) if is_numeric_dtype(cells) else cells
        numerals = as_numerals(self.text(name))
        lower_case = numerals.str.lower()
        if lower_case.isin(["true", "false"]).all():
            return lower_case == "true"
        if meant_as_numbers(numerals):
            remedy = ", list it under `missing`, or list the column under `categorical`"
            return self.numbers(name, remedy)
        return self.levels(name)

    def _check_decimal_mark(self, name: str, numerals: pd.Series) -> None:
        has_comma = numerals.str.contains(",", regex=False)
        has_point = numerals.str.contains(".", regex=False)
        has_mark = has_comma | has_point
        if not has_mark.any():
            return
        if self._decimal_mark is None:
            self.refuse(
                name,
                has_mark,
                "could have a decimal mark or a thousands separator. If it is a decimal mark, "
                "set `decimal`; otherwise save the file without thousands separators.",
            )
        has_other_mark = has_point if self._decimal_mark == "," else has_comma
        if has_other_mark.any():
            self.refuse(
                name,
                has_other_mark,
                f"does not go with the decimal mark '{self._decimal_mark}' used elsewhere. "
                "Save the file with one decimal mark and no thousands separators.",
            )

    @cached_property
    def _decimal_mark(self) -> str | None:
        """One mark for the whole table, or None where its cells leave doubt."""
        if self.source.decimal:
            return self.source.decimal
        if self.typed:
            return "."
        return find_decimal_mark(self.frame)
