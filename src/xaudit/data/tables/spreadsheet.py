"""A sheet of an Excel or OpenDocument file becomes cells of text and numbers."""

from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
)

from xaudit.data.tables.header import TOP_ROWS, header_position
from xaudit.data.tables.spellings import name_key
from xaudit.errors import InputError, listing, suggest


def read_sheet(file: BinaryIO, path: Path, sheet: str | None, label: str | None) -> pd.DataFrame:
    """Every cell of the named sheet, or else of the only one that is filled or has the label."""
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = [
                each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet
            ]
            sheets = {name: _load(book, name) for name in names}
            filled = [name for name, cells in sheets.items() if cells.height]
            if sheet is None and label:
                with_label = [name for name in filled if _has_column(sheets[name], label)]
                sheet = with_label[0] if len(with_label) == 1 else None
            rows = _rows(sheets[_choose_sheet(path, sheet, filled)])
    except CalamineError as error:
        raise InputError(
            f"{path} cannot be read as a spreadsheet: {error}. Some programs export text or a web "
            "page under such a name. Open it, and save it as xlsx or CSV."
        ) from error
    return pd.DataFrame([[_number_or_text(cell) for cell in row] for row in rows], dtype=object)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    with suppress(MergedCellsNotSupported):
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _has_column(sheet: CalamineSheet, name: str) -> bool:
    top_rows = [list(map(str, row)) for row in sheet.to_python(nrows=TOP_ROWS)]
    return name_key(name) in map(name_key, top_rows[header_position(top_rows)])


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down several rows, such as a patient's ID, stands in each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top][left]
    return rows


def _number_or_text(cell: object) -> float | str:
    """A number stays one, since as text 1.073 could be taken for a thousand and more."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    return str(cell).strip()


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
