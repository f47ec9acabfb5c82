"""Every image is read once before an audit starts, so that a bad one stops it early."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from xaudit.data.images.near_duplicates import thumbnail
from xaudit.data.images.scan import Reading, Scan
from xaudit.data.regions.region import Region
from xaudit.errors import InputError

_FEWEST_BITS = 8  # a picture that stays below 255 is dark, and not of fewer bits


@dataclass(frozen=True, eq=False)
class Survey:
    """What one reading of an image tells."""

    scans: list[Scan]  # with their digests: the whole image, or each of its slices
    thumbnails: list[np.ndarray]  # one for each scan
    bits_used: int  # by the brightest pixel of a 16-bit picture; 0 for other images


def survey_all(
    scans: Sequence[Scan], regions: Sequence[Region], reading: Reading, slices: int | None
) -> list[Survey]:
    """Reads each image, checks its region against it, and cuts a volume into so many slices."""

    def read_all(reading: Reading) -> list[Survey]:
        jobs = (
            delayed(_survey)(replace(scan, reading=reading, digest=None), region, slices)
            for scan, region in zip(scans, regions, strict=True)
        )
        return Parallel(n_jobs=-1, prefer="threads", batch_size=32)(jobs)

    surveys = read_all(reading)
    bits_used = max(survey.bits_used for survey in surveys)
    if 0 < bits_used < 16:
        # Scanners store 10 or 12 bits in 16, which the format's own range would show as black.
        white = 2 ** max(bits_used, _FEWEST_BITS) - 1
        return read_all(replace(reading, white=white))
    return surveys


def _survey(scan: Scan, region: Region, slices: int | None) -> Survey:
    raw = scan.raw()
    if not np.isfinite(raw).all():
        name = scan.source if isinstance(scan.source, Path) else "An image"
        raise InputError(f"{name} holds NaN or infinity.")
    size = raw.shape[1:]
    for part in region:
        part.check(scan, size)

    scans = [scan]
    is_volume = len(size) == 3
    if slices and is_volume:
        scans = [replace(scan, slice=height) for height in _evenly_spaced(slices, depth=size[0])]
    pixels = [scan.read(raw) for scan in scans]
    return Survey(
        scans=list(map(Scan.identified, scans, pixels)),
        thumbnails=list(map(thumbnail, pixels)),
        bits_used=int(raw.max()).bit_length() if raw.dtype == np.uint16 else 0,
    )


def _evenly_spaced(slices: int, depth: int) -> list[int]:
    """The heights that cut a volume into `slices` + 1 equal slabs. A thin one has fewer."""
    heights = np.arange(1, slices + 1) * depth // (slices + 1)
    return np.unique(heights).tolist()
