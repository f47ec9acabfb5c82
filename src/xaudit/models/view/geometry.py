"""Where a scan's pixels went in the array that someone else's function made of it.

Each likely layout is applied to the scan, and the result is correlated with the array. A layout is
trusted only if it fits closely, and clearly better than every other way of turning the scan.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from math import ceil
from typing import Literal, get_args

import numpy as np

from xaudit.data.images.resizing import resize
from xaudit.models.view.framing import Framing, Interpolation, Middle

# "fill" keeps the scan's proportions and cuts off the excess; "inside" keeps them and pads.
Fit = Literal["stretch", "fill", "inside", "as it is"]

# By the number of axes: the longest side at which scans are framed, and then compared.
_FRAMED_SIDE = {2: 256, 3: 64}
_COMPARED_SIDE = {2: 64, 3: 24}
_MOST_MISFIT = 0.08  # as local contrast, or a shift by a part of a pixel, can leave
_CLEARLY_WORSE = 2  # times the misfit of the best layout
_NO_MISFIT = 1e-6
_TURNS_SEARCHED = 8
_ZOOM_STEP = 0.02
_MOST_ZOOM = 1.6
_UNSMOOTHED: tuple[Interpolation, ...] = ("bilinear", "area", "nearest", "nearest-floor")


@dataclass(frozen=True)
class Layout:
    """A framing that suits scans of any size."""

    order: tuple[int, ...]
    flipped: tuple[int, ...]
    fit: Fit = "stretch"
    zoom: float = 1.0
    unsmoothed: Interpolation | None = None
    # Libraries differ in how they round a side, and the place of the middle.
    rounds_up: bool = False
    middle: Middle = "round"
    offset: tuple[int, ...] | None = None

    def framing(self, shape: tuple[int, ...], size: tuple[int, ...]) -> Framing:
        """For a scan of `shape` and a model of `size`."""
        sides = np.array([shape[axis] for axis in self.order])
        factors = np.array(size) / sides
        by_fit = {"stretch": factors, "fill": factors.max(), "inside": factors.min(), "as it is": 1}
        resized = sides * by_fit[self.fit] * self.zoom
        whole = np.ceil(resized.round(6)) if self.rounds_up else np.floor(resized.round(6))
        return Framing(
            order=self.order,
            flipped=self.flipped,
            resize=tuple(max(int(side), 1) for side in whole),
            size=size,
            middle=self.middle,
            offset=self.offset,
            interpolation=self.unsmoothed or "bilinear",
            antialias=self.unsmoothed is None,
        )


def find_layout(scan: np.ndarray, made: np.ndarray, likely: Layout | None) -> Layout | None:
    """The layout that takes `scan` to `made`, or None if that cannot be told.

    Args:
        scan: One grey channel, on its own grid.
        made: One grey channel of the array that was made of it.
        likely: What was found for another scan. It settles the turn of a symmetric one.
    """
    if scan.ndim != made.ndim or min(made.shape) < 2:
        return None
    is_tissue = scan != 0
    if made.min() < 0 < made.max() and (made == 0).any() and is_tissue.any():
        # A z-score of the tissue alone leaves the background at 0, which is now the tissue's mean.
        filled = np.where(is_tissue, scan, scan[is_tissue].mean())
        if layout := _best_layout(filled, made, likely):
            return layout
    return _best_layout(scan, made, likely)


def _best_layout(scan: np.ndarray, made: np.ndarray, likely: Layout | None) -> Layout | None:
    match = _Match(scan, made)
    if likely is not None:
        best = min([likely, *_turned(likely)], key=match.misfit)
        if not match.is_clearly_better(best, likely):
            likely = min(_roundings(likely), key=match.misfit)
            if match.is_close(likely):
                return likely

    upright = Layout(order=tuple(range(made.ndim)), flipped=())
    roughly = [min(_fits(turn), key=match.misfit) for turn in _turned(upright)]
    promising = sorted(roughly, key=match.misfit)[:_TURNS_SEARCHED]
    refined = [_refined(layout, match) for layout in promising]
    best, second, *_ = sorted(refined, key=match.misfit)
    if match.is_close(best) and match.is_clearly_better(best, second):
        return best
    return None


def _refined(layout: Layout, match: "_Match") -> Layout:
    starts = [layout, *(_zoomed(replace(layout, fit=fit), match) for fit in ("stretch", "fill"))]
    rounded = [min(_roundings(start), key=match.misfit) for start in starts]
    unsmoothed = [replace(each, unsmoothed=name) for each in rounded for name in _UNSMOOTHED]
    return min([*rounded, *unsmoothed], key=match.misfit)


def _zoomed(layout: Layout, match: "_Match") -> Layout:
    """The best zoom that resizes the shorter side to whole pixels, as 256 for a crop of 224."""
    shorter = min(match.size)
    step = ceil(_ZOOM_STEP * shorter)

    def with_side(side: int) -> Layout:
        return replace(layout, zoom=side / shorter)

    def best_of(sides: range) -> int:
        return min(sides, key=lambda side: match.misfit(with_side(side)))

    roughly = best_of(range(shorter + step, ceil(_MOST_ZOOM * shorter) + 1, step))
    return with_side(best_of(range(roughly - step + 1, roughly + step)))


def _roundings(layout: Layout) -> Iterator[Layout]:
    """With its sides rounded either way, and its middle moved by a pixel along any one axis."""
    steps = np.eye(len(layout.order), dtype=int)
    offsets = [None, *(tuple(step) for step in np.vstack([steps, -steps]).tolist())]
    for rounds_up in (False, True):
        for offset in offsets:
            yield replace(layout, rounds_up=rounds_up, offset=offset)


def _fits(layout: Layout) -> list[Layout]:
    fits = [replace(layout, fit=fit) for fit in get_args(Fit)]
    return [*fits, replace(layout, fit="as it is", middle="floor")]


def _turned(layout: Layout) -> Iterator[Layout]:
    """Every order of the axes, with every choice of them flipped."""
    axes = range(len(layout.order))
    for order in permutations(axes):
        for count in range(len(axes) + 1):
            for flipped in combinations(axes, count):
                yield replace(layout, order=order, flipped=flipped)


class _Match:
    """How well layouts of one scan match one array."""

    def __init__(self, scan: np.ndarray, made: np.ndarray) -> None:
        self._shape = scan.shape
        self.size = made.shape
        self._scan = resize(scan, _at_most(scan.shape, _FRAMED_SIDE[scan.ndim]))
        self._shrink = min(1, _FRAMED_SIDE[made.ndim] / max(made.shape))
        self._made = resize(made, _at_most(made.shape, _COMPARED_SIDE[made.ndim]))
        self._made_ranks = _ranks(self._made)
        self._misfits: dict[Layout, float] = {}

    def misfit(self, layout: Layout) -> float:
        if layout not in self._misfits:
            self._misfits[layout] = self._misfit(self._framed(layout))
        return self._misfits[layout]

    def is_clearly_better(self, layout: Layout, other: Layout) -> bool:
        return self.misfit(other) > _CLEARLY_WORSE * self.misfit(layout) + _NO_MISFIT

    def is_close(self, layout: Layout) -> bool:
        """Whether it fits well, and no better when moved, as a crop off the middle would."""
        misfit = self.misfit(layout)
        if misfit > _MOST_MISFIT:
            return False
        framed = self._framed(layout)
        moved = [np.roll(framed, step, axis) for axis in range(framed.ndim) for step in (-1, 1)]
        return min(map(self._misfit, moved)) >= misfit - _NO_MISFIT

    def _framed(self, layout: Layout) -> np.ndarray:
        framing = layout.framing(self._shape, self.size)
        assert isinstance(framing.resize, tuple)
        small = replace(
            framing,
            resize=_scaled(framing.resize, self._shrink),
            size=_scaled(framing.size, self._shrink),
        )
        return resize(small.apply(self._scan), self._made.shape)

    def _misfit(self, framed: np.ndarray) -> float:
        """One less the correlation: of values or, since windows and gamma bend those, of ranks."""
        by_value = _correlation(framed.ravel(), self._made.ravel())
        by_rank = _correlation(_ranks(framed), self._made_ranks)
        return 1 - max(by_value, by_rank)


def _ranks(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return rankdata(values)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Without its sign, since a function may swap black and white."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return abs(float(np.corrcoef(first, second)[0, 1]))


def _at_most(shape: tuple[int, ...], longest: int) -> tuple[int, ...]:
    return tuple(min(side, longest) for side in shape)


def _scaled(shape: tuple[int, ...], factor: float) -> tuple[int, ...]:
    return tuple(max(round(side * factor), 1) for side in shape)
