"""What Pillow does: reading PNG, JPEG, TIFF and BMP, and resizing."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from xaudit.data.images.limits import MAX_PIXELS, MAX_VOXELS, check_size


def read_picture(path: Path, *, indices: bool) -> np.ndarray:
    """Channels × height × width, with a depth after the channels for the pages of a TIFF.

    With `indices`, a palette image gives its labels and not their colours.
    """
    with Image.open(path) as picture:
        check_size(picture.size, MAX_PIXELS)
        page_count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        if page_count == 1:
            upright = ImageOps.exif_transpose(picture)
            return _channels(upright, indices=indices)
        check_size((page_count, *picture.size), MAX_VOXELS)
        pages = [_channels(page, indices=indices) for page in ImageSequence.Iterator(picture)]
        return np.stack(pages, axis=1)


def _channels(picture: Image.Image, *, indices: bool) -> np.ndarray:
    """One channel for a grey picture, also where it is stored as colour, and otherwise three."""
    if picture.mode.startswith("I;16"):  # 16-bit grey, in either byte order
        return np.asarray(picture).astype(np.uint16)[None]
    if picture.mode in ("I", "F"):  # 32-bit integers or floats, which have no full range
        return np.asarray(picture, np.float32)[None]
    if picture.mode == "L" or (indices and picture.mode == "P"):  # 8-bit grey, or a palette
        return np.asarray(picture)[None]
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    colours = np.moveaxis(np.asarray(picture.convert("RGB")), -1, 0)
    is_grey = (colours == colours[0]).all()
    return colours[:1] if is_grey else colours
