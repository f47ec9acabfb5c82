"""An image file becomes an array of channels × (depth ×) height × width."""

from functools import lru_cache
from math import prod
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from xaudit.errors import InputError

MAX_PIXELS = 80_000_000
MAX_VOXELS = 600_000_000
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
NIFTI = (".nii", ".nii.gz")
DICOM = (".dcm", ".dicom", ".ima")


def is_image(path: Path) -> bool:
    return path.name.lower().endswith(PICTURES + NIFTI + DICOM) and not path.name.startswith(".")


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def check_size(shape: tuple[int, ...], limit: int) -> None:
    if prod(shape) > limit:
        raise ValueError(f"it has {prod(shape):,} pixels, over the limit of {limit:,}")


def decode(path: Path, axes: str = "SPL", *, indices: bool = False) -> np.ndarray:
    """Unsigned integers where the format has a full range, and otherwise floats.

    With `indices`, a palette image gives its labels and not their colours.
    """
    try:
        if path.name.lower().endswith(PICTURES):
            return _picture(path, indices)
        return _volume(path, axes, path.stat().st_mtime_ns)
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as an image: {error}. Replace it, or remove its case."
        ) from error


@lru_cache(maxsize=4)  # a volume's slices are neighbouring cases
def _volume(path: Path, axes: str, modified: int) -> np.ndarray:
    from xaudit.data.images import volumes

    read = volumes.nifti if path.name.lower().endswith(NIFTI) else volumes.dicom
    return read(path, axes)


def _picture(path: Path, indices: bool) -> np.ndarray:
    with Image.open(path) as picture:
        check_size(picture.size, MAX_PIXELS)
        if picture.format != "TIFF" or getattr(picture, "n_frames", 1) == 1:
            return _channels(ImageOps.exif_transpose(picture), indices)
        check_size((getattr(picture, "n_frames", 1), *picture.size), MAX_VOXELS)
        return np.stack([_channels(page, indices) for page in ImageSequence.Iterator(picture)], 1)


def _channels(picture: Image.Image, indices: bool) -> np.ndarray:
    if picture.mode.startswith("I;16"):
        return np.asarray(picture).astype(np.uint16)[None]
    if picture.mode in ("I", "F"):
        return np.asarray(picture, np.float32)[None]
    if picture.mode == "L" or (indices and picture.mode == "P"):
        return np.asarray(picture)[None]
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    colours = np.moveaxis(np.asarray(picture.convert("RGB")), -1, 0)
    return colours[:1] if (colours == colours[0]).all() else colours


def resize(array: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """One plane or volume, stretched: linear, and smoothed where it shrinks."""
    array = array.astype(np.float32, copy=False)
    if array.shape == size:
        return array
    if len(size) == 2:
        resized = Image.fromarray(array).resize((size[1], size[0]), Image.Resampling.BILINEAR)
        return np.asarray(resized)
    planes = np.stack([resize(plane, size[1:]) for plane in array])
    return resize(planes.reshape(len(array), -1), (size[0], prod(size[1:]))).reshape(size)
