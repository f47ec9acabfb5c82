"""How well one heatmap covers one region."""

import numpy as np

from xaudit.data.arrays import Floats, Mask
from xaudit.record.measures.explanations import (
    BOX_ACCURACY,
    BOX_IOU,
    IOU,
    LOCALISATION,
    POINTING_GAME,
    RELEVANCE_MASS,
)
from xaudit.record.measures.measure import Measure

_IOU_OF_A_HIT = 0.5


def is_empty(heatmap: Floats) -> bool:
    """Whether its positive part is constant, so that it points nowhere."""
    return bool(np.ptp(heatmap.clip(0)) == 0)


def overlaps(heatmap: Floats, region: Mask, threshold: float) -> dict[Measure, float]:
    """Each measure of `LOCALISATION`. An empty map misses.

    Args:
        heatmap: Only its positive part counts.
        region: A mask of the same size that is not empty.
        threshold: The share of its peak at which the map is cut.
    """
    if is_empty(heatmap):
        return dict.fromkeys(LOCALISATION, 0.0)
    relevance = heatmap.clip(0)
    peak = relevance.max()
    hot = relevance >= threshold * peak
    iou = _iou(hot, region)
    return {
        IOU: iou,
        BOX_ACCURACY: 1.0 if iou >= _IOU_OF_A_HIT else 0.0,
        BOX_IOU: _iou(_bounding_box(hot), _bounding_box(region)),
        POINTING_GAME: region[relevance == peak].mean(),  # a plateau hits by its share inside
        RELEVANCE_MASS: share_inside(relevance, region),
    }


def share_inside(relevance: Floats, region: Mask) -> float:
    """The share of a map without negative values that lies in the region, or 0 if it is all 0."""
    total = relevance.sum()
    if total == 0:
        return 0.0
    return relevance[region].sum() / total


def _iou(first: Mask, second: Mask) -> float:
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def _bounding_box(mask: Mask) -> Mask:
    from scipy.ndimage import find_objects

    (extent,) = find_objects(mask.view(np.uint8))
    box = np.zeros_like(mask)
    box[extent] = True
    return box
