"""The lateral ventricles of an axial T1 slice, from its own intensities. For display, not measurement."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu


def find_ventricles(plane: np.ndarray) -> np.ndarray:
    """Dark fluid that reaches into the core of the brain."""
    plane = ndimage.gaussian_filter(plane, max(plane.shape) / 224)
    if not np.ptp(plane):
        return np.zeros(plane.shape, bool)
    tissue = plane > threshold_otsu(plane)
    reach = max(plane.shape) // 20 + 1  # enough to close the sulci
    brain = ndimage.binary_fill_holes(
        ndimage.binary_closing(np.pad(tissue, reach), iterations=reach)
    )
    depth = ndimage.distance_transform_edt(brain)[reach:-reach, reach:-reach]
    pools, _ = ndimage.label(~tissue & (depth > 0.35 * depth.max()))
    return np.isin(pools, np.setdiff1d(pools[depth > 0.7 * depth.max()], [0]))
