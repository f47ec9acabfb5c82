"""Regions as people save them."""

import io
import json

import numpy as np
import pytest
from data_files import BOX, BOXES_CSV, PIXELS, cohort_of, saved, write_class_folders
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from xaudit import InputError
from xaudit.data.images.scan import Scan
from xaudit.data.regions.matching import read_regions
from xaudit.data.regions.region import mask_of


def as_png(mask):
    file = io.BytesIO()
    Image.fromarray(mask).save(file, "PNG")
    return file.getvalue()


def as_coco(width=30, height=20, **annotation):
    images = [{"id": 1, "file_name": "s1.png", "width": width, "height": height}]
    return json.dumps({"images": images, "annotations": [{"image_id": 1, **annotation}]})


def as_via(**shape):
    return json.dumps({"k": {"filename": "s1.png", "regions": [{"shape_attributes": shape}]}})


# Each outlines BOX in s1.png.
FILES = {
    "boxes.csv": BOXES_CSV,
    "coco.json": as_coco(bbox=[6, 4, 12, 6]),
    "coco-no-polygon.json": as_coco(bbox=[6, 4, 12, 6], segmentation=[[]]),
    "coco-no-size.json": as_coco(bbox=[6, 4, 12, 6], width=0, height=0),
    "coco-half-size.json": as_coco(bbox=[3, 2, 6, 3], width=15, height=10),
    "coco-stray-point.json": as_coco(segmentation=[[1, 1], [6, 4, 18, 4, 18, 10, 6, 10]]),
    "coco-polygon.json": as_coco(segmentation=[[6, 4, 18, 4, 18, 10, 6, 10]]),
    "via.json": as_via(name="polygon", all_points_x=[6, 18, 18, 6], all_points_y=[4, 4, 10, 10]),
    "via-rect.json": as_via(name="rect", x=6, y=4, width=12, height=6),
    "yolo/s1.txt": "0 0.4 0.35 0.4 0.3\n",
    "masks/s1.png": as_png(BOX),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("turn", "follow"),
    [({}, np.asarray), ({"rotate": 90, "flip": "vertical"}, lambda array: np.rot90(array)[::-1])],
)
def test_every_region_format_gives_the_same_mask_after_turns_and_resizing(
    tmp_path, name, turn, follow
):
    write_class_folders(tmp_path)
    saved(tmp_path, FILES[name], name)
    cohort = cohort_of(tmp_path, images="scans", regions=name.split("/")[0], **turn)
    assert [bool(region) for region in cohort.regions] == [label == 1 for label in cohort.labels]

    case = cohort.labels.argmax()
    scan = cohort.scans[case]
    halved = follow(BOX)[::2, ::2]
    assert np.array_equal(mask_of(cohort.regions[case], scan, halved.shape), halved)
    assert np.array_equal(scan.read()[0], follow(PIXELS // 2) / np.float32(255))


def test_coco_for_other_proportions_is_refused(tmp_path):
    write_class_folders(tmp_path)
    saved(tmp_path, as_coco(bbox=[6, 4, 12, 6], width=20, height=20), "coco.json")
    with pytest.raises(InputError, match="drawn at 20 × 20 pixels, but its image has 30 × 20"):
        cohort_of(tmp_path, images="scans", regions="coco.json")


@pytest.mark.parametrize(
    "shape",
    [
        {"name": "point", "cx": 7, "cy": 3},
        {"name": "point", "cx": 7.8, "cy": 3.6},
        {"name": "polygon", "all_points_x": [7, 7.2, 7], "all_points_y": [3, 3, 3.2]},
    ],
)
def test_a_point_is_one_pixel(tmp_path, shape):
    path = saved(tmp_path, as_via(**shape), "via.json")
    (region,), _ = read_regions(path, [tmp_path / "s1.png"], tmp_path)
    assert np.argwhere(mask_of(region, Scan.of(PIXELS), BOX.shape)).tolist() == [[3, 7]]


KEYS = st.sampled_from(
    [
        *("annotations", "images", "id", "image_id", "bbox"),  # COCO
        *("filename", "regions", "shape_attributes", "name"),  # VIA
    ]
)
JSON = st.recursive(
    st.none() | st.floats() | st.just("s1.png"),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
)


@given(
    content=JSON.map(json.dumps) | st.text("0123456789.e- \nna"),
    name=st.sampled_from(["r.json", "r.csv", "y/s1.txt"]),
)
def test_any_region_file_is_read_or_refused_clearly(tmp_path, content, name):
    saved(tmp_path, content, name)
    try:
        (region,), _ = read_regions(tmp_path / name.split("/")[0], [tmp_path / "s1.png"], tmp_path)
        assert mask_of(region, Scan.of(PIXELS), (20, 30)).shape == (20, 30)
    except InputError as error:
        assert str(tmp_path) in str(error)  # noqa: PT017
