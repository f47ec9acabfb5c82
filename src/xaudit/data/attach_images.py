"""The rows of a spec's tables get their scans and regions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from xaudit import cache
from xaudit.data.arrays import column_of
from xaudit.data.images.file_names import files_of
from xaudit.data.images.scan import Reading, Scan
from xaudit.data.regions.region import Region, digest_of, placement_of
from xaudit.data.regions.table_regions import regions_of_rows
from xaudit.data.spec import Source
from xaudit.data.survey import Survey, survey_all
from xaudit.data.tables.paths import paths_or_arrays
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.folder import sha256

MAX_SCANS = 300_000


@dataclass(frozen=True, eq=False)
class Images:
    # `scan`, `thumbnail` and `region`, indexed by the row's position when the tables are joined.
    # A row is repeated for each slice of its volume.
    by_row: pd.DataFrame
    imageless: dict[str, int]  # labelled rows without an image, by table
    stray_regions: dict[str, int]  # regions that name none of the images, by table


def attach_images(
    default_image: str,
    tables: Mapping[str, Table],
    cases: Mapping[str, pd.DataFrame],
    *,
    atlas: Region = (),
    cached: bool,
) -> Images:
    """The images of the labelled cases.

    Args:
        default_image: The column or pattern for tables with no `image` key.
        tables: The tables, by the name of their cohort.
        cases: What each of their rows is.
        atlas: One that has to fit every image.
        cached: Whether to reuse what an earlier run learned from the same files.
    """
    frames = []
    imageless = {}
    stray_regions = {}
    first_row = 0
    for name, table in tables.items():
        labelled_rows = cases[name]["label"].dropna().index
        scans = _find_scans(table, table.source.image or default_image, labelled_rows)
        imageless[name] = len(labelled_rows) - len(scans)
        regions, stray_regions[name] = regions_of_rows(table, scans)
        to_check = [region + atlas for region in regions]
        surveys = _surveys(table.source, list(scans), to_check, cached=cached)
        frames.append(_by_slice(scans.index + first_row, surveys, regions))
        first_row += len(table.frame)
    return Images(pd.concat(frames), imageless, stray_regions)


def _find_scans(table: Table, image: str, rows: pd.Index) -> pd.Series:
    """An unread Scan for each of the rows, less those that the spec lets go without a file."""
    scans_per_row = table.source.slices or 1
    if len(rows) * scans_per_row > MAX_SCANS:
        raise InputError(f"{table.name} has over {MAX_SCANS:,} scans. Audit a sample of subjects.")
    cells = paths_or_arrays(table, image)[rows]
    if cells.isna().any():
        raise InputError(
            f"{table.name}, data row {cells.isna().idxmax() + 1}, names no image. "
            "Fill it in, or remove the row."
        )
    scans = pd.Series(column_of(map(Scan.of, cells)), index=rows)
    lost = [row for row, scan in scans.items() if _is_lost(scan)]
    may_leave_out = table.source.missing_images == "leave out" and len(lost) < len(scans)
    if lost and not may_leave_out:
        raise InputError(
            f"{table.name}, data row {lost[0] + 1}: there is no image {scans[lost[0]].source} "
            f'({len(lost):,} in all). Correct `image`, or set `missing_images = "leave out"`.'
        )
    return scans.drop(lost)


def _is_lost(scan: Scan) -> bool:
    return isinstance(scan.source, Path) and not scan.source.exists()


def _surveys(
    source: Source, scans: list[Scan], regions: list[Region], *, cached: bool
) -> list[Survey]:
    reading = Reading(
        rotate=source.rotate,
        flip=source.flip,
        intensity=source.intensity,
        axes=source.axes,
        regions_in=source.regions_in,
    )
    survey = partial(survey_all, scans, regions, reading, source.slices)
    contents = _file_contents(scans) if cached else None
    if not contents:
        return survey()
    of_regions = digest_of(regions), placement_of(regions)
    return cache.remembered(survey, contents, of_regions, reading, source.slices)


def _file_contents(scans: list[Scan]) -> list[tuple[str, str]] | None:
    """Each file's path and digest, or None unless every scan is a whole file.

    Hashing is far quicker than decoding, and trusts no date.
    """
    files = []
    for scan in scans:
        if not isinstance(scan.source, Path) or scan.slice is not None:
            return None
        files += files_of(scan.source)
    return [(str(file), sha256(file)) for file in files]


def _by_slice(rows: pd.Index, surveys: list[Survey], regions: list[Region]) -> pd.DataFrame:
    slices_per_row = [len(survey.scans) for survey in surveys]
    columns = {
        "scan": column_of(scan for survey in surveys for scan in survey.scans),
        "thumbnail": column_of(thumbnail for survey in surveys for thumbnail in survey.thumbnails),
        "region": column_of(regions).repeat(slices_per_row),
    }
    return pd.DataFrame(columns, index=rows.repeat(slices_per_row))
