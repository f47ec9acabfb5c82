"""Which values are black and white, such that no odd pixel or odd file decides for the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Scanners fill the corners outside their field of view with a value such as -2000.
_BELOW_AIR = -1100  # in Hounsfield units, with room for noise
_PADDING_GAP = 400
# Overflow, burned-in marks and padding in unsigned pixels end up at the top of a 16-bit range.
_CEILINGS = (32767, 65535)
# An odd value lies beyond the others by so many times their whole range.
_SPIKE_GAP = 3
_CEILING_SPIKE_GAP = 1
_FILL_GAP = 7
_MOST_SPIKES = 0.01  # of the pixels
_LARGEST_SPIKE = 3  # adjoining pixels; more may be a small lesion

_FEWEST_BITS = 8  # a picture that stays below 255 is dark, and not of fewer bits
_USUAL_WHITE = 4095  # most scanners give 12 bits
_MOST_ODD_FILES = 0.1
_SAMPLE = 10_000  # pixels that tell how bright a picture is


def ordinary_range(values: np.ndarray) -> tuple[float, float]:
    """The least and greatest value, leaving out padding and lone spikes far from all others.

    An image without such values gets exactly its own minimum and maximum.
    """
    # As Python numbers, since their difference can overflow the array's own type.
    low = values.min().item()
    high = values.max().item()
    if low == high or not np.isfinite([low, high]).all():
        return low, high
    low = _above_padding(values, low, high)
    high = _below_fill(values, low, high)
    if _are_few(values > (low + high) / 2):
        return low, _below_spikes(values, low, high)
    if _are_few(values < (low + high) / 2):
        return -_below_spikes(-values.astype(float), -high, -low), high
    return low, high


def _above_padding(values: np.ndarray, low: float, high: float) -> float:
    if low >= _BELOW_AIR:
        return low
    is_lowest = values == low
    next_lowest = values[~is_lowest].min().item()
    # The tail of widely spread signed values has gaps too, but each of its values occurs once.
    is_no_tail = next_lowest >= _BELOW_AIR or np.count_nonzero(is_lowest) > 1
    is_padding = is_no_tail and next_lowest - low >= _PADDING_GAP
    return next_lowest if is_padding and next_lowest < high else low


def _below_fill(values: np.ndarray, low: float, high: float) -> float:
    if high < min(_CEILINGS):
        return high
    next_highest = values[values != high].max().item()
    is_fill = high - next_highest > _FILL_GAP * (next_highest - low) > 0
    return next_highest if is_fill else high


def _are_few(is_odd: np.ndarray) -> bool:
    return int(np.count_nonzero(is_odd)) <= max(1, _MOST_SPIKES * is_odd.size)


def _below_spikes(values: np.ndarray, low: float, high: float) -> float:
    """The greatest value that is no spike. Spikes of several heights are peeled off in turn."""
    gap_needed = _CEILING_SPIKE_GAP if high in _CEILINGS else _SPIKE_GAP
    ordinary = high
    top = high
    while True:
        is_spike = values > (low + top) / 2
        if not _are_few(is_spike) or not is_spike.any():
            return ordinary
        next_top = values[~is_spike].max().item()
        if not low < next_top < top:
            return ordinary
        gap = values[is_spike].min().item() - next_top
        if gap > gap_needed * (next_top - low) and _are_specks(is_spike):
            ordinary = next_top
        top = next_top
        gap_needed = _SPIKE_GAP


def _are_specks(is_spike: np.ndarray) -> bool:
    from scipy import ndimage

    specks, _ = ndimage.label(is_spike.any(axis=0))
    return np.bincount(specks[specks > 0]).max() <= _LARGEST_SPIKE


@dataclass(frozen=True)
class Levels:
    """How bright a 16-bit picture is."""

    peak: int  # of its ordinary pixels
    bright: float  # the level that a twentieth of its pixels reach
    mean: float

    @staticmethod
    def of(values: np.ndarray) -> "Levels":
        _, peak = ordinary_range(values)
        stride = values.size // _SAMPLE | 1  # odd, so that it keeps to no few columns
        sample = values.ravel()[::stride].clip(max=peak)
        return Levels(int(peak), float(np.quantile(sample, 0.95)), float(sample.mean()))


def whites_of(pictures: Sequence[Levels]) -> list[int]:
    """The white of each 16-bit picture of a cohort: the largest value of the bits in use.

    Scanners store 10 or 12 bits in 16, which the format's own range would show as black. Pictures
    share one white, so that a dark one stays dark, but a few odd ones have no say in it.
    """
    peaks = np.array([picture.peak for picture in pictures])
    means = np.array([picture.mean for picture in pictures])
    # A file of more bits is, on average, brighter than the usual picture's white.
    has_more_bits = means > _white_above(np.quantile(peaks, 1 - _MOST_ODD_FILES, method="lower"))
    ordinary_peaks = np.sort(peaks[~has_more_bits])
    white = _white_above(ordinary_peaks[-1])
    if len(ordinary_peaks) > 2:
        runner_up, highest = ordinary_peaks[-2:]
        white_without = _white_above(runner_up)
        if highest > 2 * runner_up > 0 or white_without == _USUAL_WHITE:
            white = white_without
    # One that is deeper than the others keeps its own white. One with a bright patch is clipped.
    return [_white_above(each.peak) if each.bright > white else white for each in pictures]


def _white_above(peak: float) -> int:
    return 2 ** max(int(peak).bit_length(), _FEWEST_BITS) - 1
