"""A case's image, which is read only when it is needed."""

import hashlib
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from xaudit.data.images.decoded import Decoded, Header
from xaudit.data.images.file_names import NUMPY, has_suffix
from xaudit.data.images.formats import decode
from xaudit.data.images.numpy_files import MAX_CHANNELS
from xaudit.data.images.resizing import fitted
from xaudit.errors import InputError

IMAGE = "image"  # the column of a model's inputs that holds the scans
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # grey from red, green and blue: ITU-R BT.601


@dataclass(frozen=True)
class Reading:
    """How a cohort's files become pixels."""

    rotate: int = 0  # degrees anticlockwise
    flip: str | None = None  # "horizontal" or "vertical", after the turn
    intensity: Literal["min-max"] | tuple[float, float] | None = None  # black and white
    axes: str = "SPL"  # where a volume's axes point
    white: int = 65535  # in 16-bit pictures
    regions_in: Literal["file", "view"] | None = None  # whose axes a region follows


@dataclass(frozen=True, eq=False)
class Scan:
    """A picture, a volume or one slice of a volume."""

    source: Path | np.ndarray  # an array is channels × (depth ×) height × width
    reading: Reading = Reading()
    slice: int | None = None
    # Of the pixels, once they have been read.
    digest: str | None = None
    shape: tuple[int, ...] = ()
    header: Header | None = None
    prepared: bool = False  # whether it is an array that has been through a model's steps already
    came_channels_last: bool = False  # whether it is an array whose owner keeps it that way

    def __repr__(self) -> str:
        return "<scan>"  # a path can name a patient

    @staticmethod
    def of(value: "Scan | str | PathLike[str] | ArrayLike") -> "Scan":
        """From a path, or from an array with channels first or last. Two axes are one grey plane."""
        if isinstance(value, Scan):
            return value
        if isinstance(value, str | PathLike):
            return Scan(Path(value))
        array = np.asarray(value)
        if array.ndim == 2:
            return Scan(array[None])
        if array.ndim in (3, 4) and array.shape[-1] in (1, 3) and len(array) > 4:
            return Scan(np.moveaxis(array, -1, 0), came_channels_last=True)
        is_picture = array.ndim == 3 and len(array) <= MAX_CHANNELS
        is_volume = array.ndim == 4
        if not is_picture and not is_volume:
            raise InputError(
                f"An image has shape {array.shape}. Give channels × (depth ×) height × width."
            )
        return Scan(array)

    @property
    def name(self) -> str:
        """For a message to the terminal."""
        return str(self.source) if isinstance(self.source, Path) else "An image"

    @property
    def is_array(self) -> bool:
        """Whether it was given as an array, in memory or in a file."""
        return not isinstance(self.source, Path) or has_suffix(self.source, NUMPY)

    def decoded(self) -> Decoded:
        """The whole file's values, and what it says of them."""
        if isinstance(self.source, Path):
            return decode(self.source, self.reading.axes)
        return Decoded(self.source)

    def raw(self) -> np.ndarray:
        """The whole file's values, before any slicing, turning or scaling."""
        return self.decoded().values

    def read_header(self) -> Header:
        """What the file says of its values. A scan that was surveyed needs no decoding."""
        return self.header or self.decoded().header

    def read(self, raw: np.ndarray | None = None) -> np.ndarray:
        """Pixels in 0..1. An array of floats is taken as it is. Giving `raw` saves decoding."""
        decoded = self.decoded() if raw is None else Decoded(raw, self.read_header())
        pixels = self.follow(decoded.values).astype(np.float32, copy=False)
        window = self._window(decoded)
        if window is None:
            return pixels
        black, white = window
        span = white - black
        if span == 0:
            span = 1  # a blank image
        scaled = (pixels - np.float32(black)) / np.float32(span)
        padding_from = decoded.header.padding_from
        if padding_from is not None and self.reading.intensity != "min-max":
            scaled[pixels >= padding_from] = 0
        return scaled.clip(0, 1)

    def _window(self, decoded: Decoded) -> tuple[float, float] | None:
        """The values that become black and white, or None to leave the values as they are."""
        values = decoded.values
        intensity = self.reading.intensity
        if intensity == "min-max":
            # As Python numbers, since their difference can overflow the array's own type.
            return values.min().item(), values.max().item()
        if intensity is not None:
            low, high = intensity  # in the file's own values
            return (-high, -low) if decoded.header.negated else (low, high)
        if decoded.header.window:
            return decoded.header.window
        if values.dtype == np.uint8:
            return 0, 255
        if values.dtype == np.uint16:
            return 0, self.reading.white
        if np.issubdtype(values.dtype, np.integer):
            return self._window_of_integers(values)
        return None

    def _window_of_integers(self, values: np.ndarray) -> tuple[float, float]:
        """A type such as int64 tells nothing of the range, so the values have to."""
        low = values.min().item()
        high = values.max().item()
        if low < 0 or high > 255:
            raise InputError(
                f"{self.name} holds {values.dtype} values from {low:,} to {high:,}, which do not "
                "say what is black and white. Give floats as the model takes them, or set "
                '`intensity` to [black, white] or "min-max".'
            )
        is_black_and_white = high <= 1
        return (0, 1) if is_black_and_white else (0, 255)

    def follow(self, array: np.ndarray) -> np.ndarray:
        """Slice, turn and flip an array that is laid out like the file, such as a region."""
        if self.slice is not None:
            array = array[..., self.slice, :, :]
        array = np.rot90(array, k=self.reading.rotate // 90, axes=(-2, -1))
        if self.reading.flip == "horizontal":
            return np.flip(array, axis=-1)
        if self.reading.flip == "vertical":
            return np.flip(array, axis=-2)
        return array

    def pixels(
        self, size: tuple[int, ...] | None = None, channels: int | None = None
    ) -> np.ndarray:
        """The pixels at a model's size and with its number of channels; by default, their own."""
        pixels = with_channels(self.raw() if self.prepared else self.read(), channels)
        if size and size != pixels.shape[1:]:
            pixels = np.stack([fitted(channel, size) for channel in pixels])
        return np.broadcast_to(pixels, (channels or len(pixels), *pixels.shape[1:]))

    def picture(self) -> Image.Image:
        """A flat scan as a picture of 8 bits, grey or in colour, for libraries that take one."""
        pixels = self.read()
        if pixels.ndim != 3 or len(pixels) not in (1, 3):
            raise InputError("The model takes flat pictures. For volumes, set `slices` in [data].")
        eight_bits = np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)
        return Image.fromarray(
            eight_bits[0] if len(pixels) == 1 else np.moveaxis(eight_bits, 0, -1)
        )

    def identified(self, pixels: np.ndarray | None = None) -> "Scan":
        """This scan with its digest and shape. Giving the `pixels` saves reading them."""
        if self.digest:
            return self
        if pixels is None:
            pixels = self.read()
        pixels = np.ascontiguousarray(pixels)
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        return replace(self, digest=digest.hexdigest(), shape=pixels.shape)


def with_channels(pixels: np.ndarray, channels: int | None) -> np.ndarray:
    """With as many channels as a model takes, or with one that can stand for them all."""
    if len(pixels) == 3 and channels == 1:
        return np.tensordot(_LUMA, pixels, axes=1)[None]
    if channels and len(pixels) not in (1, channels):
        raise InputError(f"An image has {len(pixels)} channels, but the model takes {channels}.")
    return pixels


def prepared(pixels: np.ndarray) -> Scan:
    """Pixels on a model's grid, such as those of a scan that a check has altered."""
    return Scan(pixels, prepared=True)
