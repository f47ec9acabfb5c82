"""Where an explanation ought to look: outlines, masks, and the structures of an atlas."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from xaudit.data.images.formats import decode
from xaudit.data.images.resizing import fitted
from xaudit.data.images.scan import Scan
from xaudit.errors import InputError

_SLACK = 1.5  # pixels by which rounding may take a shape past the edge
_LOSSY = (".jpg", ".jpeg")


@dataclass(frozen=True, eq=False)
class Outline:
    """In the file's own pixels, row first. A box is given by two corners."""

    kind: Literal["box", "polygon"]
    points: np.ndarray
    origin: str  # where it was written, as the subject of a message
    relative: bool = False  # whether the points are shares of the image's size

    @staticmethod
    def box(
        *, left: float, top: float, width: float, height: float, origin: str, relative: bool = False
    ) -> "Outline":
        """From the top left corner and the size."""
        corner = np.array([top, left], float)
        size = np.array([height, width], float)
        return Outline("box", np.stack([corner, corner + size]), origin, relative)

    @staticmethod
    def polygon(coordinates: ArrayLike, *, origin: str, relative: bool = False) -> "Outline":
        """From each corner's x and y, in pairs or in one flat list."""
        x_first = np.array(coordinates, float).reshape(-1, 2)
        if len(x_first) < 3 or not np.isfinite(x_first).all():
            raise ValueError("an outline needs three or more points")
        return Outline("polygon", x_first[:, ::-1], origin, relative)

    def check(self, scan: Scan, shape: tuple[int, ...]) -> None:
        """Refuse an outline that does not fit a file of this shape."""
        if self.points.shape[1] != len(shape):
            raise InputError(
                f"{self.origin} has {self.points.shape[1]} axes, but its image has {len(shape)}."
            )
        points = self._in_pixels(shape)
        # Whoever draws freehand overshoots the edge; a box that does was made for another size.
        anchors = points if self.kind == "box" else points.mean(axis=0)
        is_inside = (anchors >= -_SLACK) & (anchors <= np.add(shape, _SLACK))
        if not is_inside.all():
            size = " × ".join(map(str, reversed(shape)))
            raise InputError(f"{self.origin} lies outside its image of {size} pixels. Correct it.")
        if self.kind == "box" and (points[1] <= points[0]).any():
            raise InputError(f"{self.origin} has no area. Each maximum must exceed its minimum.")

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels inside, in a file of this shape."""
        self.check(scan, shape)
        points = self._in_pixels(shape)
        if self.kind == "polygon":
            from skimage.draw import polygon2mask

            # Region files count from a pixel's corner, and scikit-image from its centre.
            return polygon2mask(shape, points - 0.5)
        starts, stops = points.round().astype(int).clip(0)
        stops = np.maximum(stops, starts + 1)  # rounding must not close a thin box
        mask = np.zeros(shape, bool)
        mask[tuple(map(slice, starts, stops))] = True
        return mask

    def _in_pixels(self, shape: tuple[int, ...]) -> np.ndarray:
        return self.points * shape if self.relative else self.points


@dataclass(frozen=True, eq=False)
class Painted:
    """A mask, or some of the labels of an atlas."""

    source: Path | np.ndarray
    labels: tuple[int, ...] = ()

    def check(self, scan: Scan, shape: tuple[int, ...]) -> None:
        """Refuse a mask that cannot be read, or is not of this shape."""
        self._values(scan, shape)

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels that are painted, in a file of this shape."""
        values = self._values(scan, shape)
        if self.labels:
            return np.isin(np.rint(values), self.labels)
        if isinstance(self.source, Path) and self.source.suffix.lower() in _LOSSY:
            return values > values.max() / 2  # compression leaves faint ripples around an edge
        return values > 0

    def _values(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        if isinstance(self.source, Path):
            name = str(self.source)
            channels = decode(self.source, scan.reading.axes, indices=True)
            values = channels.max(axis=0)  # paint of any colour counts
        else:
            name = "A mask"
            values = self.source
        if values.shape != shape:
            raise InputError(
                f"{name} has shape {values.shape}, but its scan has {shape}. "
                "Resample it to the scan's own grid."
            )
        return values


Part = Outline | Painted
Region = tuple[Part, ...]  # the union of its parts; empty where a case has none


def mask_of(
    region: Region,
    scan: Scan,
    size: tuple[int, ...],
    frame: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """The region on a grid of `size`, to which its scan is stretched or else brought by `frame`."""
    if not region:
        return np.zeros(size, bool)
    file_shape = scan.raw().shape[1:]
    in_file = np.any([part.mask(scan, file_shape) for part in region], axis=0)
    on_scan = scan.follow(in_file)
    cover = frame(on_scan) if frame else fitted(on_scan, size)
    # A pixel counts if half of it is covered. A smaller region keeps its best pixels.
    enough = min(0.5, cover.max())
    return (cover > 0) & (cover >= enough)


def digest_of(regions: Iterable[Region]) -> str:
    """Of the regions' content, wherever their files lie."""

    @cache  # every case may share one atlas
    def file_digest(path: Path) -> bytes:
        return hashlib.sha256(path.read_bytes()).digest()

    digest = hashlib.sha256()
    for region in regions:
        digest.update(b"region")
        for part in region:
            if isinstance(part, Outline):
                digest.update(part.kind.encode() + part.points.tobytes())
            elif isinstance(part.source, Path):
                digest.update(repr(part.labels).encode() + file_digest(part.source))
            else:
                digest.update(repr(part.labels).encode() + part.source.tobytes())
    return digest.hexdigest()
