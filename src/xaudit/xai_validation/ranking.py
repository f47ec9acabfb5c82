"""Features and pixels in the order of their relevance. No tie is broken by position."""

import numpy as np

from xaudit.data.arrays import Floats, Ints
from xaudit.data.images.resizing import resize

_TIE_BREAK_CELLS = 5  # along each axis of a heatmap


def ranks(relevance: Floats, rng: np.random.Generator) -> Ints:
    """Each feature's rank along the last axis, from 0 for the most relevant."""
    tie_breaks = rng.random(relevance.shape)
    return np.lexsort([tie_breaks, -relevance]).argsort(axis=-1)


def random_ranks(shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    """Ranks along the last axis that say nothing."""
    return ranks(np.zeros(shape), rng)


def reversed_ranks(order: Ints) -> Ints:
    """The same ranks, from 0 for the least relevant."""
    return order.shape[-1] - 1 - order


def pixel_ranks(heatmap: Floats, rng: np.random.Generator) -> Floats:
    """For each pixel, the share of all pixels that are more relevant.

    Ties are broken by a smooth field: scattered pixels would be filled in without loss, which
    would flatter any map that is zero in places.
    """
    tie_breaks = resize(rng.random((_TIE_BREAK_CELLS,) * heatmap.ndim), heatmap.shape)
    most_relevant_first = np.lexsort([tie_breaks.ravel(), -heatmap.ravel()])
    shares = np.empty(heatmap.size, np.float32)
    shares[most_relevant_first] = np.arange(heatmap.size) / heatmap.size
    return shares.reshape(heatmap.shape)
