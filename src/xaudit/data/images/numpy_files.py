"""An array in a .npy file is an image, with the same meaning as one that is given from Python."""

from pathlib import Path

import numpy as np

from xaudit.data.images.decoded import Decoded
from xaudit.data.images.limits import MAX_VOXELS, check_size

MAX_CHANNELS = 16  # a longer axis is a height or a depth
_COLOUR_CHANNELS = (1, 3)


def read_npy(path: Path) -> Decoded:
    """A plane or a volume, whose channels come first or last if it has any."""
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(stored.shape, MAX_VOXELS)
    if stored.dtype.kind not in "biuf":
        raise ValueError(f"it holds {stored.dtype}, and not numbers")
    array = np.array(stored, stored.dtype.newbyteorder("="))
    if array.ndim == 2:
        return Decoded(array[None])
    if array.ndim in (3, 4) and array.shape[-1] in _COLOUR_CHANNELS:
        return Decoded(np.moveaxis(array, -1, 0))
    if array.ndim == 4 and len(array) <= MAX_CHANNELS:
        return Decoded(array)
    if array.ndim == 3 and len(array) in _COLOUR_CHANNELS:
        return Decoded(array)
    if array.ndim == 3 and min(len(array), array.shape[-1]) > MAX_CHANNELS:
        return Decoded(array[None])
    raise ValueError(
        f"its shape {array.shape} does not tell channels from slices, so it needs saving as "
        "channels × depth × height × width"
    )
