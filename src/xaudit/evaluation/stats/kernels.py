"""The inner loops of resampling.

Weights are laid out units × resamples, so one pass over the cases serves every resample and
the innermost loop runs along contiguous memory.
"""

import numpy as np
from numba import njit

from xaudit.data.cohort import Floats, Ints, Mask

_TILE = 64


@njit(cache=True, nogil=True)
def draw_counts(units: int, resamples: int, seed: int) -> Ints:
    """How often each unit is drawn in each resample. Column 0 is the sample itself."""
    counts = np.empty((units, 1 + resamples), np.uint8)
    tile = np.empty((_TILE, units), np.uint8)
    picks = np.empty(units + 1, np.uint32)
    half, size = np.uint64(32), np.uint64(units)
    pairs = (units + 1) // 2
    for start in range(0, 1 + resamples, _TILE):
        width = min(_TILE, 1 + resamples - start)
        tile[:] = 0
        for row in range(width):
            first = (np.uint64(seed) << half) + np.uint64((start + row) * pairs)
            for at in range(pairs):
                # SplitMix64 (Steele, Lea and Flood 2014); each half of its output picks a unit.
                bits = (first + np.uint64(at + 1)) * np.uint64(0x9E3779B97F4A7C15)
                bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                bits ^= bits >> np.uint64(31)
                picks[2 * at] = ((bits >> half) * size) >> half
                picks[2 * at + 1] = ((bits & np.uint64(0xFFFFFFFF)) * size) >> half
            drawn = tile[row]
            for at in range(units):
                drawn[picks[at]] += 1
        for unit in range(units):
            target = counts[unit, start : start + width]
            for row in range(width):
                target[row] = tile[row, unit]
    counts[:, 0] = 1
    return counts


@njit(cache=True, nogil=True)
def weighted_totals(weights: Ints, starts: Ints, cells: Ints, values: Floats, size: int) -> Floats:
    """A sparse units × cells matrix, in CSR form, transposed and multiplied by the weights."""
    totals = np.zeros((size, weights.shape[1]))
    for unit in range(len(starts) - 1):
        weight = weights[unit]
        for entry in range(starts[unit], starts[unit + 1]):
            total, value = totals[cells[entry]], values[entry]
            for at in range(len(weight)):
                total[at] += value * weight[at]
    return totals


@njit(cache=True, nogil=True, error_model="numpy")
def area_under_roc(weights: Ints, units: Ints, positive: Mask, last_of_tie: Mask) -> Floats:
    """Cases come from the highest score down. A tie counts half."""
    width = weights.shape[1]
    true, true_before = np.zeros(width, np.int32), np.zeros(width, np.int32)
    false, false_before = np.zeros(width, np.int32), np.zeros(width, np.int32)
    twice_area = np.zeros(width)
    for case in range(len(units)):
        weight, tally = weights[units[case]], true if positive[case] else false
        for at in range(width):
            tally[at] += weight[at]
        if last_of_tie[case]:
            for at in range(width):
                twice_area[at] += float(false[at] - false_before[at]) * float(
                    true[at] + true_before[at]
                )
            for at in range(width):
                true_before[at], false_before[at] = true[at], false[at]
    return twice_area / (2.0 * true * false)


@njit(cache=True, nogil=True, error_model="numpy")
def area_under_precision(weights: Ints, units: Ints, positive: Mask, last_of_tie: Mask) -> Floats:
    """Cases come from the highest score down. Tied cases share one precision."""
    width = weights.shape[1]
    true, true_before = np.zeros(width, np.int32), np.zeros(width, np.int32)
    false = np.zeros(width, np.int32)
    area = np.zeros(width)
    gained = False
    for case in range(len(units)):
        weight, tally = weights[units[case]], true if positive[case] else false
        for at in range(width):
            tally[at] += weight[at]
        gained |= positive[case]
        if gained and last_of_tie[case]:
            for at in range(width):
                called = max(float(true[at] + false[at]), 1.0)
                area[at] += float(true[at] - true_before[at]) * float(true[at]) / called
                true_before[at] = true[at]
            gained = False
    return area / true
