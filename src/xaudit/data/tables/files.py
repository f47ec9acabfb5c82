"""A table's file becomes a frame, by way of the reader for its format."""

import gzip
import io
import zlib
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from xaudit.data.tables.contents import Contents
from xaudit.data.tables.delimited import read_delimited
from xaudit.data.tables.header import under_header
from xaudit.data.tables.spreadsheet import read_sheet
from xaudit.data.tables.statistical_files import READERS, read_statistical_file
from xaudit.errors import InputError

MAX_FILE_BYTES = 4 * 1024**3
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_GZIP = ".gz"
_CHUNK_BYTES = 1024**2


def read_file(
    path: Path, sheet: str | None = None, encoding: str | None = None, label: str | None = None
) -> Contents:
    """Parquet, a spreadsheet, SAS, SPSS or Stata or, under any other suffix, delimited text.

    Args:
        path: The file. A further `.gz` says that it is compressed.
        sheet: The sheet of a spreadsheet that has several.
        encoding: That of text which is not in UTF-8, UTF-16 or Windows-1252.
        label: A column that the table has, by which its sheet can be told from the others.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}. A spec's paths start from its own folder.")
    suffix = Path(path.name.lower().removesuffix(_GZIP)).suffix
    with _opened(path) as file:
        if suffix in PARQUET:
            return Contents(_read_parquet(file, path), typed=True)
        if suffix in READERS:
            return read_statistical_file(file, path, suffix, encoding)
        if suffix in SPREADSHEETS:
            return Contents(under_header(read_sheet(file, path, sheet, label), path), typed=False)
        cells, delimiter = read_delimited(file.read(), path, encoding)
        return Contents(under_header(cells, path), typed=False, delimiter=delimiter)


def _opened(path: Path) -> BinaryIO:
    try:
        if path.suffix.lower() == _GZIP:
            return _decompressed(path)
        _require_within_limit(path, path.stat().st_size)
        return path.open("rb")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Fetch it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _decompressed(path: Path) -> BinaryIO:
    with gzip.open(path) as file:
        # It is measured first, since a small file can unpack to more than memory holds.
        while file.read(_CHUNK_BYTES):
            _require_within_limit(path, file.tell())
        file.rewind()
        return io.BytesIO(file.read())


def _require_within_limit(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 4 GiB. Audit a sample of its subjects.")


def _read_parquet(file: BinaryIO, path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(file)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    # An index with a name is a column, such as the subject's ID.
    has_named_index = any(frame.index.names)
    return frame.reset_index(drop=not has_named_index)
