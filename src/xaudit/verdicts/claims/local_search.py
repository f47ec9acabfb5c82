"""A quick way to a matrix that gives the figures. Where it fails, nothing follows.

The solver is slow to find one from averages alone, which many matrices nearly give.
"""

from collections.abc import Sequence

import numpy as np

from xaudit.data.arrays import Floats, Ints
from xaudit.verdicts.claims.formulas import Figure, Ratio, Tally, Whole, gives, tallies_of, terms

MAX_CLASSES = 12  # since every cell is an unknown
_STARTS = 3
_FITTING_STEPS = 60
_WALKING_STEPS = 40
_NEIGHBOURS = 1000
_MOST_MOVES = 4  # that lead to a neighbour, each of one case
_TINY = 1e-9


def search(
    figures: Sequence[Figure], counts: Sequence[int | None], total: int
) -> list[Tally] | None:
    """Fit a matrix of fractions of cases, round it, and move single cases until it fits exactly.

    Args:
        figures: What the matrix must give.
        counts: The actual cases of each class, or all None if they are unknown.
        total: The number of cases.
    """
    rng = np.random.default_rng(0)
    sizes = None if None in counts else np.array(counts)
    for _ in range(_STARTS):
        matrix = _fitted(figures, len(counts), sizes, total, rng)
        for _ in range(_WALKING_STEPS):
            tallies = tallies_of(matrix.tolist())
            is_allowed = sizes is not None or all(tally.actual for tally in tallies)
            if is_allowed and all(gives(tallies, figure) for figure in figures):
                return tallies
            neighbours = _neighbours(matrix, rng, within_rows=sizes is not None)
            if len(neighbours):
                distances = (_misses(figures, neighbours, total) ** 2).sum(axis=0)
                matrix = neighbours[distances.argmin()]
    return None


def _fitted(
    figures: Sequence[Figure],
    class_count: int,
    sizes: Ints | None,
    total: int,
    rng: np.random.Generator,
) -> Ints:
    """By least squares over the logarithms of the cells, rounded to whole cases."""
    from scipy.optimize import least_squares  # which most tables never need

    def matrices(logarithms: Floats) -> Floats:
        cells = np.exp(logarithms).reshape(-1, class_count, class_count)
        if sizes is None:
            return total * cells / cells.sum(axis=(1, 2), keepdims=True)
        return sizes[:, None] * cells / cells.sum(axis=2, keepdims=True)

    def misses(logarithms: Floats) -> Floats:
        return _misses(figures, matrices(logarithms), total)[:, 0]

    def slopes(logarithms: Floats) -> Floats:
        step = 1e-6
        moved = _misses(figures, matrices(logarithms + step * np.eye(len(logarithms))), total)
        return (moved - misses(logarithms)[:, None]) / step

    start = rng.normal(2 * np.eye(class_count)).ravel()
    fit = least_squares(misses, start, slopes, bounds=(-20, 20), max_nfev=_FITTING_STEPS)
    cells = matrices(fit.x)[0]
    # Rounding the running sum keeps the total, and each row's sum where that is whole.
    running = np.round(cells.cumsum()).astype(int)
    return np.diff(running, prepend=0).reshape(cells.shape)


def _neighbours(matrix: Ints, rng: np.random.Generator, *, within_rows: bool) -> Ints:
    neighbours = np.tile(matrix, (_NEIGHBOURS, 1, 1))
    for move in range(_MOST_MOVES):
        moving = np.arange(move * _NEIGHBOURS // _MOST_MOVES, _NEIGHBOURS)
        row, column, new_row, new_column = rng.integers(len(matrix), size=(4, len(moving)))
        neighbours[moving, row, column] -= 1
        neighbours[moving, row if within_rows else new_row, new_column] += 1
    is_new = (neighbours != matrix).any(axis=(1, 2))
    return neighbours[is_new & (neighbours >= 0).all(axis=(1, 2))]


def _misses(figures: Sequence[Figure], matrices: Floats | Ints, total: int) -> Floats:
    """Figures × matrices: how far each is from the middle of the printed range, in its widths."""
    cells = matrices.astype(float)
    margins = (cells.diagonal(axis1=1, axis2=2).T, cells.sum(axis=2).T, cells.sum(axis=1).T)
    tallies = [Tally(*numbers) for numbers in zip(*margins, strict=True)]
    misses = []
    for figure in figures:
        parts = terms(figure.metric, figure.of, tallies, total, _Floats())
        weighted_sum = sum(
            weight * numerator / np.maximum(denominator, _TINY)
            for (numerator, denominator), weight in parts
        )
        value = weighted_sum / sum(part.weight for part in parts)
        low = max(float(figure.printed.low), -1)
        high = min(float(figure.printed.high), 1)
        misses.append((value - (low + high) / 2) / max(high - low, 1e-5))
    return np.array(misses)


class _Floats:
    def product(self, one: Whole, other: Whole, total: int) -> Whole:
        return one * other

    def maximum(self, numbers: Sequence[Whole], total: int) -> Whole:
        return np.max(numbers, axis=0)

    def over_roots(self, numerator: Whole, radicands: Sequence[Whole], total: int) -> Ratio:
        return Ratio(numerator, np.sqrt(np.abs(np.prod(radicands, axis=0))))
