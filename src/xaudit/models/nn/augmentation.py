"""Altered views of a training image. They are fixed, so that their embeddings can be kept."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage


def _zoomed(pixels: np.ndarray) -> np.ndarray:
    rows, columns = (round(0.05 * side) for side in pixels.shape[1:])
    return pixels[:, rows : pixels.shape[1] - rows, columns : pixels.shape[2] - columns]


VIEWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "plain": lambda pixels: pixels,
    "mirrored": lambda pixels: pixels[:, :, ::-1],
    "upside down": lambda pixels: pixels[:, ::-1],
    "turned left": lambda pixels: np.rot90(pixels, 1, (1, 2)),
    "turned right": lambda pixels: np.rot90(pixels, 3, (1, 2)),
    "darker": lambda pixels: 0.7 * pixels,
    "tilted": lambda pixels: ndimage.rotate(pixels, 10, (1, 2), reshape=False, order=1),
    "zoomed": _zoomed,
}
