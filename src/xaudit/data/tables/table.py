"""A table whose columns are found by name and typed only when asked for."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype, is_string_dtype

from xaudit.data.images.class_folders import list_images
from xaudit.data.spec import OtherCohort, Source
from xaudit.data.tables import numerals as written
from xaudit.data.tables.contents import Contents
from xaudit.data.tables.files import read_file
from xaudit.data.tables.missing import USUAL_WORDS, Codes, listed_for
from xaudit.data.tables.spellings import find_levels, name_key
from xaudit.data.tables.statistical_files import with_labels
from xaudit.data.tables.totals import word_of_total_row
from xaudit.errors import InputError, listing, suggest
from xaudit.record.finding import as_text

_OTHER_READINGS = ", list it under `missing`, or list the column under `categorical`"


class Table:
    """Cells from a CSV file or spreadsheet are text until typed; a DataFrame keeps its types.

    Args:
        source: The table or class folders, and how to read them.
        folder: Where the source's paths start.

    Attributes:
        respelled: For each column read so far, how many cells were taken as another spelling.
        at_limits: Likewise, how many cells such as >1700 were taken as their limit.
    """

    def __init__(self, source: Source, folder: Path = Path()) -> None:
        self.source = source
        self.folder = folder
        self.path: Path | None = None
        self.name = "The table"  # in messages
        if source.images is not None:
            contents = Contents(list_images(source.images, folder), typed=True)
            if source.images:
                self.name = "The image folder"
        elif isinstance(source.table, pd.DataFrame):
            contents = Contents(source.table, typed=True)
        elif isinstance(source.table, str | Path):
            self.path = folder / source.table
            self.name = str(self.path)
            contents = read_file(self.path, source.sheet, source.encoding, source.label)
        else:
            raise InputError(f"`table` must be a path or a DataFrame, not {source.table!r}.")
        self.typed = contents.typed
        self.frame = contents.frame.rename(columns=str).reset_index(drop=True)
        if self.frame.empty:
            raise InputError(f"{self.name} has no rows.")
        self.respelled: dict[str, int] = {}
        self.at_limits: dict[str, int] = {}
        self._column_counts = Counter(self.frame.columns)
        self._delimiter = contents.delimiter
        self.value_labels = contents.value_labels
        if source.value_labels:
            for name, labels in self.value_labels.items():
                self.frame[name] = with_labels(self.as_given(name), labels)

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
        if row == len(self.frame) - 1:
            self.require_no_total_row()
        cell = as_text(self.cells(name).iloc[row])
        raise InputError(f"{self.name}, column '{name}', data row {row + 1}: '{cell}' {problem}")

    def require_no_total_row(self) -> None:
        """Stop if the last row sums up the others."""
        if word := word_of_total_row(self.frame):
            raise InputError(
                f"{self.name} ends in a row '{word}', data row {len(self.frame)}, which sums up "
                "the others and is no case. Remove it."
            )

    def missing_codes(self, name: str) -> Codes:
        """What the spec calls missing in this column, and does not also call real."""
        name = self.find(name)
        everywhere, own = listed_for(name, self.source.missing)
        if self.source.subject and name_key(self.source.subject) == name_key(name):
            everywhere = [code for code in everywhere if not code.isdigit()]  # someone is number 99
        return Codes.of([*everywhere, *own]) - self.real_values(name)

    def real_values(self, name: str) -> Codes:
        """What the spec calls real in this column, although it looks missing."""
        everywhere, own = listed_for(self.find(name), self.source.not_missing)
        return Codes.of([*everywhere, *own])

    def as_given(self, name: str) -> pd.Series:
        """The column as it was read, with NaN for the spec's missing codes."""
        cells = self.cells(name)
        codes = self.missing_codes(name)
        if not codes.words or is_bool_dtype(cells):
            return cells
        if is_numeric_dtype(cells):
            return cells.mask(codes.among_numbers(cells))
        return cells.mask(codes.among_text(self._spelled(cells)))

    def text(self, name: str) -> pd.Series:
        """Stripped text, with missing cells as NaN."""
        text = self._spelled(self.as_given(name))
        usual_words = USUAL_WORDS - self.real_values(name).words
        return text.mask(text.str.lower().isin(usual_words))

    def levels(self, name: str) -> pd.Series:
        """Text in which "Male" and "male ", or 1 and 1.0, share one spelling."""
        text = self.text(name)
        counts = text.value_counts()
        levels = find_levels(counts.to_dict(), self.source.spellings)
        if levels.in_doubt:
            raise InputError(
                f"{self.name}, column '{name}': {listing(levels.in_doubt)} are spelled nearly "
                'alike. Set `spellings` to "merge" if such codes mean the same, or to "keep apart".'
            )
        if levels.merged:
            self.respelled[self.find(name)] = int(counts[levels.merged].sum())
        return text.map(levels.of_spelling).astype("str")

    def numbers(self, name: str, remedy: str = "") -> pd.Series:
        """Finite numbers, with missing cells as NaN. `remedy` ends the refusal of a word."""
        if is_numeric_dtype(self.cells(name)):
            return self._finite(name, self.as_given(name))
        if (plain := self._plain_numbers(name)) is not None:
            return plain
        return self._parse(name, written.as_numerals(self.text(name)), remedy)

    def values(self, name: str) -> pd.Series:
        """Numbers, truth values or text categories, whichever the column holds."""
        if is_numeric_dtype(self.cells(name)):
            return self.numbers(name)
        if self.typed and not self._hides_numbers(name):
            return self.as_given(name)
        if (plain := self._plain_numbers(name)) is not None:
            return plain
        text = self.text(name)
        if _are_truth_values(text):
            truths = text.str.lower() == "true"
            # With gaps, they are objects among NaN, as pandas reads them.
            return truths.astype(object).mask(text.isna()) if text.hasnans else truths

        numerals = written.as_numerals(text)
        bare, is_limit = written.without_limits(numerals)
        if is_limit.any():
            if not written.are_measurements(numerals[~is_limit]):
                return self.levels(name)  # such as "<70" and ">70"
            self.at_limits[self.find(name)] = int(is_limit.sum())
        if written.meant_as_numbers(bare):
            return self._parse(name, bare, _OTHER_READINGS)
        return self.levels(name)

    def holds_truth_values(self, name: str) -> bool:
        """Whether every filled cell says true or false."""
        return _are_truth_values(self.text(name))

    def _spelled(self, cells: pd.Series) -> pd.Series:
        if self._delimiter:
            return cells
        if is_integer_dtype(cells) or isinstance(cells.dtype, pd.StringDtype):
            return cells.astype("str").str.strip()
        # Each distinct value is spelled only once.
        try:
            codes, values = pd.factorize(cells)
        except TypeError as error:
            raise InputError(
                f"{self.name}, column '{cells.name}', holds lists or other nested values. "
                "Give each a column of its own, or list the column under `drop`."
            ) from error
        spellings = pd.array([as_text(value) for value in values.tolist()], dtype="str")
        return pd.Series(spellings.take(codes, allow_fill=True))

    def _plain_numbers(self, name: str) -> pd.Series | None:
        """Most columns of a CSV file hold nothing else, and are spared all other tests."""
        if not self._delimiter or self.source.decimal == ",":
            return None
        numbers = written.plain_numbers(self.cells(name))
        if numbers is None or (numbers.dtype == float and self._commonest_mark != "."):
            return None
        return self._without_codes(name, numbers)

    def _hides_numbers(self, name: str) -> bool:
        """Whether a DataFrame holds numbers as text or objects only because of cells such as >1700.

        Any other column reaches a model as it is: text that is all digits was made text on purpose.
        """
        cells = self.cells(name)
        if not is_string_dtype(cells.dtype) or isinstance(cells.dtype, pd.CategoricalDtype):
            return False
        is_plain = self._spelled(cells).str.fullmatch(r"[+-]?[0-9]*\.?[0-9]+") | cells.isna()
        if is_plain.all() and is_string_dtype(cells.dropna()):
            return False
        bare, is_limit = written.without_limits(written.as_numerals(self.text(name)))
        if not bare.dropna().str.fullmatch(written.ANY_NUMBER).all():
            return False
        has_missing_word = (self.as_given(name).isna() & ~is_plain).any()
        return bool(has_missing_word) or written.has_many_values(bare[~is_limit])

    def _parse(self, name: str, numerals: pd.Series, remedy: str) -> pd.Series:
        is_word = numerals.notna() & ~numerals.str.fullmatch(written.ANY_NUMBER)
        if is_word.any():
            self.refuse(name, is_word, f"is not a number. Correct or empty the cell{remedy}.")
        is_text = _is_text(self.cells(name))
        mark = self._decimal_mark(name, numerals[is_text])
        if mark == ",":
            numerals = numerals.where(is_text, numerals.str.replace(".", ","))
        return self._without_codes(name, written.parse_numbers(numerals, mark))

    def _without_codes(self, name: str, numbers: pd.Series) -> pd.Series:
        codes = self.missing_codes(name)
        if codes.numbers:
            numbers = numbers.mask(codes.among_numbers(numbers))
        return self._finite(name, numbers)

    def _finite(self, name: str, numbers: pd.Series) -> pd.Series:
        is_infinite = np.isinf(numbers.to_numpy(float, na_value=np.nan))
        if is_infinite.any():
            self.refuse(name, pd.Series(is_infinite), "is infinite. Correct or empty the cell.")
        return numbers

    def _decimal_mark(self, name: str, numerals: pd.Series) -> str:
        """That of a column's cells of text. It must not differ from the rest of the table's."""
        has_mark = numerals.str.contains("[.,]")
        if not has_mark.any():
            return "."
        stated = self.source.decimal
        if not stated and written.maybe_thousands(numerals[has_mark]).all():
            # Neither files with semicolons nor a spreadsheet's cells of text favour the point.
            points_are_usual = self.typed or self._delimiter not in (None, ";")
            likely = written.likely_decimal_mark(
                numerals, self._commonest_mark, points_are_usual=points_are_usual
            )
            if likely is None:
                self.refuse(
                    name,
                    has_mark,
                    "could have a decimal mark or a thousands separator. "
                    'Name the decimal mark: set `decimal` to "." or ",".',
                )
            return likely
        mark = stated or self._commonest_mark or written.find_decimal_mark(numerals) or "."
        contradicts = written.contradicting(numerals, mark)
        if contradicts.any():
            self.refuse(
                name,
                contradicts,
                f"does not go with the decimal mark '{mark}' used elsewhere. "
                "Save the file with one decimal mark.",
            )
        return mark

    @cached_property
    def _commonest_mark(self) -> str | None:
        """The decimal mark of a file's text, where any of its cells leaves no doubt."""
        if self.typed:
            return None
        cells = pd.concat([column for _, column in self.frame.items()])
        return written.find_decimal_mark(cells[_is_text(cells)].astype("str"))


def _are_truth_values(text: pd.Series) -> bool:
    filled = text.dropna()
    return len(filled) > 0 and bool(filled.str.lower().isin(["true", "false"]).all())


def _is_text(cells: pd.Series) -> pd.Series:
    """A spreadsheet's column can mix numbers with text, and only text has a decimal mark."""
    if cells.dtype != object:
        return cells.notna()
    return cells.map(lambda cell: isinstance(cell, str))
