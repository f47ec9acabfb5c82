"""Where an explanation ought to look: outlines, masks, and the structures of an atlas."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from xaudit.data.images.pictures import decode
from xaudit.data.images.scan import Scan, fitted
from xaudit.errors import InputError

_SLACK = 1.5  # pixels by which rounding may take a shape past the edge


@dataclass(frozen=True, eq=False)
class Outline:
    """In the file's own pixels, row first. A box is given by two corners."""

    kind: Literal["box", "polygon"]
    points: np.ndarray
    origin: str
    relative: bool = False  # whether the points are shares of the image's size

    def placed(self, shape: tuple[int, ...]) -> np.ndarray:
        if self.points.shape[1] != len(shape):
            raise InputError(
                f"{self.origin} has {self.points.shape[1]} axes, but its image has {len(shape)}."
            )
        points = self.points * shape if self.relative else self.points
        # Whoever draws freehand overshoots the edge; a box that does was made for another size.
        edges = points if self.kind == "box" else points.mean(axis=0)
        if not np.all((edges >= -_SLACK) & (edges <= np.add(shape, _SLACK))):
            size = " × ".join(map(str, shape[::-1]))
            raise InputError(f"{self.origin} lies outside its image of {size} pixels. Correct it.")
        if self.kind == "box" and (points[1] <= points[0]).any():
            raise InputError(f"{self.origin} has no area. Each maximum must exceed its minimum.")
        return points

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        points, mask = self.placed(shape), np.zeros(shape, bool)
        if self.kind == "polygon":
            from skimage.draw import polygon2mask

            return polygon2mask(shape, points - 0.5)
        low, high = points.round().astype(int).clip(0)
        mask[tuple(map(slice, low, np.maximum(high, low + 1)))] = True
        return mask


@dataclass(frozen=True, eq=False)
class Painted:
    """A mask, or some of the labels of an atlas."""

    source: Path | np.ndarray
    labels: tuple[int, ...] = ()

    def mask(self, scan: Scan, shape: tuple[int, ...]) -> np.ndarray:
        source: Any = self.source
        is_file = isinstance(source, Path)
        values = decode(source, scan.reading.axes, indices=True).max(axis=0) if is_file else source
        if values.shape != shape:
            raise InputError(
                f"{source if is_file else 'A mask'} has shape {values.shape}, but its scan has "
                f"{shape}. Resample it to the scan's own grid."
            )
        if self.labels:
            return np.isin(np.rint(values), self.labels)
        is_lossy = is_file and source.suffix.lower() in (".jpg", ".jpeg")
        return values > (values.max() / 2 if is_lossy else 0)


Region = tuple[Outline | Painted, ...]


def mask_of(region: Region, scan: Scan, size: tuple[int, ...]) -> np.ndarray:
    """The region after every turn, flip and resize that its scan goes through."""
    if not region:
        return np.zeros(size, bool)
    shape = scan.raw().shape[1:]
    cover = fitted(scan.follow(np.any([part.mask(scan, shape) for part in region], axis=0)), size)
    return (cover > 0) & (cover >= min(0.5, cover.max()))  # a small region never vanishes


def digest_of(regions: Iterable[Region]) -> str:
    digest, files = hashlib.sha256(), cache(lambda path: hashlib.sha256(path.read_bytes()).digest())
    for region in regions:
        digest.update(b"region")
        for part in region:
            if isinstance(part, Outline):
                digest.update(part.kind.encode() + part.points.tobytes())
            else:
                content = (
                    files(part.source) if isinstance(part.source, Path) else part.source.tobytes()
                )
                digest.update(repr(part.labels).encode() + content)
    return digest.hexdigest()
