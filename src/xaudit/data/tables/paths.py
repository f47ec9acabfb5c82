"""The files that a table's rows name, in a column or through a pattern such as "axial/{ID}.png"."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from xaudit.data.tables.table import Table

_FIELD = re.compile(r"\{([^{}]+)\}")


def fields_of(pattern: str) -> list[str]:
    """The columns that a pattern names in braces. Text without any is no pattern."""
    return _FIELD.findall(pattern)


def paths_or_arrays(table: Table, column_or_pattern: str) -> pd.Series:
    """For each row, the path that the column or pattern gives, or the array that the column holds."""
    if fields_of(column_or_pattern):
        paths = _fill_in(table, column_or_pattern)
    else:
        cells = table.cells(column_or_pattern)
        holds_paths = all(isinstance(cell, str | Path) for cell in cells.dropna())
        if not holds_paths:
            return cells
        paths = table.text(column_or_pattern)
    return paths.astype(object).map(partial(_locate, table), na_action="ignore")


def _fill_in(table: Table, pattern: str) -> pd.Series:
    # Splitting gives the text before the first field, then each field and the text after it.
    start, *rest = _FIELD.split(pattern)
    paths = pd.Series(start, index=table.frame.index, dtype="str")
    for column, text_after in zip(rest[::2], rest[1::2], strict=True):
        paths = paths + table.text(column) + text_after
    return paths


def _locate(table: Table, written: str) -> Path:
    """From the spec's folder or, if it is not there, from the table's."""
    written = written.replace("\\", "/")
    from_spec = table.folder / written
    if table.path is None or from_spec.exists():
        return from_spec
    from_table = table.path.parent / written
    return from_table if from_table.exists() else from_spec
