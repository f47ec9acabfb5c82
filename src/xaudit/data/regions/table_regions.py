"""The regions of a table's rows, from everything that its `regions` key lists."""

from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from xaudit.data.regions.formats import read_region
from xaudit.data.regions.masks import mask_in_cell
from xaudit.data.regions.matching import read_regions
from xaudit.data.regions.region import Region
from xaudit.data.tables.paths import fields_of, paths_or_arrays
from xaudit.data.tables.table import Table
from xaudit.errors import InputError


def regions_of_rows(table: Table, scans: pd.Series) -> tuple[list[Region], int]:
    """A region for each of the `scans`, which are indexed by row; and the number of strays."""
    regions: list[Region] = [()] * len(scans)
    all_strays = 0
    for entry in table.source.regions:
        if fields_of(entry) or entry in table.columns:
            further = _named_by_rows(table, entry, scans.index)
        else:
            further, strays = read_regions(
                table.folder / entry, _paths_of(scans), table.folder, table.source
            )
            all_strays += strays
        regions = [region + parts for region, parts in zip(regions, further, strict=True)]
    return regions, all_strays


def _named_by_rows(table: Table, column_or_pattern: str, rows: pd.Index) -> list[Region]:
    cells = paths_or_arrays(table, column_or_pattern)[rows]
    regions = [_region_in(cell) for cell in cells]
    if not any(regions):
        raise InputError(f"`regions` is '{column_or_pattern}', which gives no case a region file.")
    return regions


def _region_in(cell: Path | ArrayLike) -> Region:
    if not isinstance(cell, Path):
        return mask_in_cell(cell)
    if cell.exists():
        return read_region(cell)
    return ()  # a pattern names a file for every row, also for those with nothing to outline


def _paths_of(scans: pd.Series) -> list[Path]:
    paths = [scan.source for scan in scans]
    if not all(isinstance(path, Path) for path in paths):
        raise InputError("Images given as arrays need their regions as arrays too.")
    return paths
