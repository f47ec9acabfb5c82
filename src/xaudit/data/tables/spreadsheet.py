"""A sheet of an Excel or OpenDocument file becomes cells of text."""

from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from xaudit.errors import InputError, listing, suggest
from xaudit.record.finding import as_text


def read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """Every cell of the named sheet, or else of the only one that is filled."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
            filled = [name for name, cells in sheets.items() if cells.height]
            rows = sheets[_choose_sheet(path, sheet, filled)].to_python()
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from error
    return pd.DataFrame([[as_text(cell) for cell in row] for row in rows], dtype="str")


def _choose_sheet(path: Path, sheet: str | None, filled: list[str]) -> str:
    if sheet is None:
        if len(filled) != 1:
            raise InputError(
                f"{path} has {len(filled)} filled sheets: {listing(filled)}. Name one with `sheet`."
            )
        return filled[0]
    if sheet not in filled:
        raise InputError(f"{path} has no sheet '{sheet}'. {suggest(sheet, filled)}")
    return sheet
