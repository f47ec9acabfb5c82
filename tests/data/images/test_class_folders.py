import pytest
from data_files import PIXELS, cohort_of, saved, write_class_folders
from scan_files import write_dicom

from xaudit import InputError
from xaudit.data.images.class_folders import list_images


def touch(folder, *names):
    for name in names:
        saved(folder, "", name)


def test_class_folders_skip_strays_and_name_an_unreadable_image(tmp_path):
    write_class_folders(tmp_path)
    assert len(cohort_of(tmp_path, images="scans")) == 2
    whole = (tmp_path / "scans/1/s1.png").read_bytes()
    saved(tmp_path, whole[:200], "scans/1/cut.png")
    with pytest.raises(InputError, match=r"cut\.png cannot be read"):
        cohort_of(tmp_path, images="scans")


def test_folders_give_the_split_and_a_folder_of_dicom_below_a_class_is_one_series(tmp_path):
    touch(tmp_path, "d/Test/ill/a.dcm", "d/train/well/p1/1.dcm", "d/train/well/p1/2.dcm")
    assert list_images("d", tmp_path).to_dict("list") == {
        "image": ["d/Test/ill/a.dcm", "d/train/well/p1"],
        "label": ["ill", "well"],
        "split": ["Test", "train"],
    }


def test_patterns_match_files_or_folders(tmp_path):
    touch(tmp_path, "a/healthy/1.png", "b/healthy/2.png", "tumour.png")
    listed = list_images({"no": ["*/healthy"], "yes": ["t*.png"]}, tmp_path)
    assert listed.to_dict("list") == {
        "image": ["a/healthy/1.png", "b/healthy/2.png", "tumour.png"],
        "label": ["no", "no", "yes"],
    }


def test_an_image_outside_the_class_folders_is_refused(tmp_path):
    touch(tmp_path, "d/ill/a.png", "d/b.png")
    with pytest.raises(InputError, match=r"b\.png lies outside the class folders"):
        list_images("d", tmp_path)


def test_dicom_needs_no_suffix_and_an_analyze_pair_is_one_image(tmp_path):
    for name in (
        "ill/IM1",
        "ill/1.2.840.5",
        "well/p1/t1/IM1",
        "well/p1/t1/IM2",
        "well/p1/DICOMDIR",
    ):
        write_dicom(tmp_path / "d" / name, PIXELS)
    touch(tmp_path, "d/ill/README", "d/ill/a.img", "d/ill/a.hdr", "d/ill/b.mgz", "d/ill/b.npy")
    images = ["ill/1.2.840.5", "ill/IM1", "ill/a.img", "ill/b.mgz", "well/p1/t1"]
    assert list(list_images(".", tmp_path / "d")["image"]) == images


def test_arrays_are_images_where_there_are_no_others(tmp_path):
    touch(tmp_path, "d/ill/a.npy", "d/well/b.npy")
    assert list(list_images("d", tmp_path)["label"]) == ["ill", "well"]
