"""A case's image, which is read only when it is needed."""

import hashlib
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from xaudit.data.images.pictures import decode, resize
from xaudit.errors import InputError

IMAGE = "image"  # the column of a model's inputs that holds the scans
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Reading:
    """How a cohort's files become pixels."""

    rotate: int = 0
    flip: str | None = None
    intensity: Literal["min-max"] | tuple[float, float] | None = None
    axes: str = "SPL"
    white: int = 65535  # in 16-bit pictures


@dataclass(frozen=True, eq=False)
class Scan:
    source: Path | np.ndarray  # an array is channels × (depth ×) height × width
    reading: Reading = Reading()
    slice: int | None = None
    # Of the pixels, once they have been read.
    digest: str | None = None
    shape: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return "<scan>"

    @staticmethod
    def of(value: Any) -> "Scan":
        """From a path, or from an array with channels first. Two axes are one grey plane."""
        if isinstance(value, Scan):
            return value
        if isinstance(value, str | PathLike):
            return Scan(Path(value))
        array = np.asarray(value)
        if array.ndim not in (2, 3, 4) or (array.ndim == 3 and len(array) > 16):
            raise InputError(
                f"An image has shape {array.shape}. Give channels × (depth ×) height × width."
            )
        return Scan(array[None] if array.ndim == 2 else array)

    def raw(self) -> np.ndarray:
        source = self.source
        return decode(source, self.reading.axes) if isinstance(source, Path) else source

    def read(self, raw: np.ndarray | None = None) -> np.ndarray:
        """Pixels in 0..1. An array of floats is taken as it is."""
        raw = self.raw() if raw is None else raw
        pixels, window = self.follow(raw).astype(np.float32, copy=False), self.reading.intensity
        if window is None and raw.dtype in (np.uint8, np.uint16):
            window = 0, 255 if raw.dtype == np.uint8 else self.reading.white
        if window is None and not isinstance(self.source, Path):
            return pixels
        low, high = window if isinstance(window, tuple) else (raw.min(), raw.max())
        return ((pixels - np.float32(low)) / np.float32(high - low or 1)).clip(0, 1)

    def follow(self, array: np.ndarray) -> np.ndarray:
        """Slice, turn and flip an array that is laid out like the file, such as a region."""
        if self.slice is not None:
            array = array[..., self.slice, :, :]
        array = np.rot90(array, self.reading.rotate // 90, (-2, -1))
        flip = self.reading.flip
        return np.flip(array, -1 if flip == "horizontal" else -2) if flip else array

    def pixels(
        self, size: tuple[int, ...] | None = None, channels: int | None = None
    ) -> np.ndarray:
        pixels = self.read()
        channels = channels or len(pixels)
        if (len(pixels), channels) == (3, 1):
            pixels = np.tensordot(_LUMA, pixels, 1)[None]
        if len(pixels) not in (1, channels):
            raise InputError(
                f"An image has {len(pixels)} channels, but the model takes {channels}."
            )
        if size and size != pixels.shape[1:]:
            pixels = np.stack([fitted(plane, size) for plane in pixels])
        return np.broadcast_to(pixels, (channels, *pixels.shape[1:]))

    def identified(self, pixels: np.ndarray | None = None) -> "Scan":
        if self.digest:
            return self
        pixels = np.ascontiguousarray(self.read() if pixels is None else pixels)
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        return replace(self, digest=digest.hexdigest(), shape=pixels.shape)


def fitted(array: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """At a model's size. A model of planes gets a volume's middle slice."""
    if array.ndim < len(size):
        raise InputError("The model's image `size` is that of a volume, but an image is flat.")
    return resize(array[len(array) // 2] if array.ndim > len(size) else array, size)


def column_of(items: Any) -> np.ndarray:
    """One object for each case, which NumPy does not take apart."""
    return np.fromiter(items, object)
