"""A CSV file, or text with another delimiter, becomes cells of text."""

import csv
import io
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from xaudit.data.tables.header import TOP_ROWS, header_position
from xaudit.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|"]
_TOP_CHARACTERS = 1_000_000  # in which the delimiter and the header are looked for
_QUOTED_CHARACTERS = 60  # of a faulty line


def read_delimited(path: Path) -> pd.DataFrame:
    """Every cell from the header down. A line with too few or too many cells is refused."""
    text = _decode(path)
    top = io.StringIO(text[:_TOP_CHARACTERS], newline=None)
    top_lines = list(islice(top, TOP_ROWS))
    delimiter = _find_delimiter(top_lines)
    try:
        top_rows = list(csv.reader(top_lines, delimiter=delimiter))
        header = header_position(top_rows)
        width = len(top_rows[header])
        cells, ragged = _parse(text, delimiter, skip_rows=header, width=width)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from error
    if ragged:
        line = ragged[0]
        raise InputError(
            f"{path} has a line with {line.actual_columns} cells under a header with {width}: "
            f"'{line.text[:_QUOTED_CHARACTERS]}'. Remove it, or give it a cell for each column "
            f"and quote cells that hold '{delimiter}'."
        )
    return cells


def _decode(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1.0).best()
    text = "" if match is None else str(match)
    if not text.strip() or "\0" in text:
        raise InputError(f"{path} is empty or is not text. Save it as CSV, xlsx or Parquet.")
    return text


def _find_delimiter(lines: list[str]) -> str:
    dialect = clevercsv.Detector().detect("".join(lines), delimiters=_DELIMITERS)
    if dialect is None or not dialect.delimiter:
        return ","  # a single column has none
    return dialect.delimiter


def _parse(
    text: str, delimiter: str, *, skip_rows: int, width: int
) -> tuple[pd.DataFrame, list[pyarrow.csv.InvalidRow]]:
    """The lines that have `width` cells, and those others that are not blank."""
    ragged = []

    def set_aside(line: pyarrow.csv.InvalidRow) -> str:
        is_blank = not line.text.strip(f" \t{delimiter}")
        if not is_blank:
            ragged.append(line)
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(skip_rows=skip_rows, column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table.to_pandas(), ragged
