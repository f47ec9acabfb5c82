"""An image file becomes an array, by way of the reader for its format."""

from functools import lru_cache
from pathlib import Path

from xaudit.data.images.decoded import Decoded
from xaudit.data.images.file_names import NUMPY, PICTURES, files_of, has_suffix, is_volume
from xaudit.data.images.numpy_files import read_npy
from xaudit.data.images.pictures import read_picture
from xaudit.errors import InputError
from xaudit.extras import MissingExtra


def decode(path: Path, axes: str = "SPL", *, indices: bool = False) -> Decoded:
    """The file's values, and what it says of them.

    Args:
        path: A picture, a volume or an array. Anything else is taken as DICOM, which needs no suffix.
        axes: Where a volume's axes are to point.
        indices: Whether a palette picture gives its labels, and not their colours.
    """
    try:
        if has_suffix(path, PICTURES):
            return read_picture(path, indices=indices)
        modified = tuple(file.stat().st_mtime_ns for file in files_of(path))
        return _read_volume(path.absolute(), axes, modified)
    except MissingExtra as error:
        raise MissingExtra(f"{path} cannot be read. {error}") from error
    except Exception as error:  # a decoder can raise anything on a damaged file
        raise InputError(
            f"{path} cannot be read as an image: {error}. Replace it, or remove its case."
        ) from error


@lru_cache(maxsize=4)  # a volume's slices are neighbouring cases
def _read_volume(path: Path, axes: str, modified: tuple[int, ...]) -> Decoded:
    """`modified` is only part of the cache's key. nibabel and pydicom load at first use."""
    if has_suffix(path, NUMPY):
        return read_npy(path)
    if is_volume(path):
        from xaudit.data.images.volumes import read_volume

        return read_volume(path, axes)
    from xaudit.data.images.dicom import read_dicom

    return read_dicom(path, axes)
