"""The subject bootstrap, as case weights that every statistic shares."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask, dense
from xaudit.evaluation.stats import kernels

# Beyond this many weights, subjects are resampled in random bundles. Bundles are independent
# as subjects are, so the intervals are as valid, and memory stays bounded.
MAX_WEIGHTS = 200_000_000


@dataclass(frozen=True, eq=False)
class Weights:
    """How often each case counts, in the estimate and in each resample.

    Cases are resampled in units, which are subjects unless there are very many. Statistics
    return an array: the estimate at 0, then one value for each resample.

    Attributes:
        matrix: Units × (1 + resamples): how often each unit was drawn.
        units: Each case's row in `matrix`. So `matrix[units]` holds the cases' own weights.
    """

    matrix: Ints
    units: Ints

    def take(self, cases: Ints | Mask) -> "Weights":
        """The weights of some cases, in the same resamples.

        Args:
            cases: Their positions, or a mask over all cases.
        """
        return Weights(self.matrix, self.units[cases])

    def totals(self, cells: Ints | Mask, size: int, values: Floats | Mask | None = None) -> Floats:
        """Weighted sums by cell, such as a class or a bin: `size` × (1 + resamples).

        Args:
            cells: The cell of each case, from 0 to `size` - 1.
            size: The number of cells.
            values: A number for each case. Without it, cases are counted.
        """
        if values is None:
            values = np.ones(len(cells))
        # Building this matrix adds up a unit's cases, so each unit is weighted only once a cell.
        shape = (len(self.matrix), size)
        by_unit = csr_array((np.asarray(values, float), (self.units, cells)), shape=shape)
        return kernels.weighted_totals(
            weights=self.matrix,
            starts=by_unit.indptr.astype(np.int64),
            cells=by_unit.indices.astype(np.int64),
            values=by_unit.data,
            size=size,
        )

    def mean(self, values: Floats | Mask) -> Floats:
        """The mean over cases, then the mean in each resample: NaN if that drew none of them.

        Args:
            values: A number for each case, or a mask, whose mean is a share.
        """
        one_cell = np.zeros(len(values), np.int64)
        (sums,) = self.totals(one_cell, 1, values)
        (counts,) = self.totals(one_cell, 1)
        return ratio(sums, counts)


def bootstrap(subjects: Ints, resamples: int, seed: int) -> Weights:
    """Draw subjects with replacement. The same subjects and seed give the same draws."""
    units = dense(subjects)
    unit_count = int(units.max()) + 1
    most_units = MAX_WEIGHTS // resamples
    if unit_count > most_units:
        bundle_of_subject = seeds.generator(seed, "bundles").permutation(unit_count) % most_units
        units = bundle_of_subject[units]
        unit_count = most_units
    return Weights(_draw(unit_count, resamples, seeds.derive(seed, "bootstrap")), units)


@lru_cache(maxsize=1)
def _draw(units: int, resamples: int, seed: int) -> Ints:
    """One model after another asks for the same draws, which can take 200 MB."""
    return kernels.draw_counts(units, resamples, seed)


def unweighted(cases: int) -> Weights:
    """For an estimate alone: all cases share one unit, whose weight is 1."""
    return Weights(np.ones((1, 1), np.uint8), np.zeros(cases, np.int64))


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and NaN where there is nothing to divide by."""
    return part / np.where(whole > 0, whole, np.nan)
