"""A model's `image` key: the usual steps from a scan to the array that it takes."""

from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from xaudit.data.images.scan import Scan, with_channels
from xaudit.data.regions.region import Region, mask_of
from xaudit.data.spec import Axes, Section
from xaudit.models.view.framing import OPENCV_FILTERS, WHITE, Framing, Interpolation, Middle

if TYPE_CHECKING:
    from torch import Tensor

Spread = Annotated[FiniteFloat, Field(gt=0)]
Size = Annotated[tuple[PositiveInt, ...], Field(min_length=2, max_length=3)]
_MAX_VOXELS = 512**3
_MAX_SIDE = 4096


class ImageSpec(Section):
    """What a model takes. A scan is turned, resized, cropped and scaled, less `mean`, over `std`."""

    size: Size | None = None
    channels: int | None = Field(None, ge=1, le=16)
    axes: Axes | None = None
    transpose: bool = False
    resize: Annotated[int, Field(ge=1, le=_MAX_SIDE)] | Size | None = None
    middle: Middle = "round"
    interpolation: Interpolation = "bilinear"
    antialias: bool = True
    rounded: bool = False
    colours: Literal["RGB", "BGR"] = "RGB"
    scale: Literal[1, 255, "stored", "min-max", "z-score", "z-score-nonzero"] = 1
    scale_first: bool | None = None
    mean: FiniteFloat | list[FiniteFloat] = 0.0
    std: Spread | list[Spread] = 1.0
    channels_last: bool = False

    @model_validator(mode="after")
    def _can_be_done(self) -> "ImageSpec":
        for key, size in (("size", self.size), ("resize", self.resize)):
            if isinstance(size, tuple) and prod(size) > _MAX_VOXELS:
                raise ValueError(f"`{key}` is over the limit of 512³ voxels")
        if self.size is None:
            return self
        if isinstance(self.resize, tuple) and len(self.resize) != len(self.size):
            raise ValueError("`resize` needs as many sides as `size`")
        if len(self.size) == 3 and self.interpolation == "bicubic" and not self.antialias:
            raise ValueError('volumes cannot be resized by "bicubic" without `antialias`')
        if len(self.size) == 3 and self.interpolation in OPENCV_FILTERS:
            raise ValueError("volumes cannot be resized by OpenCV")
        return self

    @property
    def is_function(self) -> bool:
        """Whether a function prepares the scans, in place of these keys."""
        return False

    @property
    def from_black_to_white(self) -> bool:
        """Whether `pixels` run from 0 for black to 1 for white."""
        return self.scale in (1, WHITE, "min-max")

    @property
    def gain(self) -> float:
        """What `pixels` are multiplied by before `mean` is taken off."""
        return WHITE if self.scale == WHITE else 1

    def pixels(self, scan: Scan, channels: int | None = None) -> np.ndarray:
        """A scan on the model's grid, with its channels first, and before `gain`, `mean` and `std`.

        Args:
            scan: The scan.
            channels: How many it is to have. By default, its own.
        """
        if scan.prepared:
            pixels = with_channels(scan.raw(), channels)
        else:
            pixels = self._prepared(scan, channels)
        return np.broadcast_to(pixels, (channels or len(pixels), *pixels.shape[1:]))

    def mask(self, region: Region, scan: Scan) -> np.ndarray:
        """A region after every turn, resize and crop that its scan goes through."""
        assert self.size is not None
        if not region:
            return np.zeros(self.size, bool)
        smooth = replace(
            self.framing(scan), interpolation="bilinear", antialias=True, rounded=False
        )
        return mask_of(region, scan, self.size, smooth.apply)

    def as_taken(self, images: "Tensor") -> "Tensor":
        """A batch of images with their channels first, laid out as the model takes them."""
        if self.channels_last:
            return images.movedim(1, -1).contiguous()
        return images

    def channels_first(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `as_taken`, for values with one for each element of the model's input."""
        assert self.size is not None
        if self.channels_last and values.shape[1:] == (*self.size, self.channels):
            return np.moveaxis(values, -1, 1)
        return values

    def framing(self, scan: Scan) -> Framing:
        """How this scan's grid becomes the model's."""
        size = self.size or scan.shape[1:]
        order, flipped = self._turns(scan, len(size))
        return Framing(
            order=order,
            flipped=flipped,
            resize=self.resize,
            size=size,
            middle=self.middle,
            interpolation=self.interpolation,
            antialias=self.antialias,
            rounded=self.rounded and self.scale in (1, WHITE),
        )

    def _turns(self, scan: Scan, rank: int) -> tuple[tuple[int, ...] | None, tuple[int, ...]]:
        """The order of the axes, and those that then run backwards."""
        if self.axes is None:
            return (tuple(reversed(range(rank))) if self.transpose else None), ()
        from nibabel.orientations import axcodes2ornt, ornt_transform

        # For each axis that is wanted: the scan's axis that it is, and which way that runs.
        sources = ornt_transform(axcodes2ornt(self.axes), axcodes2ornt(scan.reading.axes))
        if self.transpose:
            sources = sources[::-1]
        order = tuple(int(axis) for axis in sources[:, 0])
        return order, tuple(np.flatnonzero(sources[:, 1] < 0).tolist())

    def _prepared(self, scan: Scan, channels: int | None) -> np.ndarray:
        if self.scale in (1, WHITE):
            pixels = scan.read()
        else:
            pixels = scan.follow(scan.raw()).astype(np.float32, copy=False)
        pixels = with_channels(pixels, channels)
        if self.colours == "BGR":
            pixels = pixels[::-1]
        scale_first = self.scale == "min-max" if self.scale_first is None else self.scale_first
        if scale_first:
            pixels = self._scaled_by_itself(pixels)

        framing = self.framing(replace(scan, shape=pixels.shape))
        pixels = np.stack([framing.apply(channel) for channel in pixels])
        return pixels if scale_first else self._scaled_by_itself(pixels)

    def _scaled_by_itself(self, pixels: np.ndarray) -> np.ndarray:
        if self.scale == "min-max":
            return (pixels - pixels.min()) / (np.ptp(pixels) or 1)
        if self.scale == "z-score":
            return _standardised(pixels)
        if self.scale == "z-score-nonzero" and pixels.any():
            tissue = pixels != 0
            pixels = pixels.copy()  # they may be the scan's own
            pixels[tissue] = _standardised(pixels[tissue])
        return pixels


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)
