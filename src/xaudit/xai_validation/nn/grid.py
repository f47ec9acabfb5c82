"""How a layer's output lies over the image, fitted to where each of its cells responds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from math import prod
from typing import NamedTuple

import numpy as np
from torch import Tensor

from xaudit.data.arrays import Floats

_MOST_EXTRA_TOKENS = 16  # class and register tokens, which stand for no patch
_MOST_OBLONG = 8  # a patch's longest side, in its shortest
_LEAST_RESPONDING = 0.25  # of the cells, of which a network may mask many
_LEAST_MIRRORED = 0.15  # travel: mirroring is rare, and a faint trend must not turn a map over
_FEW_CELLS = 16  # fewer can line up by chance, so that more is asked of them


class _Bar(NamedTuple):
    """What a layout must reach on each axis."""

    correlation: float  # between a cell's place and where it responds
    travel: float  # how far the responses move over the whole axis, in sides of the image


_BAR = _Bar(correlation=0.6, travel=0.02)
_BAR_FOR_FEW = _Bar(correlation=0.8, travel=0.25)


@dataclass(frozen=True)
class Grid:
    """The layout of one case's output.

    Attributes:
        shape: That of the output for a batch of one case.
        channel_axis: The axis of that shape which holds the channels, if there are several.
        first: With the other axes flattened, the position of the first cell. Class tokens stand
            before it, or after the last.
        sides: The number of cells along each axis, in the order in which they are stored.
        order: For each axis of the image, which of those runs along it.
        mirrored: The axes of the image along which the cells run backwards.
    """

    shape: tuple[int, ...]
    channel_axis: int | None
    first: int
    sides: tuple[int, ...]
    order: tuple[int, ...]
    mirrored: tuple[int, ...] = ()

    @property
    def cells(self) -> tuple[int, ...]:
        """How many lie along each axis of the image."""
        return tuple(self.sides[axis] for axis in self.order)

    @property
    def resolved_axes(self) -> int:
        """The number of axes along which it tells places apart."""
        return sum(side > 1 for side in self.sides)

    @property
    def has_few_cells(self) -> bool:
        return prod(self.sides) < _FEW_CELLS

    def shrunk_to(self, shape: tuple[int, ...]) -> "Grid | None":
        """The layout of a later output whose axes mean the same, or None if these are tokens."""
        cell_axes = _cell_axes(self.shape, self.channel_axis)
        if len(cell_axes) != self.resolved_axes or self.channel_axis is None:
            return None
        sides = (*(shape[axis] for axis in cell_axes), *self.sides[len(cell_axes) :])
        holds_nothing_else = prod(shape) == prod(sides) * shape[self.channel_axis]
        has_grown = any(side > before for side, before in zip(sides, self.sides, strict=True))
        if has_grown or prod(sides) == 1 or not holds_nothing_else:
            return None
        return replace(self, shape=shape, sides=sides)

    def arrange(self, output: Tensor) -> Tensor:
        """Cases × channels × cells, from the output for one case or for several stacked."""
        output = output.reshape(-1, *self.shape)
        if self.channel_axis is None:
            by_channel = output.unsqueeze(1)
        else:
            by_channel = output.movedim(self.channel_axis + 1, 1)
        cells = by_channel.flatten(2).narrow(2, self.first, prod(self.sides))
        upright = cells.unflatten(2, self.sides).permute(0, 1, *(2 + axis for axis in self.order))
        return upright.flip([2 + axis for axis in self.mirrored])


def fit_grid(changes: Sequence[Tensor], size: Sequence[int]) -> Grid | None:
    """The layout that best explains how an output changed, or None if it does not follow position.

    Args:
        changes: For each axis of the image, the squared change in the output as each of some equal
            slabs across that axis was disturbed: slabs × the output's shape.
        size: That of the image.
    """
    shape = tuple(changes[0].shape[1:])
    if shape[0] > 1 and _holds_copies(changes[0]):
        of_first = fit_grid([change[:, :1] for change in changes], size)
        return of_first and replace(of_first, shape=shape)

    long_axes = [axis for axis, side in enumerate(shape) if side > 1]
    best_rank = (0, 0.0)
    best = None
    for channel_axis in [*long_axes, None]:
        places = None
        for grid in _layouts(shape, channel_axis, size):
            if places is None:
                places = _places(changes, channel_axis)
            if np.nanmax(np.abs(places), initial=0) < _BAR.travel / 4:
                break
            if grid.resolved_axes < best_rank[0]:
                continue
            fitted = _fit(grid, places)
            if fitted is None:
                continue
            mirrored_grid, explained = fitted
            if (grid.resolved_axes, explained) > best_rank:
                best_rank = grid.resolved_axes, explained
                best = mirrored_grid
    return best


def _holds_copies(change: Tensor) -> bool:
    """A network whose batch has a fixed size is given the one case several times."""
    spread = (change - change[:, :1]).abs().max()
    return bool(spread <= 1e-3 * change.max())


def _layouts(
    shape: tuple[int, ...], channel_axis: int | None, size: Sequence[int]
) -> Iterator[Grid]:
    """Every way to read the other axes: as those of the image, or as one row of tokens."""

    def in_each_order(first: int, sides: list[int]) -> Iterator[Grid]:
        padded = (*sides, *[1] * (len(size) - len(sides)))
        for order in permutations(range(len(size))):
            yield Grid(shape, channel_axis, first, padded, order)

    sides = [shape[axis] for axis in _cell_axes(shape, channel_axis)]
    if 2 <= len(sides) <= len(size):
        yield from in_each_order(0, sides)
    if len(sides) != 1 or channel_axis is None:
        return
    if len(shape) >= len(size) + 2:  # a grid that has shrunk to a single row
        yield from in_each_order(0, sides)
    for first, patches in _token_readings(sides[0], image_axes=len(size)):
        for grid in in_each_order(first, patches):
            # Tokens that are stored window by window would pass for a grid of thin stripes.
            patch = [side / cells for side, cells in zip(size, grid.cells, strict=True)]
            if max(patch) <= _MOST_OBLONG * min(patch):
                yield grid


def _cell_axes(shape: tuple[int, ...], channel_axis: int | None) -> list[int]:
    return [axis for axis, side in enumerate(shape) if side > 1 and axis != channel_axis]


def _token_readings(tokens: int, image_axes: int) -> Iterator[tuple[int, list[int]]]:
    """The position of the first patch, and the sides of the grid of patches."""
    for extra in range(min(_MOST_EXTRA_TOKENS, tokens // 2 + 1) + 1):
        for factors in range(2, image_axes + 1):
            for sides in _factorings(tokens - extra, factors):
                for first in {0, extra}:
                    yield first, sides


def _factorings(number: int, factors: int) -> Iterator[list[int]]:
    """Every ordered product of so many factors, each at least 2."""
    if factors == 1:
        yield [number]
        return
    for factor in range(2, number // 2 + 1):
        if number % factor == 0:
            for rest in _factorings(number // factor, factors - 1):
                yield [factor, *rest]


def _places(changes: Sequence[Tensor], channel_axis: int | None) -> Floats:
    """Where each cell responds: image axes × cells, in sides of the image from the mean place.

    A cell that never responded has NaN.
    """
    places = []
    for change in changes:
        if channel_axis is not None:
            change = change.sum(channel_axis + 1)
        energy = change.flatten(1).double()
        # A network may heed one slab far more than another, which says nothing about layout.
        energy = (energy / energy.sum(1, keepdim=True)).nan_to_num()
        slab_centres = energy.new_tensor(_centres(len(energy)))
        place = slab_centres @ energy / energy.sum(0)
        places.append(place - place.nanmean())
    return np.stack([place.numpy() for place in places])


def _centres(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _fit(grid: Grid, places: Floats) -> tuple[Grid, float] | None:
    """The grid with its mirrored axes, and the share of the places' variance that it explains.

    Tokens that it leaves out count as unexplained, so that dropping a row of patches never pays.
    """
    cells = prod(grid.sides)
    observed = places[:, grid.first : grid.first + cells]
    responded = ~np.isnan(observed).any(axis=0)
    if responded.sum() < max(_LEAST_RESPONDING * cells, min(cells, _FEW_CELLS)):
        return None
    indices = np.unravel_index(np.flatnonzero(responded), grid.sides)

    bar = _BAR_FOR_FEW if grid.has_few_cells else _BAR
    explained = 0.0
    mirrored = []
    for image_axis, stored_axis in enumerate(grid.order):
        side = grid.sides[stored_axis]
        if side == 1:
            continue
        index = indices[stored_axis]
        if index.min() == index.max():
            return None
        expected = (index - index.mean()) / side
        place = observed[image_axis, responded]
        place = place - place.mean()
        travel = expected @ place / (expected @ expected)
        along_axis = travel**2 * (expected @ expected)
        if abs(travel) < bar.travel or along_axis < bar.correlation**2 * (place @ place):
            return None
        if -_LEAST_MIRRORED < travel < 0:
            return None
        explained += along_axis
        if travel < 0:
            mirrored.append(image_axis)
    return replace(grid, mirrored=tuple(mirrored)), float(explained / np.nansum(places**2))
