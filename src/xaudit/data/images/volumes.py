"""What nibabel reads becomes an array: NIfTI, Analyze and FreeSurfer's MGZ."""

from math import prod
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.spatialimages import SpatialImage

from xaudit.data.images.decoded import Decoded, Header
from xaudit.data.images.grid import Grid
from xaudit.data.images.intensity import ordinary_range
from xaudit.data.images.limits import MAX_VOXELS, check_size

# By Analyze's `orient` code (axial, coronal, sagittal): which of left, anterior and superior each
# stored axis runs to. nibabel takes every file as axial.
_ANALYZE_AXES = {0: [0, 1, 2], 1: [0, 2, 1], 2: [1, 2, 0]}


def read_volume(path: Path, axes: str) -> Decoded:
    """One channel of floats, whose axes point where `axes` says."""
    image = nib.load(path)
    assert isinstance(image, SpatialImage)
    shape = tuple(map(int, image.shape))
    check_size(shape, MAX_VOXELS)
    if prod(shape[3:]) > 1:
        raise ValueError(f"it holds several volumes, with shape {shape}")
    # Analysis tools mark voxels outside the brain as NaN. Infinities stay, to be refused.
    voxels = np.nan_to_num(image.get_fdata(dtype=np.float32), posinf=np.inf, neginf=-np.inf)
    three_axes = (*shape, 1)[:3]  # a plane gains one, and a volume loses any beyond
    affine, positioned = _geometry(image, path)
    grid = Grid.of(three_axes, affine, axes, x_first=True, positioned=positioned)
    values = grid.view(voxels)[None]
    return Decoded(values, Header(window=ordinary_range(values), grid=grid))


def _geometry(image: SpatialImage, path: Path) -> tuple[np.ndarray, bool]:
    """The affine, and whether it holds a position. A made-up one, like `np.eye(4)`, holds none."""
    affine = np.array(image.affine)
    has_origin = bool(affine[:3, 3].any())
    if isinstance(image, nib.Nifti1Pair):
        is_coded = bool(image.header["sform_code"] or image.header["qform_code"])
        return affine, is_coded and has_origin
    # SPM keeps an Analyze file's true affine in a file beside it.
    if not isinstance(image, nib.AnalyzeImage) or path.with_suffix(".mat").exists():
        return affine, has_origin

    code = int.from_bytes(image.header["orient"].tobytes())
    code %= ord("0")  # some programs write the digit, and not the number
    if code not in _ANALYZE_AXES:
        raise ValueError(
            f"programs disagree on what its Analyze orientation {code} means, so it needs "
            "converting to NIfTI"
        )
    # With the first axis mirrored, nibabel's affine counts to the left, and not to the right.
    mirror = np.diag([-1, 1, 1, 1])
    swap = np.eye(4)[:, [*_ANALYZE_AXES[code], 3]]
    return mirror @ swap @ mirror @ affine, False
