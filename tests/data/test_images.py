"""Images and regions as people save them."""

import json
import os

import nibabel as nib
import numpy as np
import pandas as pd
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from xaudit import InputError
from xaudit.data import attach_images as imaging
from xaudit.data.images import near_duplicates as likeness
from xaudit.data.images.near_duplicates import alike, thumbnail
from xaudit.data.images.scan import Scan
from xaudit.data.regions import files as annotations
from xaudit.data.regions.region import mask_of
from xaudit.engine.prepare import fingerprint, read_cohort
from xaudit.engine.spec import Spec, validated
from xaudit.fixtures.mri import mri_cohort

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
BOX = np.zeros((20, 30), bool)
BOX[4:10, 6:18] = True


def cohort(folder, cached=False, **data):
    spec = validated(Spec, {"data": data, "models": {"m": {"recipe": "x"}}})
    return read_cohort(spec, folder, cached=cached)[0]


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(path, "PNG", exif=exif)


SAVERS = {
    "a.jpg": lambda path: Image.fromarray(PIXELS).save(path, "PNG"),
    "palette.png": lambda path: Image.fromarray(PIXELS).convert("P").save(path),
    "alpha.PNG": lambda path: Image.fromarray(PIXELS).convert("RGBA").save(path),
    "16.png": lambda path: Image.fromarray(PIXELS.astype(np.uint16) * 257).save(path),
    "16.tif": lambda path: Image.fromarray(PIXELS.astype(np.uint16) * 257).save(path),
    "exif.png": rotated,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_spelling_of_a_picture_gives_the_same_pixels(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert np.array_equal(Scan(tmp_path / name).read(), Scan.of(PIXELS).read())


@pytest.fixture
def classes(tmp_path):
    for label in "01":
        (tmp_path / "scans" / label).mkdir(parents=True)
        Image.fromarray(PIXELS // (1 + int(label))).save(tmp_path / f"scans/{label}/s{label}.png")
    for stray in (".DS_Store", "0/Thumbs.db", "0/._s0.png"):
        (tmp_path / "scans" / stray).write_text("x")
    return tmp_path


def test_class_folders_skip_strays_and_name_an_unreadable_image(classes):
    assert len(cohort(classes, images="scans")) == 2
    (classes / "scans/1/cut.png").write_bytes((classes / "scans/1/s1.png").read_bytes()[:200])
    with pytest.raises(InputError, match=r"cut\.png cannot be read"):
        cohort(classes, images="scans")


def test_twelve_bits_in_sixteen_are_not_read_as_black(classes):
    for path in classes.glob("scans/*/s?.png"):
        Image.fromarray(np.asarray(Image.open(path)).astype(np.uint16) * 16).save(path)
    assert sorted(
        round(float(scan.read().max()), 1) for scan in cohort(classes, images="scans").scans
    ) == [0.5, 1]


def test_a_missing_image_is_refused_or_counted(classes):
    data = {
        "table": pd.DataFrame({"y": [0, 1, 1], "n": ["s0", "s1", "s9"]}),
        "label": "y",
        "image": "scans/{y}/{n}.png",
    }
    with pytest.raises(InputError, match="data row 3: there is no image"):
        cohort(classes, **data)
    assert cohort(classes, **data, missing_images="leave out").imageless == {"main": 1}


def test_nifti_orientation_changes_nothing(tmp_path):
    volume = nib.Nifti1Image(np.random.default_rng(0).random((5, 6, 7), np.float32), np.eye(4))
    nib.save(volume, tmp_path / "a.nii")
    nib.save(volume.as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "b.nii.gz")
    assert Scan(tmp_path / "a.nii").read().shape == (1, 7, 6, 5)
    assert np.array_equal(Scan(tmp_path / "a.nii").read(), Scan(tmp_path / "b.nii.gz").read())


def write_dicom(path, stored, height, slope=1, shade="MONOCHROME2"):
    part = pydicom.Dataset()
    part.SOPClassUID, part.SeriesInstanceUID = pydicom.uid.MRImageStorage, "1.2.3"
    part.set_pixel_data(stored.astype(np.uint16), shade, 16)
    part.ImageOrientationPatient, part.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, height]
    part.RescaleSlope, part.RescaleIntercept = slope, 0
    part.save_as(path, enforce_file_format=True)


def test_dicom_order_rescale_and_monochrome1_agree_with_nifti(tmp_path):
    volume = 2 * np.random.default_rng(0).integers(0, 100, (4, 5, 6))
    for folder in "ab":
        (tmp_path / folder).mkdir()
    for height, name in enumerate("dbca"):
        write_dicom(
            tmp_path / "a" / name, volume[height] // (1 + height % 2), height, 1 + height % 2
        )
        write_dicom(tmp_path / "b" / name, 500 - volume[height], height, shade="MONOCHROME1")
    nib.save(
        nib.Nifti1Image(volume.T.astype(np.int16), np.diag([-1, -1, 1, 1])), tmp_path / "v.nii"
    )
    for folder in "ab":
        assert Scan(tmp_path / folder).read() == pytest.approx(Scan(tmp_path / "v.nii").read())
    (tmp_path / "a/b").unlink()
    with pytest.raises(InputError, match="one is missing"):
        Scan(tmp_path / "a").read()


def test_slices_of_one_volume_are_one_subject(tmp_path):
    for at in range(2):
        nib.save(
            nib.Nifti1Image(np.random.default_rng(at).random((8, 8, 12)), np.eye(4)),
            tmp_path / f"{at}.nii",
        )
    found = cohort(
        tmp_path, table=pd.DataFrame({"y": [0, 1]}), label="y", image="{y}.nii", slices=3
    )
    assert (
        sorted(scan.slice for scan in found.scans) == [3, 3, 6, 6, 9, 9]
        and len(set(found.subjects)) == 2
    )


CORNERS = {"all_points_x": [6, 18, 18, 6], "all_points_y": [4, 4, 10, 10]}
REGIONS = {
    "boxes.csv": "Image;x_min;y_min;x_max;y_max\nscans\\1\\s1.png;6;4;18;10\n",
    "coco.json": json.dumps(
        {
            "images": [{"id": 1, "file_name": "s1.png"}],
            "annotations": [{"image_id": 1, "bbox": [6, 4, 12, 6]}],
        }
    ),
    "via.json": json.dumps(
        {
            "k": {
                "filename": "s1.png",
                "regions": [{"shape_attributes": {"name": "polygon", **CORNERS}}],
            }
        }
    ),
    "yolo/s1.txt": "0 0.4 0.35 0.4 0.3\n",
    "masks/s1.png": None,
}


@pytest.mark.parametrize("name", REGIONS)
@pytest.mark.parametrize(
    ("turn", "follow"),
    [({}, np.asarray), ({"rotate": 90, "flip": "vertical"}, lambda a: np.rot90(a)[::-1])],
)
def test_every_region_format_gives_the_same_mask_after_turns_and_resizing(
    classes, name, turn, follow
):
    (path := classes / name).parent.mkdir(exist_ok=True)
    path.write_text(REGIONS[name]) if REGIONS[name] else Image.fromarray(BOX).save(path)
    found = cohort(classes, images="scans", regions=name.split("/")[0], **turn)
    assert [bool(region) for region in found.regions] == [label == 1 for label in found.labels]
    at, expected = found.labels.argmax(), follow(BOX)[::2, ::2]
    assert np.array_equal(mask_of(found.regions[at], found.scans[at], expected.shape), expected)
    assert np.array_equal(found.scans[at].read()[0], follow(PIXELS // 2) / np.float32(255))


def test_a_box_that_names_no_image_is_counted(classes):
    (classes / "boxes.csv").write_text(REGIONS["boxes.csv"] + "s7.png;1;1;3;3\n")
    assert cohort(classes, images="scans", regions="boxes.csv").stray_regions == {"main": 1}


def test_a_box_outside_its_image_is_named(classes):
    (classes / "boxes.csv").write_text(REGIONS["boxes.csv"].replace(";18;", ";180;"))
    with pytest.raises(InputError, match="data row 1, lies outside its image of 30 × 20"):
        cohort(classes, images="scans", regions="boxes.csv")


KEYS = st.sampled_from(
    [
        "annotations",
        "images",
        "id",
        "image_id",
        "bbox",
        "filename",
        "regions",
        "shape_attributes",
        "name",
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
    (tmp_path / "y").mkdir(exist_ok=True)
    (tmp_path / name).write_text(content)
    try:
        (region,), _ = annotations.read_regions(
            tmp_path / name.split("/")[0], [tmp_path / "s1.png"], tmp_path
        )
        assert mask_of(region, Scan.of(PIXELS), (20, 30)).shape == (20, 30)
    except InputError as error:
        assert str(tmp_path) in str(error)  # noqa: PT017


def test_likeness_links_visits_flips_and_turns_but_not_different_people():
    images = list(mri_cohort(60, visits=2).image)
    images += [images[0][::-1], np.rot90(images[2]), images[4].T]
    groups = alike(
        np.stack([thumbnail(Scan.of(each).read()) for each in images]), np.arange(len(images))
    )
    assert groups.tolist() == [*np.arange(120) // 2, 0, 1, 2]


def test_likeness_is_the_best_correlation_over_the_eight_views_of_the_pixels():
    some, others = np.random.default_rng(0).random((2, 3, 1, 48, 48))
    views = [
        [thumbnail(np.rot90(each, turns, (1, 2))) for each in side]
        for side in (some, some[..., ::-1])
        for turns in range(4)
    ]
    theirs = np.stack([thumbnail(each) for each in others])
    expected = np.einsum("vaij,bij->vab", np.array(views, float), theirs).max(axis=0)
    assert likeness._correlations(np.stack(views[0]), theirs) == pytest.approx(expected, abs=1e-3)


def test_scans_are_decoded_again_only_when_their_bytes_or_their_reading_change(
    tmp_path, monkeypatch
):
    for number in range(4):
        (folder := tmp_path / "scans" / str(number % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(PIXELS, number)).save(file := folder / f"{number}.bmp")
    decoded, survey = [], imaging._survey
    monkeypatch.setattr(imaging, "_survey", lambda *a: decoded.append(1) or survey(*a))

    def scans_decoded(**keys):
        fresh = cohort(tmp_path, images="scans", **keys)
        decoded.clear()
        assert fingerprint(cohort(tmp_path, True, images="scans", **keys)) == fingerprint(fresh)
        return len(decoded)

    assert [scans_decoded(), scans_decoded(), scans_decoded(rotate=90)] == [4, 0, 4]
    before = file.stat()
    Image.fromarray(PIXELS).save(file)  # now a copy of the first, of the old size and date
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size and scans_decoded() == 4
