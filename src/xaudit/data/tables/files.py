"""A table's file becomes a frame, by way of the reader for its format."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from xaudit.data.tables.delimited import read_delimited
from xaudit.data.tables.header import under_header
from xaudit.data.tables.spreadsheet import read_sheet
from xaudit.errors import InputError

MAX_FILE_BYTES = 4 * 1024**3
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


def keeps_types(path: Path) -> bool:
    """Whether `read_file` gives this file's columns with their types, and not as text."""
    return path.suffix.lower() in PARQUET


def read_file(path: Path, sheet: str | None) -> pd.DataFrame:
    """The rows of a Parquet file, a spreadsheet or, under any other suffix, delimited text."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. A spec's paths start from its own folder.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 4 GiB. Audit a sample of its subjects.")
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        return _read_parquet(path)
    if suffix in SPREADSHEETS:
        return under_header(read_sheet(path, sheet), path)
    return under_header(read_delimited(path), path)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    # An index with a name is a column, such as the subject's ID.
    has_named_index = any(frame.index.names)
    return frame.reset_index(drop=not has_named_index)
