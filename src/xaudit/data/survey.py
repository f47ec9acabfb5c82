"""Every image is read once before an audit starts, so that a bad one stops it early."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
from joblib import Parallel, delayed

from xaudit.data.images.intensity import Levels, whites_of
from xaudit.data.images.near_duplicates import thumbnail
from xaudit.data.images.scan import Reading, Scan
from xaudit.data.regions.region import Region
from xaudit.errors import InputError


@dataclass(frozen=True, eq=False)
class Survey:
    """What one reading of an image tells."""

    scans: list[Scan]  # with their digests: the whole image, or each of its slices
    thumbnails: list[np.ndarray]  # one for each scan
    levels: Levels | None  # of a 16-bit picture whose white is left to the cohort
    is_blank: bool


def survey_all(
    scans: Sequence[Scan], regions: Sequence[Region], reading: Reading, slices: int | None
) -> list[Survey]:
    """Reads each image, checks its region against it, and cuts a volume into so many slices."""

    def survey(readings: Mapping[int, Reading]) -> dict[int, Survey]:
        jobs = (
            delayed(_survey)(
                replace(scans[row], reading=reading, digest=None), regions[row], slices
            )
            for row, reading in readings.items()
        )
        done = Parallel(n_jobs=-1, prefer="threads", batch_size=32)(jobs)
        return dict(zip(readings, done, strict=True))

    surveys = survey(dict.fromkeys(range(len(scans)), reading))
    levels = {row: each.levels for row, each in surveys.items() if each.levels}
    if any(each.peak for each in levels.values()):
        whites = zip(levels, whites_of(list(levels.values())), strict=True)
        surveys |= survey(
            {row: replace(reading, white=white) for row, white in whites if white != reading.white}
        )
    if isinstance(reading.intensity, tuple) and all(each.is_blank for each in surveys.values()):
        _refuse_window(surveys[0].scans[0])
    return list(surveys.values())


def _refuse_window(scan: Scan) -> NoReturn:
    decoded = scan.decoded()
    values = -decoded.values if decoded.header.negated else decoded.values
    raise InputError(
        f"{scan.name} has values from {values.min():g} to {values.max():g}, and `intensity` leaves "
        "it and every other image blank. Correct `intensity`."
    )


def _survey(scan: Scan, region: Region, slices: int | None) -> Survey:
    decoded = scan.decoded()
    scan = replace(scan, header=decoded.header)
    raw = decoded.values
    if not np.isfinite(raw).all():
        raise InputError(f"{scan.name} holds NaN or infinity.")
    size = raw.shape[1:]
    for part in region:
        part.check(scan, size)

    scans = [scan]
    is_volume = len(size) == 3
    if slices and is_volume:
        scans = [replace(scan, slice=height) for height in _evenly_spaced(slices, depth=size[0])]
    pixels = [scan.read(raw) for scan in scans]
    has_open_white = raw.dtype == np.uint16 and not (
        scan.reading.intensity or decoded.header.window
    )
    return Survey(
        scans=list(map(Scan.identified, scans, pixels)),
        thumbnails=list(map(thumbnail, pixels)),
        levels=Levels.of(raw) if has_open_white else None,
        is_blank=all(np.ptp(each) == 0 for each in pixels),
    )


def _evenly_spaced(slices: int, depth: int) -> list[int]:
    """The heights that cut a volume into `slices` + 1 equal slabs. A thin one has fewer."""
    heights = np.arange(1, slices + 1) * depth // (slices + 1)
    return np.unique(heights).tolist()
