"""The inner loops of resampling, compiled by Numba.

Weights are laid out units × (1 + resamples), so one pass over the cases serves every resample and
the innermost loop runs along contiguous memory. Those loops are written out, since array
expressions would allocate for each case.
"""

import numpy as np

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.evaluation.stats.compiling import kernel

_TILE = 64  # resamples drawn at a time: one cache line of each unit's weights
_HALF = np.uint64(32)  # the bits in half a random word
_LOW_HALF = np.uint64(0xFFFFFFFF)


@kernel(inline="always")
def _splitmix64(counter: np.uint64) -> np.uint64:
    """The random word at a place in the stream of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel()
def draw_counts(units: int, resamples: int, seed: int) -> Ints:
    """How often each unit is drawn in each resample. Column 0 is the sample itself.

    Each column reads its own stretch of the seed's stream, so more resamples change no earlier
    one. A count is about Poisson with mean 1, and so fits a byte.
    """
    columns = 1 + resamples
    counts = np.empty((units, columns), np.uint8)
    # Drawing writes all over one resample, so it is done in a tile that has a row for each.
    tile = np.empty((_TILE, units), np.uint8)
    words = (units + 1) // 2
    picks = np.empty(2 * words, np.uint32)
    unit_count = np.uint64(units)
    for start in range(0, columns, _TILE):
        width = min(_TILE, columns - start)
        tile[:] = 0
        for row in range(width):
            stretch = (np.uint64(seed) << _HALF) + np.uint64((start + row) * words)
            for word in range(words):
                # Each half is a number x below 2³², and picks unit ⌊x · units / 2³²⌋ (Lemire 2019).
                bits = _splitmix64(stretch + np.uint64(word + 1))
                picks[2 * word] = ((bits >> _HALF) * unit_count) >> _HALF
                picks[2 * word + 1] = ((bits & _LOW_HALF) * unit_count) >> _HALF
            drawn = tile[row]
            for draw in range(units):
                drawn[picks[draw]] += 1
        for unit in range(units):
            unit_counts = counts[unit, start : start + width]
            for row in range(width):
                unit_counts[row] = tile[row, unit]
    counts[:, 0] = 1
    return counts


@kernel()
def weighted_totals(weights: Ints, starts: Ints, cells: Ints, values: Floats, size: int) -> Floats:
    """A sparse units × cells matrix, transposed and multiplied by the weights.

    The matrix is in CSR form: a unit's `cells` and `values` begin at its entry in `starts`.
    """
    columns = weights.shape[1]
    totals = np.zeros((size, columns))
    for unit in range(len(starts) - 1):
        weight = weights[unit]
        for entry in range(starts[unit], starts[unit + 1]):
            total = totals[cells[entry]]
            value = values[entry]
            for column in range(columns):
                total[column] += value * weight[column]
    return totals


@kernel(error_model="numpy")
def area_under_roc(weights: Ints, units: Ints, positive: Mask, last_of_tie: Mask) -> Floats:
    """The AUROC under each column of weights, for cases given from the highest score down.

    Lowering the threshold past a run of tied scores adds a trapezoid under the curve, of area
    (FP - FP before) × (TP + TP before) / 2. So a tie counts half. At the end, TP and FP are all
    the positives and negatives, whose product scales the area to 1. It is NaN if either is 0.
    """
    columns = weights.shape[1]
    true_positives = np.zeros(columns, np.int32)
    false_positives = np.zeros(columns, np.int32)
    true_before = np.zeros(columns, np.int32)
    false_before = np.zeros(columns, np.int32)
    twice_area = np.zeros(columns)
    for case in range(len(units)):
        weight = weights[units[case]]
        tally = true_positives if positive[case] else false_positives
        for column in range(columns):
            tally[column] += weight[column]
        if last_of_tie[case]:
            for column in range(columns):
                base = float(false_positives[column] - false_before[column])
                both_sides = float(true_positives[column] + true_before[column])
                twice_area[column] += base * both_sides
            for column in range(columns):
                true_before[column] = true_positives[column]
                false_before[column] = false_positives[column]
    return twice_area / (2.0 * true_positives * false_positives)


@kernel(error_model="numpy")
def area_under_precision(weights: Ints, units: Ints, positive: Mask, last_of_tie: Mask) -> Floats:
    """Average precision under each column of weights, for cases from the highest score down.

    Each run of tied scores adds its positives, TP - TP before, times the precision at its end,
    TP / (TP + FP). The sum is divided by all the positives, and is NaN without any.
    """
    columns = weights.shape[1]
    true_positives = np.zeros(columns, np.int32)
    false_positives = np.zeros(columns, np.int32)
    true_before = np.zeros(columns, np.int32)
    area = np.zeros(columns)
    tie_has_positive = False  # a run without one adds nothing, and is skipped for speed
    for case in range(len(units)):
        weight = weights[units[case]]
        tally = true_positives if positive[case] else false_positives
        for column in range(columns):
            tally[column] += weight[column]
        tie_has_positive |= positive[case]
        if tie_has_positive and last_of_tie[case]:
            for column in range(columns):
                gained = float(true_positives[column] - true_before[column])
                # A resample may have drawn none of the cases so far, and then gains 0.
                predicted = max(float(true_positives[column] + false_positives[column]), 1.0)
                area[column] += gained * float(true_positives[column]) / predicted
                true_before[column] = true_positives[column]
            tie_has_positive = False
    return area / true_positives
