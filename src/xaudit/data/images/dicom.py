"""A DICOM file, or a folder that holds one series, becomes an array."""

from pathlib import Path

import numpy as np
import pydicom
from pydicom.misc import is_dicom
from pydicom.pixels import apply_modality_lut

from xaudit.data.images.limits import MAX_VOXELS, check_size
from xaudit.data.images.orientation import oriented

# DICOM's coordinates run to left, posterior and superior; nibabel's to right, anterior and superior.
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0])
_MAX_GAP_RATIO = 1.5  # of the widest gap between slices to the narrowest; a lost slice makes it 2
_DEFERRED_BYTES = 1024  # larger elements, such as the pixels, are read only when used


def read_dicom(path: Path, axes: str) -> np.ndarray:
    """Channels × (depth ×) height × width. The axes of a series point where `axes` says."""
    slices = _read_headers(path)
    first = slices[0]
    frames = first.get("NumberOfFrames") or 1
    check_size((len(slices), frames, first.Rows, first.Columns), MAX_VOXELS)
    if len(slices) > 1:
        return _stack(slices, axes)
    is_colour = first.get("SamplesPerPixel", 1) > 1
    if is_colour:
        return np.moveaxis(first.pixel_array, -1, 0)
    return _grey_values(first)[None]


def _read_headers(path: Path) -> list[pydicom.Dataset]:
    files = [path]
    if path.is_dir():
        files = [entry for entry in path.iterdir() if entry.is_file() and is_dicom(entry)]
    files = [file for file in files if file.name != "DICOMDIR"]  # an index, without pixels
    datasets: list[pydicom.Dataset] = [
        pydicom.dcmread(file, defer_size=_DEFERRED_BYTES) for file in files
    ]
    series = {dataset.get("SeriesInstanceUID") for dataset in datasets}
    if len(series) != 1:
        raise ValueError(f"it holds {len(series)} DICOM series, where one is needed")
    return datasets


def _stack(slices: list[pydicom.Dataset], axes: str) -> np.ndarray:
    """Slices are ordered by where they lie, since file names and instance numbers need not say."""
    # The directions along a row and down a column (DICOM PS3.3, C.7.6.2.1.1).
    across, down = np.array(slices[0].ImageOrientationPatient, float).reshape(2, 3)
    normal = np.cross(across, down)
    positions = np.array([dataset.ImagePositionPatient for dataset in slices], float)
    heights = positions @ normal
    gaps = np.diff(np.sort(heights))
    if gaps.min() <= 0 or gaps.max() > _MAX_GAP_RATIO * gaps.min():
        raise ValueError("its slices are unevenly spaced, so one is missing or repeated")
    voxels = np.stack([_grey_values(slices[index]) for index in np.argsort(heights)])
    directions = _LPS_TO_RAS @ np.column_stack([normal, down, across])
    return oriented(voxels, directions, axes)


def _grey_values(dataset: pydicom.Dataset) -> np.ndarray:
    """Rescaled as the file says, and higher where brighter."""
    values = apply_modality_lut(dataset.pixel_array, dataset).astype(np.float32)
    lowest_is_white = dataset.get("PhotometricInterpretation") == "MONOCHROME1"
    return -values if lowest_is_white else values
