import numpy as np
import pytest
import tifffile
from data_files import PIXELS
from PIL import ExifTags, Image

from xaudit.data.images.resizing import resize
from xaudit.data.images.scan import Scan

SIXTEEN_BITS = PIXELS.astype(np.uint16) * 257


def save_on_its_side(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(PIXELS)).save(path, "PNG", exif=exif)


SAVERS = {
    "a.jpg": lambda path: Image.fromarray(PIXELS).save(path, "PNG"),
    "palette.png": lambda path: Image.fromarray(PIXELS).convert("P").save(path),
    "alpha.PNG": lambda path: Image.fromarray(PIXELS).convert("RGBA").save(path),
    "16.png": lambda path: Image.fromarray(SIXTEEN_BITS).save(path),
    "16.tif": lambda path: Image.fromarray(SIXTEEN_BITS).save(path),
    "exif.png": save_on_its_side,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_spelling_of_a_picture_gives_the_same_pixels(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert np.array_equal(Scan(tmp_path / name).read(), Scan.of(PIXELS).read())


def test_the_pages_of_a_tiff_are_a_volume(tmp_path):
    pages = [Image.fromarray(PIXELS), Image.fromarray(PIXELS // 2)]
    pages[0].save(tmp_path / "v.tif", save_all=True, append_images=pages[1:])
    assert np.array_equal(Scan(tmp_path / "v.tif").raw(), [[PIXELS, PIXELS // 2]])


def test_a_volume_is_stretched_linearly_along_each_axis():
    depth, height, width = np.indices((2, 2, 2))
    ramp = np.array([0, 0.25, 0.75, 1])  # 0 and 1 at twice the resolution
    expected = 100 * ramp[:, None, None] + 10 * np.array([[0], [1]]) + ramp
    assert resize(100 * depth + 10 * height + width, (4, 2, 4)) == pytest.approx(expected)


COLOURS = np.random.default_rng(0).integers(0, 4096, (20, 30, 3)).astype(np.uint16)
OPAQUE = np.full((20, 30, 1), 65535, np.uint16)


def write_png(path, bands):
    path.write_bytes(pytest.importorskip("imagecodecs").png_encode(bands))


DEEP_SAVERS = {
    "rgb.png": lambda path: write_png(path, COLOURS),
    "rgba.png": lambda path: write_png(path, np.dstack([COLOURS, OPAQUE])),
    "rgb.tif": lambda path: tifffile.imwrite(path, COLOURS, compression="zlib"),
    "big-endian.tif": lambda path: tifffile.imwrite(path, COLOURS, byteorder=">"),
    "planes.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(COLOURS, -1, 0), photometric="rgb", planarconfig="separate"
    ),
    "on-its-side.tif": lambda path: tifffile.imwrite(
        path, np.rot90(COLOURS), extratags=[(ExifTags.Base.Orientation, "H", 1, 6)]
    ),
}


@pytest.mark.parametrize("name", DEEP_SAVERS)
def test_colour_keeps_all_sixteen_bits(tmp_path, name):
    pytest.importorskip("imagecodecs")
    DEEP_SAVERS[name](tmp_path / name)
    assert np.array_equal(Scan(tmp_path / name).raw(), np.moveaxis(COLOURS, -1, 0))


@pytest.mark.parametrize("bands", [[SIXTEEN_BITS] * 3, [SIXTEEN_BITS, OPAQUE]])
def test_sixteen_bit_grey_in_several_channels_is_grey(tmp_path, bands):
    write_png(tmp_path / "a.png", np.dstack(bands))
    assert np.array_equal(Scan(tmp_path / "a.png").raw(), [SIXTEEN_BITS])


@pytest.mark.parametrize(
    ("picture", "white"),
    [
        (PIXELS, 255),
        (SIXTEEN_BITS, 65535),
        (COLOURS[..., 0], 4095),
        (COLOURS[..., 0], 65535),
        (PIXELS.astype(np.float32), 300),
    ],
)
def test_a_tiff_whose_least_value_is_white_is_inverted(tmp_path, picture, white):
    tifffile.imwrite(tmp_path / "plain.tif", picture)
    tifffile.imwrite(tmp_path / "inverted.tif", white - picture, photometric="miniswhite")
    assert np.array_equal(
        Scan(tmp_path / "inverted.tif").read(), Scan(tmp_path / "plain.tif").read()
    )
