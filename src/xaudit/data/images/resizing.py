"""One channel of a picture or volume, at another size."""

from math import prod

import numpy as np
from PIL import Image

from xaudit.errors import InputError


def resize(
    array: np.ndarray, size: tuple[int, ...], by: Image.Resampling = Image.Resampling.BILINEAR
) -> np.ndarray:
    """One plane or volume, stretched: by default linear, and smoothed where it shrinks."""
    array = array.astype(np.float32, copy=False)
    if array.shape == size:
        return array
    if len(size) == 2:
        height, width = size
        resized = Image.fromarray(array).resize((width, height), by)
        return np.asarray(resized)
    # The filter is separable: resize each plane, and then the depth, with a plane as one long row.
    depth = size[0]
    plane_size = size[1:]
    rows = np.stack([resize(plane, plane_size, by).ravel() for plane in array])
    return resize(rows, (depth, prod(plane_size)), by).reshape(size)


def fitted(array: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """One channel at a model's size."""
    return resize(with_rank(array, len(size)), size)


def with_rank(array: np.ndarray, rank: int) -> np.ndarray:
    """One channel for a model of planes or of volumes. The first gets a volume's middle slice."""
    if array.ndim < rank:
        raise InputError("The model's image `size` is that of a volume, but an image is flat.")
    if array.ndim > rank:
        return array[len(array) // 2]
    return array
