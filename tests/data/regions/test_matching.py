import pytest
from data_files import BOXES_CSV, cohort_of, saved, write_class_folders

from xaudit import InputError
from xaudit.data.regions.matching import read_regions

IMAGES = ["scans/ill/a.png", "scans/well/a.png", "scans/well/b.png", "é 1.png", "C.png", "c.png"]


def images_named(folder, name):
    boxes = saved(folder, f"image,x_min,y_min,x_max,y_max\n{name},1,2,3,4\n")
    regions, _ = read_regions(boxes, [folder / image for image in IMAGES], folder)
    return [image for image, region in zip(IMAGES, regions, strict=True) if region]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("scans/ill/a.png", "scans/ill/a.png"),
        ("WELL\\A.png", "scans/well/a.png"),
        ("b.png", "scans/well/b.png"),
        ("D:\\export\\b.png", "scans/well/b.png"),
        ("e\u0301\u00a01.png", "é 1.png"),
        ("C.png", "C.png"),
    ],
)
def test_an_image_is_named_by_its_path_or_the_end_of_it(tmp_path, name, image):
    assert images_named(tmp_path, name) == [image]


@pytest.mark.parametrize(
    ("name", "message"), [("a.png", "any of 2 images"), ("ill/b.png", "names none")]
)
def test_an_image_is_not_guessed(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        images_named(tmp_path, name)


def test_a_box_that_names_no_image_is_counted(tmp_path):
    write_class_folders(tmp_path)
    saved(tmp_path, BOXES_CSV + "s7.png;1;1;3;3\n", "boxes.csv")
    assert cohort_of(tmp_path, images="scans", regions="boxes.csv").stray_regions == {"main": 1}
