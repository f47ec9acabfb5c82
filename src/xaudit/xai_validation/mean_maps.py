"""Coarse means of maps over many people, so that the record shows nobody's scan."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.arrays import Floats, Mask, count
from xaudit.data.images.resizing import fitted
from xaudit.record.finding import Curve
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY
from xaudit.xai_validation.explained import Explained

_SHOWN_SIZE = (28, 28)
_SHADE_DIGITS = 2


def can_be_shown(explained: Explained, cases: Mask) -> bool:
    """Whether a mean over these cases rests on enough people."""
    return count(explained.sample.predictions.subjects[cases]) >= SUBJECTS_PER_SUMMARY


def mean_heatmaps(explained: Explained) -> Iterator[Curve]:
    """A picture for each class that enough people were called. Each map counts alike."""
    predictions = explained.sample.predictions
    # An empty map adds nothing to the picture, and so hides nobody in it.
    adds_something = explained.values.reshape(len(explained), -1).max(axis=1) > 0
    for target, name in enumerate(predictions.classes):
        called = predictions.predicted == target
        if not can_be_shown(explained, called & adds_something):
            continue
        heatmaps = (explained.values[row] for row in np.flatnonzero(called))
        total = np.asarray(sum(_with_peak_at_one(heatmap.clip(0)) for heatmap in heatmaps))
        yield picture(explained, f"called {name}", total)


def picture(explained: Explained, name: str, total: Floats) -> Curve:
    """A sum of maps as a small plane of shades in 0..1. A volume is averaged over its depth."""
    plane = total.mean(axis=0) if total.ndim == 3 else total
    shades = _with_peak_at_one(fitted(plane, _SHOWN_SIZE)).astype(float).round(_SHADE_DIGITS)
    where = explained.where(picture=name)
    return Curve(kind="mean_map", where=where, series={"shade": shades.ravel().tolist()})


def _with_peak_at_one(relevance: Floats) -> Floats:
    peak = relevance.max()
    if peak == 0:
        return relevance
    return relevance / peak
