"""The lateral ventricles of an axial T1 slice, by its intensities. For display, not measurement."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

_SIDE_PER_SIGMA = 224  # a slice of this side is smoothed over one pixel
_SIDE_PER_REACH = 20  # closing over a twentieth of the side bridges the sulci
# Depths below the brain's surface, as shares of the greatest.
_BELOW_SULCI = 0.35
_CORE = 0.7


def find_ventricles(plane: np.ndarray) -> np.ndarray:
    """A mask of the dark fluid that reaches into the core of the brain."""
    smooth = ndimage.gaussian_filter(plane, sigma=max(plane.shape) / _SIDE_PER_SIGMA)
    if np.ptp(smooth) == 0:
        return np.zeros(plane.shape, bool)
    is_tissue = smooth > threshold_otsu(smooth)
    depth = _depth_in_brain(is_tissue)
    is_deep_fluid = ~is_tissue & (depth > _BELOW_SULCI * depth.max())
    pools, _ = ndimage.label(is_deep_fluid)
    pools_in_core = pools[is_deep_fluid & (depth > _CORE * depth.max())]
    return np.isin(pools, pools_in_core)


def _depth_in_brain(is_tissue: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the outside of the brain."""
    reach = max(is_tissue.shape) // _SIDE_PER_REACH + 1
    padded = np.pad(is_tissue, reach)  # or closing would eat into a brain that nears the edge
    closed = ndimage.binary_closing(padded, iterations=reach)
    brain = ndimage.binary_fill_holes(closed)
    return ndimage.distance_transform_edt(brain)[reach:-reach, reach:-reach]
