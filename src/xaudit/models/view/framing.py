"""The turns, the resizing and the crop that take a scan's grid to a model's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from xaudit import extras
from xaudit.data.images.resizing import resize, with_rank

Interpolation = Literal[
    "bilinear",
    "bicubic",
    "lanczos",
    "area",
    "nearest",
    "nearest-floor",
    "opencv-linear",
    "opencv-cubic",
    "opencv-area",
]
Middle = Literal["round", "floor"]

OPENCV_FILTERS = {
    "opencv-linear": "INTER_LINEAR",
    "opencv-cubic": "INTER_CUBIC",
    "opencv-area": "INTER_AREA",
}
_PILLOW_FILTERS = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
    "nearest": Image.Resampling.NEAREST,
}
_TORCH_MODES = {"nearest-floor": "nearest"}  # the others have our names
WHITE = 255


@dataclass(frozen=True, kw_only=True)
class Framing:
    """Its steps are taken in the order of its fields."""

    order: tuple[int, ...] | None = None  # of the axes
    flipped: tuple[int, ...] = ()  # the axes that then run backwards
    resize: int | tuple[int, ...] | None = None  # the shorter side, or every side
    size: tuple[int, ...]  # what is cut from the middle, or stretched to if there is no `resize`
    offset: tuple[int, ...] | None = (
        None  # of that cut, since libraries round its place differently
    )
    middle: Middle = "round"  # where that cut starts, if an odd number of pixels is cut off
    interpolation: Interpolation = "bilinear"
    antialias: bool = True
    rounded: bool = False  # whether values in 0..1 are resized as whole numbers of 8 bits

    def apply(self, channel: np.ndarray) -> np.ndarray:
        """One channel of a scan, or a mask on its grid, on the model's grid."""
        is_turned = self.order is not None and len(self.order) == channel.ndim
        if is_turned:
            channel = np.flip(channel.transpose(self.order), self.flipped)
        channel = with_rank(channel, len(self.size))
        size = self._size_before_crop(channel.shape)
        if is_turned and self.order == (1, 0):
            # Pillow rounds after each axis, and resizes a picture the way that it was stored.
            resized = self._resized(channel.T, size[::-1]).T
        else:
            resized = self._resized(channel, size)
        return _centred(resized, self.size, self.offset or (0,) * len(size), self.middle)

    def _size_before_crop(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.resize is None:
            return self.size
        if isinstance(self.resize, int):
            return tuple(self.resize * side // min(shape) for side in shape)
        return self.resize

    def _resized(self, channel: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        channel = channel.astype(np.float32, copy=False)
        if self.rounded:
            channel = _in_eight_bits(channel).astype(np.float32) / WHITE
        if channel.shape == size:
            return channel

        if self.interpolation in OPENCV_FILTERS:
            if not self.rounded:
                return _by_opencv(channel, size, self.interpolation)
            resized_bytes = _by_opencv(_in_eight_bits(channel), size, self.interpolation)
            return resized_bytes.astype(np.float32) / WHITE

        always_pillow = self.interpolation in ("nearest", "lanczos")
        by_pillow = always_pillow or (self.antialias and self.interpolation in _PILLOW_FILTERS)
        if by_pillow and self.rounded and len(size) == 2:
            picture = Image.fromarray(_in_eight_bits(channel))
            resized = picture.resize((size[1], size[0]), _PILLOW_FILTERS[self.interpolation])
            return np.asarray(resized, np.float32) / WHITE

        if by_pillow:
            channel = resize(channel, size, _PILLOW_FILTERS[self.interpolation])
        else:
            channel = _by_torch(channel, size, self.interpolation)
        if self.rounded:
            return _in_eight_bits(channel).astype(np.float32) / WHITE
        return channel


def _in_eight_bits(channel: np.ndarray) -> np.ndarray:
    return np.floor(channel.clip(0, 1) * WHITE + 0.5).astype(np.uint8)


def _by_opencv(channel: np.ndarray, size: tuple[int, ...], interpolation: str) -> np.ndarray:
    """No other library averages areas as it does, or has its arithmetic for 8 bits."""
    extras.require(f'`interpolation = "{interpolation}"`', "cv2")
    import cv2

    height, width = size
    flag = getattr(cv2, OPENCV_FILTERS[interpolation])
    return cv2.resize(np.ascontiguousarray(channel), (width, height), interpolation=flag)


def _by_torch(channel: np.ndarray, size: tuple[int, ...], interpolation: str) -> np.ndarray:
    """Without smoothing, as torch, OpenCV and TensorFlow resize by default."""
    import torch

    mode = _TORCH_MODES.get(interpolation, interpolation)
    if mode == "bilinear" and len(size) == 3:
        mode = "trilinear"
    batch = torch.tensor(np.ascontiguousarray(channel))[None, None]
    return torch.nn.functional.interpolate(batch, size, mode=mode)[0, 0].numpy()


def _centred(
    channel: np.ndarray, size: tuple[int, ...], offset: tuple[int, ...], middle: Middle
) -> np.ndarray:
    """The middle of a channel, with zeros around it where it is too small."""
    if channel.shape == size:
        return channel
    kept = []
    padding = []
    for side, wanted, step in zip(channel.shape, size, offset, strict=True):
        excess = max(side - wanted, 0)
        half = round(excess / 2) if middle == "round" else excess // 2
        start = min(max(half + step, 0), excess)
        kept.append(slice(start, start + wanted))
        lacking = max(wanted - side, 0)
        before = min(max(lacking // 2 + step, 0), lacking)
        padding.append((before, lacking - before))
    return np.pad(channel[tuple(kept)], padding)
