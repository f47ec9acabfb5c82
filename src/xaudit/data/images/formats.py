"""An image file becomes an array, by way of the reader for its format."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from xaudit.data.images.pictures import read_picture
from xaudit.errors import InputError

PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
NIFTI = (".nii", ".nii.gz")
DICOM = (".dcm", ".dicom", ".ima")


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    """In any letter case. Unlike `Path.suffix`, it knows ".nii.gz"."""
    return path.name.lower().endswith(suffixes)


def is_image(path: Path) -> bool:
    """Whether a file's name is that of an image, and not hidden."""
    return has_suffix(path, PICTURES + NIFTI + DICOM) and not path.name.startswith(".")


def stem(path: Path) -> str:
    """The name without its suffix, also where that is ".nii.gz"."""
    return Path(path.name.removesuffix(".gz")).stem


def decode(path: Path, axes: str = "SPL", *, indices: bool = False) -> np.ndarray:
    """Channels × (depth ×) height × width.

    The values are unsigned integers where the format has a full range, and otherwise floats.

    Args:
        path: A picture or a NIfTI file. Anything else is taken as DICOM, which needs no suffix.
        axes: Where a volume's axes are to point.
        indices: Whether a palette image gives its labels, and not their colours.
    """
    try:
        if has_suffix(path, PICTURES):
            return read_picture(path, indices=indices)
        return _read_volume(path, axes, path.stat().st_mtime_ns)
    except Exception as error:  # a decoder can raise anything on a damaged file
        raise InputError(
            f"{path} cannot be read as an image: {error}. Replace it, or remove its case."
        ) from error


@lru_cache(maxsize=4)  # a volume's slices are neighbouring cases
def _read_volume(path: Path, axes: str, modified: int) -> np.ndarray:
    """`modified` is only part of the cache's key. nibabel and pydicom load at first use."""
    if has_suffix(path, NIFTI):
        from xaudit.data.images.nifti import read_nifti

        return read_nifti(path, axes)
    from xaudit.data.images.dicom import read_dicom

    return read_dicom(path, axes)
