"""The header of a table, which may lie below a title."""

from pathlib import Path

import pandas as pd

from xaudit.errors import InputError
from xaudit.record.finding import as_text

TOP_ROWS = 50  # in which the header is looked for
_MOST_COLUMNS = 2 / 3


def under_header(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The cells under the header's names, without empty rows and columns."""
    is_filled = cells != ""
    cells = cells.loc[is_filled.any(axis=1), is_filled.any(axis=0)]
    if len(cells) < 2:
        raise InputError(f"{path} has no rows under a header.")
    top_rows = [list(map(as_text, row)) for row in cells.head(TOP_ROWS).to_numpy().tolist()]
    header = header_position(top_rows)
    names = [name or f"Unnamed: {position}" for position, name in enumerate(top_rows[header])]
    body = cells.iloc[header + 1 :]
    return body.set_axis(names, axis=1).reset_index(drop=True)


def header_position(rows: list[list[str]]) -> int:
    """A title fills a cell or two; the header is the first row that fills most columns."""
    widths = [_filled_cells(row) for row in rows]
    for position, width in enumerate(widths):
        if width > _MOST_COLUMNS * max(widths):
            return position
    return 0


def _filled_cells(row: list[str]) -> int:
    filled = [cell for cell in row if cell.strip()]
    if filled and not row[0].strip():
        # pandas and R leave the name of the first column, the row labels, empty.
        return len(filled) + 1
    return len(filled)
