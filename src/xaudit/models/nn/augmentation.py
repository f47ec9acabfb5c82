"""Altered views of a training image. They are fixed, so that their embeddings can be kept."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

PLAIN = "plain"
_PLANE = (1, 2)  # pixels are channels × height × width
_DIMMING = 0.7
_TILT_DEGREES = 10
_ZOOM_MARGIN = 0.05  # the share that is cut from each edge


def _tilted(pixels: np.ndarray) -> np.ndarray:
    return ndimage.rotate(pixels, _TILT_DEGREES, axes=_PLANE, reshape=False, order=1)


def _zoomed(pixels: np.ndarray) -> np.ndarray:
    _, height, width = pixels.shape
    top = round(_ZOOM_MARGIN * height)
    left = round(_ZOOM_MARGIN * width)
    return pixels[:, top : height - top, left : width - left]


VIEWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    PLAIN: lambda pixels: pixels,
    "mirrored": lambda pixels: pixels[:, :, ::-1],
    "upside down": lambda pixels: pixels[:, ::-1],
    "turned left": lambda pixels: np.rot90(pixels, 1, axes=_PLANE),
    "turned right": lambda pixels: np.rot90(pixels, 3, axes=_PLANE),
    "darker": lambda pixels: _DIMMING * pixels,
    "tilted": _tilted,
    "zoomed": _zoomed,
}
