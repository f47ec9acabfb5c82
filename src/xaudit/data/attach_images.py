"""A table's rows get their scans and regions. Every image is read once, so a bad one stops early."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from xaudit import cache
from xaudit.data.images.near_duplicates import thumbnail
from xaudit.data.images.scan import Reading, Scan, column_of
from xaudit.data.regions import files as annotations
from xaudit.data.regions.region import Outline, Painted, Region, digest_of
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.folder import sha256

MAX_SCANS = 300_000
FIELD = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True, eq=False)
class _Survey:
    scans: list[Scan]
    thumbnails: list[np.ndarray]
    peak: int  # of a 16-bit picture


def read_scans(table: Table, image: str, rows: pd.Index, cached: bool) -> tuple[pd.DataFrame, int]:
    """`scan`, `region` and `thumbnail` for the given rows, repeated for each slice of a volume.

    Also the number of regions that name none of their images.
    """
    source = table.source
    if len(rows) * (source.slices or 1) > MAX_SCANS:
        raise InputError(f"{table.name} has over {MAX_SCANS:,} scans. Audit a sample of subjects.")
    cells = _cells(table, image)
    if (absent := cells.isna() & cells.index.isin(rows)).any():
        raise InputError(
            f"{table.name}, data row {absent.idxmax() + 1}, names no image. Fill it in, or remove the row."
        )
    scans = pd.Series(column_of(map(Scan.of, cells[rows])), rows)
    lost = [row for row, s in scans.items() if isinstance(s.source, Path) and not s.source.exists()]
    if lost and (source.missing_images == "refuse" or len(lost) == len(scans)):
        raise InputError(
            f"{table.name}, data row {lost[0] + 1}: there is no image {scans[lost[0]].source} "
            f'({len(lost):,} in all). Correct `image`, or set `missing_images = "leave out"`.'
        )
    scans = scans.drop(lost)
    regions, strays = _regions(table, scans)
    reading = Reading(source.rotate, source.flip, source.intensity, source.axes)
    survey = partial(_survey_all, scans, regions, reading, source.slices)
    if cached and (files := _contents(scans)):
        found = cache.remembered(survey, files, digest_of(regions), reading, source.slices)
    else:
        found = survey()
    counts = [len(each.scans) for each in found]
    columns = {
        "scan": column_of(scan for each in found for scan in each.scans),
        "thumbnail": column_of(small for each in found for small in each.thumbnails),
        "region": column_of(regions).repeat(counts),
    }
    return pd.DataFrame(columns, scans.index.repeat(counts)), strays


def _contents(scans: pd.Series) -> list[tuple[str, str]] | None:
    """Each file's path and digest. Hashing is far quicker than decoding, and trusts no date."""
    if not all(isinstance(scan.source, Path) and scan.slice is None for scan in scans):
        return None
    return [(str(file), sha256(file)) for scan in scans for file in files_of(scan.source)]


def files_of(path: Path) -> list[Path]:
    """A DICOM series is a folder."""
    return sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]


def _survey_all(
    scans: pd.Series, regions: list[Region], reading: Reading, slices: int | None
) -> list[_Survey]:
    def survey(reading: Reading) -> list[_Survey]:
        work = (
            delayed(_survey)(replace(scan, reading=reading, digest=None), region, slices)
            for scan, region in zip(scans, regions, strict=True)
        )
        return Parallel(-1, prefer="threads", batch_size=32)(work)

    found = survey(reading)
    if 0 < (peak := max(each.peak for each in found)) < 2**15:
        # Scanners store 10 or 12 bits in 16, which the format's own range would show as black.
        return survey(replace(reading, white=2 ** max(peak.bit_length(), 8) - 1))
    return found


def _survey(scan: Scan, region: Region, slices: int | None) -> _Survey:
    raw = scan.raw()
    if not np.isfinite(raw).all():
        raise InputError(
            f"{scan.source if isinstance(scan.source, Path) else 'An image'} holds NaN or infinity."
        )
    for part in region:
        part.placed(raw.shape[1:]) if isinstance(part, Outline) else part.mask(scan, raw.shape[1:])
    parts = [scan]
    if slices and raw.ndim == 4:
        heights = np.unique(np.arange(1, slices + 1) * raw.shape[1] // (slices + 1))
        parts = [replace(scan, slice=int(height)) for height in heights]
    pixels = [part.read(raw) for part in parts]
    return _Survey(
        list(map(Scan.identified, parts, pixels)),
        list(map(thumbnail, pixels)),
        int(raw.max()) if raw.dtype == np.uint16 else 0,
    )


def _cells(table: Table, given: str) -> pd.Series:
    """The paths that a column or a pattern gives, or the arrays that a column holds."""
    if FIELD.search(given):
        paths = pd.Series("", table.frame.index, dtype="str")
        for at, piece in enumerate(FIELD.split(given)):
            paths += table.text(piece) if at % 2 else piece
    else:
        column = table.frame[table.find(given)]
        if not all(isinstance(cell, str | Path) for cell in column.dropna()):
            return column
        paths = table.text(given)

    def locate(cell: str) -> Path:
        """From the spec's folder or, if it is not there, from the table's."""
        path = table.folder / cell.replace("\\", "/")
        beside = table.path and table.path.parent / cell.replace("\\", "/")
        return beside if beside and not path.exists() and beside.exists() else path

    return paths.astype(object).map(locate, na_action="ignore")


def _regions(table: Table, scans: pd.Series) -> tuple[list[Region], int]:
    source, strays = table.source, 0
    regions: list[Region] = [()] * len(scans)
    for given in source.regions:
        if FIELD.search(given) or given in table.columns:
            found = [_own_region(cell) for cell in _cells(table, given)[scans.index]]
            if not any(found):
                raise InputError(f"`regions` is '{given}', which gives no case a region file.")
        elif all(isinstance(scan.source, Path) for scan in scans):
            found, unmatched = annotations.read_regions(
                table.folder / given, [s.source for s in scans], table.folder
            )
            strays += unmatched
        else:
            raise InputError("Images given as arrays need their regions as arrays too.")
        regions = [before + more for before, more in zip(regions, found, strict=True)]
    return regions, strays


def _own_region(cell: Any) -> Region:
    if isinstance(cell, Path):
        return annotations.one_file(cell) if cell.exists() else ()
    return (Painted(np.asarray(cell).squeeze()),) if np.ndim(cell) else ()


def read_atlas(
    path: Path, structures: Mapping[str, list[int]], scans: np.ndarray
) -> dict[str, Region]:
    found: dict[str, Region] = {
        name: (Painted(path, tuple(labels)),) for name, labels in structures.items()
    }
    for name, (part,) in found.items():
        if not part.mask(scans[0], scans[0].raw().shape[1:]).any():
            raise InputError(
                f"{path} has no voxel with the labels of '{name}'. Check `structures`."
            )
    return found
