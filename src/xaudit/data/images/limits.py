"""The largest images that are decoded. A header is checked before memory is spent on its pixels."""

from math import prod

MAX_PIXELS = 80_000_000
MAX_VOXELS = 600_000_000


def check_size(shape: tuple[int, ...], limit: int) -> None:
    if prod(shape) > limit:
        raise ValueError(f"it has {prod(shape):,} pixels, over the limit of {limit:,}")
