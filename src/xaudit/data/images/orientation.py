"""A volume is turned so that its array's axes point the same way, however it was stored."""

import numpy as np
from nibabel import affines, orientations


def oriented(voxels: np.ndarray, directions: np.ndarray, axes: str) -> np.ndarray:
    """The volume as one channel, without any axis of length 1.

    Args:
        voxels: As stored.
        directions: A column for each stored axis: where it points, as right, anterior and superior.
        axes: Where the axes are to point. "SPL" runs to superior, posterior and left, which gives
            axial slices as a radiologist views them.
    """
    stored = orientations.io_orientation(affines.from_matvec(directions))
    wanted = orientations.axcodes2ornt(tuple(axes))
    turned = orientations.apply_orientation(voxels, orientations.ornt_transform(stored, wanted))
    return turned.squeeze()[None]
