"""A NIfTI file becomes an array."""

from math import prod
from pathlib import Path

import nibabel as nib
import numpy as np

from xaudit.data.images.limits import MAX_VOXELS, check_size
from xaudit.data.images.orientation import oriented


def read_nifti(path: Path, axes: str) -> np.ndarray:
    """One channel of floats, whose axes point where `axes` says."""
    image = nib.load(path)
    assert isinstance(image, nib.Nifti1Image)
    check_size(image.shape, MAX_VOXELS)
    if prod(image.shape[3:]) > 1:
        raise ValueError(f"it holds several volumes, with shape {image.shape}")
    # Analysis tools mark voxels outside the brain as NaN. Infinities stay, to be refused.
    voxels = np.nan_to_num(image.get_fdata(dtype=np.float32), posinf=np.inf, neginf=-np.inf)
    three_axes = (*image.shape, 1)[:3]  # a plane gains one, and a volume loses any beyond
    return oriented(voxels.reshape(three_axes), image.affine[:3, :3], axes)
