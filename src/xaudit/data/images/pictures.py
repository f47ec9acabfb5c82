"""PNG, JPEG, TIFF and BMP files become arrays."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, PngImagePlugin, TiffImagePlugin

from xaudit import extras
from xaudit.data.images.decoded import Decoded, Header
from xaudit.data.images.intensity import ordinary_range
from xaudit.data.images.limits import MAX_PIXELS, MAX_VOXELS, check_size

_WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation
_WHITE_OF_12_BITS = 4095
_WHITE_OF_16_BITS = 65535


def read_picture(path: Path, *, indices: bool) -> Decoded:
    """Channels × height × width, with a depth after the channels for the pages of a TIFF.

    With `indices`, a palette image gives its labels and not their colours.
    """
    with Image.open(path) as picture:
        check_size(picture.size, MAX_PIXELS)
        page_count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        check_size((page_count, *picture.size), MAX_VOXELS)
        tags = getattr(picture, "tag_v2", {})
        lowest_is_white = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
        if _has_deep_colour(picture):
            values = _deep_colours(path, picture, page_count)
        elif page_count == 1:
            values = _channels(ImageOps.exif_transpose(picture), indices=indices)
        else:
            pages = [_channels(page, indices=indices) for page in ImageSequence.Iterator(picture)]
            values = np.stack(pages, axis=1)

    # Pillow inverts only 8-bit pixels.
    if lowest_is_white and values.dtype == np.uint16:
        _, peak = ordinary_range(values)
        black = _WHITE_OF_12_BITS if 0 < peak <= _WHITE_OF_12_BITS else _WHITE_OF_16_BITS
        return Decoded(black - values.clip(max=black))
    if values.dtype != np.float32:
        return Decoded(values)
    if lowest_is_white:
        values = -values
    return Decoded(values, Header(window=ordinary_range(values), negated=lowest_is_white))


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
    return _grey_if_alike(colours)


def _has_deep_colour(picture: Image.Image) -> bool:
    """Whether it has several channels of 16 bits, of which Pillow would keep the upper 8."""
    if picture.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        return 16 in picture.tag_v2[TiffImagePlugin.BITSPERSAMPLE]
    return isinstance(picture, PngImagePlugin.PngImageFile) and ";16" in str(picture.tile[0].args)


def _deep_colours(path: Path, picture: Image.Image, page_count: int) -> np.ndarray:
    extras.require("Colour of 16 bits", "imagecodecs")
    import imagecodecs

    if page_count > 1:
        raise ValueError("it has several pages in 16-bit colour, which are not read")
    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        bands = imagecodecs.tiff_decode(path.read_bytes())
        has_bands_last = picture.tag_v2.get(TiffImagePlugin.PLANAR_CONFIGURATION, 1) == 1
    else:
        bands = imagecodecs.png_decode(path.read_bytes())
        has_bands_last = True
    if has_bands_last:
        bands = np.moveaxis(bands, -1, 0)
    bands = np.stack([_upright(band, picture) for band in bands])
    if len(bands) == 3 or picture.mode == "RGB":
        return _grey_if_alike(bands[:3])
    opacity = bands[-1] / _WHITE_OF_16_BITS
    return _grey_if_alike(np.rint(bands[:-1] * opacity).astype(np.uint16))


def _upright(band: np.ndarray, picture: Image.Image) -> np.ndarray:
    """One channel, turned as the picture's EXIF data say."""
    plane = Image.fromarray(band)
    orientation = ExifTags.Base.Orientation
    plane.getexif()[orientation] = picture.getexif().get(orientation, 1)
    return np.asarray(ImageOps.exif_transpose(plane))


def _grey_if_alike(colours: np.ndarray) -> np.ndarray:
    is_grey = (colours == colours[0]).all()
    return colours[:1] if is_grey else colours
