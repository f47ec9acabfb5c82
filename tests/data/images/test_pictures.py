import numpy as np
import pytest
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
