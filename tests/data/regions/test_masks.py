import numpy as np
import pytest
from data_files import BOX, PIXELS
from PIL import Image

from xaudit import InputError
from xaudit.data.images.scan import Scan
from xaudit.data.regions.masks import read_atlas, read_mask
from xaudit.data.regions.region import mask_of

SCAN = Scan.of(PIXELS)


def test_a_jpeg_mask_has_no_ripples(tmp_path):
    Image.fromarray(BOX).convert("L").save(tmp_path / "m.jpg")
    assert np.array_equal(mask_of(read_mask(tmp_path / "m.jpg"), SCAN, BOX.shape), BOX)


def test_a_structure_is_its_labels_in_the_atlas(tmp_path):
    labels = PIXELS % 4
    path = tmp_path / "atlas.png"
    Image.fromarray(labels).save(path)
    structures = read_atlas(path, {"odd": [1, 3]}, SCAN)
    assert np.array_equal(mask_of(structures["odd"], SCAN, labels.shape), labels % 2 == 1)
    with pytest.raises(InputError, match="no voxel with the labels of 'absent'"):
        read_atlas(path, {"absent": [9]}, SCAN)
