"""A model's `preprocess` key: its makers' own function from a scan to the array that it takes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import PrivateAttr

from xaudit.data.images.scan import Scan
from xaudit.errors import InputError, ModelError, UnknownGeometry
from xaudit.models.view.framing import Framing
from xaudit.models.view.geometry import Layout, find_layout
from xaudit.models.view.image_spec import ImageSpec

if TYPE_CHECKING:
    from torch import Tensor

_MOST_CHANNELS = 4  # a longer axis is taken for a side, unless the model says otherwise


class Preprocessed(ImageSpec):
    """The view of a model whose input comes from a function."""

    size: tuple[int, ...]
    channels: int
    function: Callable[[Scan], Any]
    shape: tuple[int, ...]  # of what the function returns
    _layouts: dict[str | None, Layout] = PrivateAttr(default_factory=dict)  # by a scan's digest

    @property
    def is_function(self) -> bool:
        return True

    @property
    def from_black_to_white(self) -> bool:
        return False

    def as_taken(self, images: "Tensor") -> "Tensor":
        return super().as_taken(images).reshape(len(images), *self.shape)

    def channels_first(self, values: np.ndarray) -> np.ndarray:
        if values.shape[1:] != self.shape:
            return values
        return np.stack([self._with_channels_first(case) for case in values])

    def framing(self, scan: Scan) -> Framing:
        """Found by comparing the scan with what the function makes of it."""
        if scan.digest not in self._layouts:
            likely = next(reversed(self._layouts.values()), None)
            layout = find_layout(scan.read().mean(axis=0), self.pixels(scan).mean(axis=0), likely)
            if layout is None:
                raise UnknownGeometry(
                    "regions cannot be followed through the model's preprocessing: it does more "
                    "than turn a scan, resize it, and cut or pad around its middle"
                )
            self._layouts[scan.digest] = layout
        return self._layouts[scan.digest].framing(scan.shape[1:], self.size)

    def _prepared(self, scan: Scan, channels: int | None) -> np.ndarray:
        array = _call(self.function, scan)
        if array.shape != self.shape:
            raise InputError(
                f"its preprocessing gives shape {self.shape} for one scan and {array.shape} for "
                "another. Have it resize, crop or pad them all to one size."
            )
        return self._with_channels_first(array)

    def _with_channels_first(self, array: np.ndarray) -> np.ndarray:
        if self.channels_last:
            return np.moveaxis(array, -1, 0)
        return array.reshape(self.channels, *self.size)


def preprocessed(
    function: Callable[[Scan], Any], example: Scan, *, channels_last: bool | None, rank: int | None
) -> Preprocessed:
    """The view that runs `function`, with its layout read from what that makes of `example`.

    Args:
        function: From a scan to an array without an axis of cases.
        example: Any scan of the cohort.
        channels_last: Where the model takes its channels, if that is known.
        rank: 2 for a network of planes and 3 for one of volumes, if that is known.
    """
    shape = _call(function, example).shape
    if not 1 <= len(shape) <= 4 or (len(shape) == 4 and rank == 2):
        raise InputError(
            f"`preprocess` gives shape {shape}. It must give one scan, without an axis of cases."
        )
    if not _has_channels(shape, rank):
        size = (1, *shape) if len(shape) == 1 else shape
        return Preprocessed(function=function, shape=shape, size=size, channels=1)

    if channels_last is None:
        channels_last = shape[0] > _MOST_CHANNELS >= shape[-1]
    if channels_last:
        *sides, channels = shape
    else:
        channels, *sides = shape
    return Preprocessed(
        function=function,
        shape=shape,
        size=tuple(sides),
        channels=channels,
        channels_last=channels_last,
    )


def on_its_source(function: Callable[[Any], Any], scan: Scan) -> Any:
    """Call a user's `preprocess` with the scan's path or, if it has none, a copy of its array."""
    if isinstance(scan.source, Path):
        return function(str(scan.source))
    if scan.came_channels_last:
        return function(np.moveaxis(scan.source, 0, -1).copy())
    return function(scan.source.copy())


def _has_channels(shape: Sequence[int], rank: int | None) -> bool:
    if len(shape) != 3:
        return len(shape) == 4
    if rank is not None:
        return rank == 2
    return min(shape[0], shape[-1]) <= _MOST_CHANNELS


def _call(function: Callable[[Scan], Any], scan: Scan) -> np.ndarray:
    try:
        made = function(scan)
        if hasattr(made, "detach"):  # a tensor, told without importing torch
            made = made.detach().cpu()
        return np.asarray(made).astype(np.float32)
    except InputError:
        raise
    except Exception as error:
        raise ModelError("its preprocessing failed on a scan", error) from error
