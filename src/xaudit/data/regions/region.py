"""Where an explanation ought to look: outlines, masks, and the structures of an atlas."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from xaudit.data.images.file_names import NUMPY, files_of, has_suffix
from xaudit.data.images.formats import decode
from xaudit.data.images.resizing import fitted
from xaudit.data.images.scan import Scan
from xaudit.data.regions.placing import grid_for_outline, place
from xaudit.errors import InputError

_SLACK = 1.5  # pixels by which rounding may take a shape past the edge
_LARGEST_SHARE = 1.5  # splines overshoot
_MOST_LABELS = 10  # in a mask whose labels were scaled to 0..1
_LOSSY = (".jpg", ".jpeg")


@dataclass(frozen=True, eq=False)
class Outline:
    """In the file's own pixels, row first. A box is given by two corners."""

    kind: Literal["box", "polygon"]
    points: np.ndarray
    origin: str  # where it was written, as the subject of a message
    relative: bool = False  # whether the points are shares of the image's size
    canvas: tuple[float, float] | None = None  # the height and width that it was drawn at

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
        """Refuse an outline that does not fit a scan whose raw values have this shape."""
        grid = grid_for_outline(scan, self.origin)
        self._check_fit(grid.file_shape if grid else shape)

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels inside, laid out like the scan's raw values, which have this shape."""
        grid = grid_for_outline(scan, self.origin)
        if grid is None:
            return self._filled(shape)
        return grid.view_of_file(self._filled(grid.file_shape))

    def _check_fit(self, shape: tuple[int, ...]) -> None:
        if self.points.shape[1] != len(shape):
            raise InputError(
                f"{self.origin} has {self.points.shape[1]} axes, but its image has {len(shape)}."
            )
        points = self._in_pixels(shape)
        # Whoever draws freehand overshoots the edge; a box that does was made for another size.
        anchors = points if self.kind == "box" else points.mean(axis=0)
        is_inside = (anchors >= -_SLACK) & (anchors <= np.add(shape, _SLACK))
        if not is_inside.all():
            raise InputError(
                f"{self.origin} lies outside its image of {_size(shape)} pixels. Correct it."
            )
        if self.kind == "box" and (points[1] <= points[0]).any():
            raise InputError(f"{self.origin} has no area. Each maximum must exceed its minimum.")

    def _filled(self, shape: tuple[int, ...]) -> np.ndarray:
        self._check_fit(shape)
        points = self._in_pixels(shape)
        if self.kind == "polygon":
            from skimage.draw import polygon2mask

            # Region files count from a pixel's corner, and scikit-image from its centre.
            mask = polygon2mask(shape, points - 0.5)
            if not mask.any():  # it is too small to hold any pixel's centre
                middle = points.mean(axis=0).astype(int).clip(0, np.subtract(shape, 1))
                mask[tuple(middle)] = True
            return mask
        starts, stops = points.round().astype(int).clip(0)
        starts = np.minimum(starts, np.subtract(shape, 1))
        stops = np.maximum(stops, starts + 1)  # rounding must not close a thin box
        mask = np.zeros(shape, bool)
        mask[tuple(map(slice, starts, stops))] = True
        return mask

    def _in_pixels(self, shape: tuple[int, ...]) -> np.ndarray:
        if self.relative:
            return self.points * shape
        if self.canvas is None or self.canvas == shape:
            return self.points
        height, width = shape
        canvas_height, canvas_width = self.canvas
        # A resized copy has the same proportions, but for the rounding of its sides.
        mismatch = abs(height * canvas_width - width * canvas_height)
        if mismatch > max(*shape, *self.canvas):
            raise InputError(
                f"{self.origin} was drawn at {_size(self.canvas)} pixels, but its image has "
                f"{_size(shape)}, so one was cropped, padded or stretched. Export the regions for "
                "these images."
            )
        return self.points * np.divide(shape, self.canvas)


def _size(shape: tuple[float, ...]) -> str:
    """As people say it, with the width first."""
    return " × ".join(f"{length:g}" for length in reversed(shape))


@dataclass(frozen=True, eq=False)
class Painted:
    """A mask, or some of the labels of an atlas."""

    source: Path | np.ndarray
    labels: tuple[int, ...] = ()

    def check(self, scan: Scan, shape: tuple[int, ...]) -> None:
        """Refuse a mask that cannot be read, or cannot be placed on the scan."""
        values = self._values(scan, shape)
        if not self.labels and values.max() > values.min() and self._painted(values).all():
            name = self.source if isinstance(self.source, Path) else "A mask"
            raise InputError(
                f"{name} has no background of 0, so the whole scan would be its region. "
                "Save it with 0, or black, everywhere outside the region."
            )

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels that are painted, laid out like the scan's raw values, of this shape."""
        return self._painted(self._values(scan, shape))

    def _painted(self, values: np.ndarray) -> np.ndarray:
        if self.labels:
            return np.isin(np.rint(values), self.labels)
        if isinstance(self.source, Path) and self.source.suffix.lower() in _LOSSY:
            return values > values.max() / 2  # compression leaves faint ripples around an edge
        if _are_shares(values):
            return values >= values.max() / 2
        return values > 0

    def _values(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        if not isinstance(self.source, Path):
            return place(self.source, None, scan, shape, name="A mask", is_array=True)
        decoded = decode(self.source, scan.reading.axes, indices=True)
        values = decoded.values.max(axis=0)  # paint of any colour counts
        is_array = has_suffix(self.source, NUMPY)
        grid = decoded.header.grid
        return place(values, grid, scan, shape, name=str(self.source), is_array=is_array)


def _are_shares(values: np.ndarray) -> bool:
    """Whether a mask holds probabilities, or was blurred by resampling, and so has no labels."""
    if values.dtype.kind != "f" or values.max() > _LARGEST_SHARE:
        return False
    return len(np.unique(values[values > 0])) > _MOST_LABELS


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
        content = b"".join(file.read_bytes() for file in files_of(path))
        return hashlib.sha256(content).digest()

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


def placement_of(regions: Iterable[Region], scans: Iterable[Scan] = ()) -> str:
    """A digest of all that decides where regions fall, beyond their content and the pixels."""
    digest = hashlib.sha256()
    for region in regions:
        canvases = [part.canvas for part in region if isinstance(part, Outline)]
        digest.update(repr(canvases).encode())
    for scan in scans:
        grid = scan.read_header().grid
        geometry = grid and (grid.affine.tolist(), grid.x_first, grid.positioned)
        digest.update(repr((scan.reading, scan.slice, geometry)).encode())
    return digest.hexdigest()
