"""A table whose columns are found by name and typed only when asked for."""

from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from xaudit.data.images.class_folders import list_images
from xaudit.data.spec import Source, as_text
from xaudit.data.tables.files import read_cells
from xaudit.errors import InputError, suggest

MAX_FILE_BYTES = 4 * 1024**3
MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", ".", "?"}
# These are real levels of a text column, but in a numeric one they stand for no number.
NO_NUMBER = {"none", "-", "--", "–", "—", "missing"}
_NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def fold(name: object) -> str:
    """What two spellings of a name have in common."""
    return " ".join(normalize("NFKC", str(name)).split()).casefold().rstrip(".")


class Table:
    """Cells from a CSV file or spreadsheet are text until typed; a DataFrame keeps its types."""

    def __init__(self, source: Source, folder: Path = Path()) -> None:
        self.source = source
        self.folder = folder
        self.path = None
        self.typed = True
        if source.images is not None:
            frame = list_images(source.images, folder)
        elif isinstance(source.table, pd.DataFrame):
            frame = source.table
        elif isinstance(source.table, str | Path):
            self.path = folder / source.table
            frame = self._read(self.path)
        else:
            raise InputError(f"`table` must be a path or a DataFrame, not {source.table!r}.")
        self.name = str(self.path or ("The image folder" if source.images else "The table"))
        self.frame = frame.rename(columns=str).reset_index(drop=True)
        if self.frame.empty:
            raise InputError(f"{self.name} has no rows.")
        self._spellings = Counter(self.frame.columns)

    def _read(self, path: Path) -> pd.DataFrame:
        if not path.is_file():
            raise InputError(f"There is no file {path}. A spec's paths start from its own folder.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of 4 GiB. Audit a sample of its subjects.")
        if path.suffix.lower() not in (".parquet", ".pq"):
            self.typed = False
            return read_cells(path, self.source.sheet)
        try:
            frame = pd.read_parquet(path)
        except pa.ArrowException as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from error
        return frame.reset_index(drop=not any(frame.index.names))

    @property
    def columns(self) -> list[str]:
        return list(self._spellings)

    def find(self, name: str) -> str:
        """The column's own spelling. Letter case and padding do not matter."""
        matches = [name] if name in self._spellings else []
        matches = matches or [column for column in self._spellings if fold(column) == fold(name)]
        if not matches:
            raise InputError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        if sum(self._spellings[column] for column in matches) > 1:
            raise InputError(f"{self.name} has more than one column '{name}'. Rename one of them.")
        return matches[0]

    def refuse(self, name: str, rows: pd.Series, problem: str) -> NoReturn:
        """Stop at the first of `rows`, a mask over this table's index."""
        row = rows.idxmax()
        cell = self.frame[self.find(name)].iloc[row]
        raise InputError(f"{self.name}, column '{name}', data row {row + 1}: '{cell}' {problem}")

    def text(self, name: str) -> pd.Series:
        """Stripped text, with missing cells as NaN."""
        column = self.frame[self.find(name)]
        if self.typed:
            codes, values = pd.factorize(column)
            spelled = pd.array([as_text(value) for value in values.tolist()], dtype="str")
            column = pd.Series(spelled.take(codes, allow_fill=True))
        missing = MISSING | {word.casefold() for word in self.source.missing}
        return column.mask(column.str.lower().isin(missing))

    def levels(self, name: str) -> pd.Series:
        """Text in which "Male" and "male ", or 1 and 1.0, share their commonest spelling."""
        text = self.text(name)
        counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        spellings = counts.index.to_series()
        if spellings.str.fullmatch(_NUMBER).all():
            plain = spellings.str.replace(",", ".").astype(float).map(as_text)
            return text.map(plain).astype("str")
        spellings = spellings.map(partial(normalize, "NFC"))
        return text.map(spellings.groupby(spellings.map(fold)).transform("first")).astype("str")

    def numbers(self, name: str, remedy: str = "") -> pd.Series:
        column = self.frame[self.find(name)]
        if not is_numeric_dtype(column):
            text = self._number_text(name)
            if (words := text.notna() & ~text.str.fullmatch(_NUMBER)).any():
                self.refuse(name, words, f"is not a number. Correct or empty the cell{remedy}.")
            self._check_decimal_mark(name, text)
            column = text.str.replace(",", ".").astype("double[pyarrow]").astype(float)
            if text.str.fullmatch(r"[+-]?\d{1,15}").all():
                column = column.astype(np.int64)
        elif self.source.missing:
            column = column.mask(self.text(name).isna())
        if (infinite := np.isinf(column.astype(float))).any():
            self.refuse(name, infinite, "is infinite. Correct or empty the cell.")
        return column

    def values(self, name: str) -> pd.Series:
        """Numbers, truth values or text categories, whichever the column holds."""
        column = self.frame[self.find(name)]
        if self.typed:
            return self.numbers(name) if is_numeric_dtype(column) else column
        text = self._number_text(name)
        filled = text.dropna()
        if text.str.lower().isin(["true", "false"]).all():
            return text.str.lower() == "true"
        # Measurements as people type them ("<5", "12 mg", "1 200") count as meant for numbers.
        numeric = filled.str.fullmatch(_NUMBER).sum() * 2 >= len(filled)
        if numeric or filled.str.fullmatch(r"[<>≤≥~−+-]? ?\d[\d.,' \xa0\u202f]* ?%?").all():
            remedy = ", list it under `missing`, or list the column under `categorical`"
            return self.numbers(name, remedy)
        return self.levels(name)

    def _number_text(self, name: str) -> pd.Series:
        text = self.text(name).str.replace("−", "-")
        return text.mask(text.str.lower().isin(NO_NUMBER))

    def _check_decimal_mark(self, name: str, text: pd.Series) -> None:
        commas, points = text.str.contains(",", regex=False), text.str.contains(".", regex=False)
        if not commas.any() and not points.any():
            return
        if self._decimal_mark is None:
            self.refuse(
                name,
                commas | points,
                "could have a decimal mark or a thousands separator. If it is a decimal mark, "
                "set `decimal`; otherwise save the file without thousands separators.",
            )
        if (other := points if self._decimal_mark == "," else commas).any():
            self.refuse(
                name,
                other,
                f"does not go with the decimal mark '{self._decimal_mark}' used elsewhere. "
                "Save the file with one decimal mark and no thousands separators.",
            )

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark in cells such as 0,5 and 12.25, which leave no doubt, unlike 1,046."""
        if self.source.decimal or self.typed:
            return self.source.decimal or "."
        cells = pd.concat([column for _, column in self.frame.items()])
        cells = cells[cells.str.fullmatch(_NUMBER)]
        certain = cells[~cells.str.fullmatch(_THOUSANDS)]
        commas, points = (certain.str.contains(mark, regex=False).sum() for mark in ",.")
        if commas or points:
            return "," if commas > points else "."
        return None if cells.str.contains(",", regex=False).any() else "."
