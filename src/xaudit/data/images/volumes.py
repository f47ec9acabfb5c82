"""NIfTI and DICOM, turned so that the array's axes point where `axes` says.

"SPL" runs to superior, posterior and left: axial slices as a radiologist views them.
"""

from pathlib import Path

import nibabel as nib
import numpy as np
import pydicom
from nibabel import orientations
from pydicom.misc import is_dicom
from pydicom.pixels import apply_modality_lut

from xaudit.data.images.pictures import MAX_VOXELS, check_size

_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0])


def nifti(path: Path, axes: str) -> np.ndarray:
    image = nib.load(path)
    assert isinstance(image, nib.Nifti1Image)
    check_size(image.shape, MAX_VOXELS)
    if np.prod(image.shape[3:]) > 1:
        raise ValueError(f"it holds several volumes, with shape {image.shape}")
    # Analysis tools mark voxels outside the brain as NaN.
    voxels = np.nan_to_num(image.get_fdata(dtype=np.float32), posinf=np.inf, neginf=-np.inf)
    return _turned(voxels.reshape((*image.shape, 1)[:3]), image.affine[:3, :3], axes)


def dicom(path: Path, axes: str) -> np.ndarray:
    """One file, or a folder that holds one series."""
    files = [path]
    if path.is_dir():
        files = [each for each in path.iterdir() if each.is_file() and is_dicom(each)]
    parts = [pydicom.dcmread(file, defer_size=1024) for file in files if file.name != "DICOMDIR"]
    if (series := len({part.get("SeriesInstanceUID") for part in parts})) != 1:
        raise ValueError(f"it holds {series} DICOM series, where one is needed")
    first = parts[0]
    check_size(
        (len(parts), first.get("NumberOfFrames") or 1, first.Rows, first.Columns), MAX_VOXELS
    )
    if first.get("SamplesPerPixel", 1) > 1 and len(parts) == 1:
        return np.moveaxis(first.pixel_array, -1, 0)
    if len(parts) == 1:
        return _values(first)[None]

    across, down = np.reshape(np.array(first.ImageOrientationPatient, float), (2, 3))
    normal = np.cross(across, down)
    heights = np.array([part.ImagePositionPatient for part in parts], float) @ normal
    gaps = np.diff(np.sort(heights))
    if gaps.min() <= 0 or gaps.max() > 1.5 * gaps.min():
        raise ValueError("its slices are unevenly spaced, so one is missing or repeated")
    voxels = np.stack([_values(parts[at]) for at in np.argsort(heights)])
    return _turned(voxels, _LPS_TO_RAS @ np.column_stack([normal, down, across]), axes)


def _values(part: pydicom.Dataset) -> np.ndarray:
    values = apply_modality_lut(part.pixel_array, part).astype(np.float32)
    return -values if part.get("PhotometricInterpretation") == "MONOCHROME1" else values


def _turned(voxels: np.ndarray, directions: np.ndarray, axes: str) -> np.ndarray:
    own = orientations.io_orientation(nib.affines.from_matvec(directions))
    turn = orientations.ornt_transform(own, orientations.axcodes2ornt(tuple(axes)))
    return orientations.apply_orientation(voxels, turn).squeeze()[None]
