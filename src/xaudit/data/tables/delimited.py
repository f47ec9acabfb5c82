"""A CSV file, or text with another delimiter, becomes cells of text."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from xaudit.data.tables.header import TOP_ROWS, header_position
from xaudit.errors import InputError

_ENCODINGS = ["utf-8", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|"]
_TOP_CHARACTERS = 1_000_000  # in which the delimiter and the header are looked for
_QUOTED_CHARACTERS = 60  # of a faulty line
_UNMISTAKABLE_WIDTH = 5  # two lines of a note hardly hold the delimiters of so wide a row


class _Row(NamedTuple):
    line: int  # on which it starts, from 1
    cells: list[str]


def read_delimited(content: bytes, path: Path, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """Every cell from the header down, stripped, and the delimiter."""
    text = decode(content, path, encoding)
    top = io.StringIO(text[:_TOP_CHARACTERS], newline=None)
    top_lines = list(islice(top, TOP_ROWS))
    try:
        delimiter = _find_delimiter(top_lines)
        cells = _parse_regular(text, delimiter, _split(top_lines, delimiter))
        if cells is None:
            cells = _parse_by_line(text, delimiter, path)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from error
    return cells.apply(lambda column: column.str.strip()), delimiter


def decode(content: bytes, path: Path, encoding: str | None) -> str:
    """The text of a file: in the named encoding, or else UTF-8, UTF-16 or Windows-1252."""
    if not content:
        text = ""
    elif encoding:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{path} cannot be read as {encoding}: {error}") from error
    else:
        # It follows a byte-order mark, or else takes the first encoding in which the bytes are valid.
        decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
        marked = decoded.detector.sniffed_encoding
        expected = [marked] if marked else _ENCODINGS
        if decoded.original_encoding not in expected or decoded.contains_replacement_characters:
            raise InputError(
                f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its `encoding`."
            )
        text = decoded.unicode_markup or ""
    if not text.strip():
        raise InputError(f"{path} is empty.")
    if "\0" in text:
        raise InputError(
            f"{path} holds NUL characters, so it is not plain text. Save it as CSV, xlsx or "
            "Parquet, or name its `encoding`."
        )
    return text


def _find_delimiter(lines: list[str]) -> str:
    if _is_separated_by_spaces(lines):
        return " "
    dialect = clevercsv.Detector().detect("".join(lines), delimiters=_DELIMITERS)
    if dialect is None or not dialect.delimiter:
        return ","  # a single column has none
    return dialect.delimiter


def _is_separated_by_spaces(lines: list[str]) -> bool:
    """As R's write.table and NumPy's savetxt write."""
    if any(delimiter in lines[0] for delimiter in _DELIMITERS):
        return False
    header, *body = _split([line.strip() for line in lines], " ")
    widths = {len(row) for row in body if row}
    return len(header) > 1 and widths in ({len(header)}, {len(header) + 1})


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """A row for each line."""
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def _parse_regular(text: str, delimiter: str, top_rows: list[list[str]]) -> pd.DataFrame | None:
    """Arrow is far faster, but only takes a file with one whole row on each line. Otherwise None."""
    if delimiter == " " or f'{delimiter} "' in text:
        return None
    header = header_position(top_rows)
    if any(len(row) == len(top_rows[header]) - 1 for row in top_rows[:header]):
        return None  # that may be the header, above rows with names
    names = [str(position) for position in range(len(top_rows[header]))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(skip_rows=header, column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    cells = table.to_pandas()
    if '"' in text and any(cells[name].str.contains("[\r\n]").any() for name in names):
        return None
    return cells


def _parse_by_line(text: str, delimiter: str, path: Path) -> pd.DataFrame:
    """A line with too few or too many cells is refused, unless every row ends in a delimiter."""
    lines = io.StringIO(text, newline=None).readlines()
    if delimiter == " ":
        lines = [line.strip() + "\n" for line in lines]
    rows = [row for row in _rows(lines, delimiter, path) if any(map(str.strip, row.cells))]
    if not rows:
        raise InputError(f"{path} is empty.")
    if _has_row_names(rows, lines, delimiter):
        rows[0].cells.insert(0, "")
    header = header_position([row.cells for row in rows[:TOP_ROWS]])
    rows = rows[header:]
    width = min(len(rows[0].cells), max(_width_to_last_value(row.cells) for row in rows))
    # One row that is longer than the rest has slipped, even if its last cell is empty.
    usual_length = mode(len(row.cells) for row in rows[1:] or rows)
    longest = max(usual_length, len(rows[0].cells))
    for line, cells in rows:
        if not _width_to_last_value(cells) <= width <= len(cells) <= longest:
            raise InputError(
                f"{path}, line {line}, has {len(cells)} cells under a header with {width}: "
                f"'{_start_of(lines[line - 1])}'. Remove it, or give it a cell for each column "
                f"and quote cells that hold '{delimiter}'."
            )
    return pd.DataFrame([row.cells[:width] for row in rows], dtype="str")


def _width_to_last_value(cells: list[str]) -> int:
    width = len(cells)
    while not cells[width - 1].strip():
        width -= 1
    return width


def _rows(lines: list[str], delimiter: str, path: Path) -> Iterator[_Row]:
    """A quote that is left open is refused, since it would swallow the rows below it."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            own_lines = lines[start : reader.line_num]
            if len(own_lines) > 1 and _swallows_rows(own_lines, len(cells), delimiter):
                break
            yield _Row(start + 1, cells)
            start = reader.line_num
        else:
            return
    except csv.Error:
        pass  # the open quote has run past the longest cell that the module allows
    raise InputError(
        f"{path}, line {start + 1}, opens a quote that is not closed in its cell: "
        f"'{_start_of(lines[start])}'. Close the quote, or remove it."
    )


def _swallows_rows(lines: list[str], width: int, delimiter: str) -> bool:
    """Whether a row of several lines comes of a stray quote, and not of a note with line breaks."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # A second stray quote can close the first. Each line is then a whole row by itself.
    each_is_a_row = all(line.count(delimiter) == width - 1 for line in lines)
    return each_is_a_row and (len(lines) > 2 or width >= _UNMISTAKABLE_WIDTH)


def _has_row_names(rows: list[_Row], lines: list[str], delimiter: str) -> bool:
    """R starts each row with a quoted name or a number, for which the header has no cell."""
    header, *body = rows
    if {len(row.cells) for row in body} != {len(header.cells) + 1}:
        return False
    if not any(row.cells[-1] for row in body):
        return False  # the rows end in a delimiter
    names = [row.cells[0] for row in body]
    are_quoted = all(lines[row.line - 1].startswith('"') for row in body)
    # Between commas, a cell too many is more likely half of a number with a decimal comma.
    are_numbers = delimiter != "," and all(map(str.isdigit, names))
    return len(set(names)) == len(names) and (are_quoted or are_numbers)


def _start_of(line: str) -> str:
    return line.strip()[:_QUOTED_CHARACTERS]
