"""A CSV or spreadsheet file becomes a frame of text cells under their header."""

import csv
import io
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from xaudit.data.spec import as_text
from xaudit.errors import InputError, listing, suggest

SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
_TOP_ROWS = 50


def read_cells(path: Path, sheet: str | None) -> pd.DataFrame:
    is_sheet = path.suffix.lower() in SPREADSHEETS
    cells = _read_sheet(path, sheet) if is_sheet else _read_delimited(path)
    cells = cells.apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if len(cells) < 2:
        raise InputError(f"{path} has no rows under a header.")
    header = _header_position(cells.head(_TOP_ROWS).to_numpy().tolist())
    names = [name or f"Unnamed: {at}" for at, name in enumerate(cells.iloc[header])]
    return cells.iloc[header + 1 :].set_axis(names, axis=1).reset_index(drop=True)


def _header_position(rows: list[list[str]]) -> int:
    """A title fills a cell or two; the header is the first row that fills most columns."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # pandas and R leave the name of the first column, the row labels, empty.
    filled = [n and n + (not row[0].strip()) for n, row in zip(filled, rows, strict=True)]
    return next((at for at, count in enumerate(filled) if count > 2 / 3 * max(filled)), 0)


def _read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
            sheets = {name: cells for name, cells in sheets.items() if cells.height}
            if sheet is None and len(sheets) != 1:
                raise InputError(
                    f"{path} has {len(sheets)} filled sheets: {listing(sheets)}. "
                    "Name one with `sheet`."
                )
            if sheet is not None and sheet not in sheets:
                raise InputError(f"{path} has no sheet '{sheet}'. {suggest(sheet, sheets)}")
            rows = sheets[sheet or next(iter(sheets))].to_python()
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from error
    return pd.DataFrame([[as_text(cell) for cell in row] for row in rows], dtype="str")


def _read_delimited(path: Path) -> pd.DataFrame:
    encodings = ["utf_8", "utf_16", "cp1252"]
    decoded = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if not (text := str(decoded or "")).strip() or "\0" in text:
        raise InputError(f"{path} is empty or is not text. Save it as CSV, xlsx or Parquet.")
    top = list(islice(io.StringIO(text[:1_000_000], newline=None), _TOP_ROWS))
    dialect = clevercsv.Detector().detect("".join(top), delimiters=[",", ";", "\t", "|"])
    delimiter = (dialect and dialect.delimiter) or ","
    ragged = []

    def skip_blank(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f" \t{delimiter}"):
            ragged.append(row)
        return "skip"

    try:
        rows = list(csv.reader(top, delimiter=delimiter))
        header = _header_position(rows)
        names = [str(at) for at in range(len(rows[header]))]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(skip_rows=header, column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_blank
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from error
    if ragged:
        raise InputError(
            f"{path} has a line with {ragged[0].actual_columns} cells under a header with "
            f"{len(names)}: '{ragged[0].text[:60]}'. Remove it, or give it a cell for each column "
            f"and quote cells that hold '{delimiter}'."
        )
    return table.to_pandas()
