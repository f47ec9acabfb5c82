"""The subject bootstrap, as case weights that every statistic shares."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, Mask, dense
from xaudit.evaluation.stats import kernels

# Beyond this many weights, subjects are resampled in random bundles. Bundles are independent
# as subjects are, so the intervals are as valid, and memory stays bounded.
MAX_WEIGHTS = 200_000_000


@dataclass(frozen=True, eq=False)
class Weights:
    """Statistics return an array: the estimate at 0, then one value for each resample."""

    matrix: Ints  # units × (1 + resamples)
    units: Ints  # each case's row in the matrix

    def take(self, cases: Ints | Mask) -> "Weights":
        return Weights(self.matrix, self.units[cases])

    def totals(self, cells: Ints | Mask, size: int, values: Floats | None = None) -> Floats:
        """The weighted sum of `values`, or count of cases, in each of `size` cells."""
        values = np.ones(len(cells)) if values is None else values.astype(float)
        by_unit = csr_array((values, (self.units, cells)), shape=(len(self.matrix), size))
        starts, columns = by_unit.indptr.astype(np.int64), by_unit.indices.astype(np.int64)
        return kernels.weighted_totals(self.matrix, starts, columns, by_unit.data, size)

    def mean(self, values: Floats | Mask) -> Floats:
        everyone = np.zeros(len(values), np.int64)
        return ratio(self.totals(everyone, 1, 1.0 * values)[0], self.totals(everyone, 1)[0])


def bootstrap(subjects: Ints, resamples: int, seed: int) -> Weights:
    """Draw subjects with replacement. The same subjects and seed give the same draws."""
    units = dense(subjects)
    size = int(units.max()) + 1
    if size > (bundles := MAX_WEIGHTS // resamples):
        units, size = (seeds.generator(seed, "bundles").permutation(size) % bundles)[units], bundles
    return Weights(_draw(size, resamples, seeds.derive(seed, "bootstrap")), units)


@lru_cache(maxsize=1)
def _draw(units: int, resamples: int, seed: int) -> Ints:
    return kernels.draw_counts(units, resamples, seed)


def unweighted(cases: int) -> Weights:
    """For an estimate alone."""
    return Weights(np.ones((1, 1), np.uint8), np.zeros(cases, np.int64))


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return part / np.where(whole > 0, whole, np.nan)
