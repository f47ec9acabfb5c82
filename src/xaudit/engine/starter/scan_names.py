"""How a table's rows name their scans."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xaudit.data.images.file_names import is_image
from xaudit.data.tables.table import Table
from xaudit.errors import InputError

_ROWS_TRIED = 20
_MOST_FILES_TRIED = 5  # of those whose names hold the first cell


def image_column(table: Table) -> str | None:
    """The one column whose cells are paths of scans, counted from the table's folder."""
    assert table.path is not None
    folder = table.path.parent
    columns = [
        name
        for name, cells in _first_cells(table)
        if all("." in cell and _is_scan(folder / cell.replace("\\", "/")) for cell in cells)
    ]
    return columns[0] if len(columns) == 1 else None


def image_pattern(table: Table, scans: Path, spec_folder: Path) -> str:
    """The pattern, such as "scans/{ID}.png", by which a column names the scans in a folder."""
    files = [path for path in sorted(scans.rglob("*")) if is_image(path)]
    places = [path.relative_to(scans).as_posix() for path in files]
    found: Counter[str] = Counter()
    for name, cells in _first_cells(table):
        holding = sorted((place for place in places if cells[0] in place), key=len)
        # A cell may also name a folder, which then holds a DICOM series.
        for template in [cells[0], *holding[:_MOST_FILES_TRIED]]:
            paths = {scans / template.replace(cells[0], cell) for cell in cells}
            if len(paths) > len(cells) / 2 and all(map(_is_scan, paths)):
                found[template.replace(cells[0], f"{{{name}}}")] = len(paths)
    best = [pattern for pattern, count in found.items() if count == max(found.values())]
    if len(best) != 1:
        raise InputError(
            f"No single column of {table.name} names the scans in {scans}. Add a column with each "
            "row's file, counted from that folder."
        )
    return f"{relative(scans, spec_folder)}/{best[0]}"


def relative(path: Path, spec_folder: Path) -> str:
    """A path as a spec in that folder writes it."""
    return Path(os.path.relpath(path, spec_folder)).as_posix()


def _first_cells(table: Table) -> Iterator[tuple[str, list[str]]]:
    for name in table.columns:
        cells = table.text(name).dropna().head(_ROWS_TRIED).tolist()
        if cells:
            yield name, cells


def _is_scan(path: Path) -> bool:
    """An image's file, or a folder that holds several."""
    if os.path.isdir(path):  # which, unlike Path's own, takes any text as a name
        return any(map(is_image, path.iterdir()))
    return os.path.isfile(path) and is_image(path)
