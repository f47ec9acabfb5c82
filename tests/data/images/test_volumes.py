import nibabel as nib
import numpy as np
import pytest

from xaudit import InputError
from xaudit.data.images.file_names import files_of
from xaudit.data.images.scan import Scan
from xaudit.data.images.volumes import read_volume

VOXELS = np.random.default_rng(0).random((5, 6, 7), np.float32)


def test_nifti_orientation_changes_nothing(tmp_path):
    volume = nib.Nifti1Image(VOXELS, np.eye(4))
    nib.save(volume, tmp_path / "a.nii")
    nib.save(volume.as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "b.nii.gz")
    assert Scan(tmp_path / "a.nii").read().shape == (1, 7, 6, 5)
    assert np.array_equal(Scan(tmp_path / "a.nii").read(), Scan(tmp_path / "b.nii.gz").read())


def test_the_axes_point_where_they_are_asked_to(tmp_path):
    nib.save(nib.Nifti1Image(VOXELS, np.eye(4)), tmp_path / "a.nii")
    assert np.array_equal(read_volume(tmp_path / "a.nii", "RAS").values[0], VOXELS)
    assert np.array_equal(read_volume(tmp_path / "a.nii", "SPL").values[0], VOXELS.T[:, ::-1, ::-1])


def test_a_time_series_is_refused(tmp_path):
    nib.save(nib.Nifti1Image(np.zeros((2, 2, 2, 3)), np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="several volumes"):
        Scan(tmp_path / "a.nii").read()


LAS = np.diag([-1.0, 1, 1, 1])


@pytest.mark.parametrize(
    ("kind", "saved_as", "named"),
    [
        (nib.AnalyzeImage, "a.img", "a.img"),
        (nib.AnalyzeImage, "a.img", "a.hdr"),
        (nib.AnalyzeImage, "a.img.gz", "a.img.gz"),
        (nib.Spm2AnalyzeImage, "a.img", "a.img"),
        (nib.Nifti1Pair, "a.img", "a.hdr"),
        (nib.Nifti2Image, "a.nii", "a.nii"),
        (nib.MGHImage, "a.mgz", "a.mgz"),
    ],
)
def test_other_formats_give_what_nifti_gives(tmp_path, kind, saved_as, named):
    image = nib.Nifti1Image(VOXELS, LAS)
    nib.save(image, tmp_path / "plain.nii")
    if kind is not nib.AnalyzeImage:  # which has no affine
        image = image.as_reoriented([[2, -1], [0, 1], [1, -1]])
    kind(np.asarray(image.dataobj), image.affine).to_filename(tmp_path / saved_as)
    assert np.array_equal(Scan(tmp_path / named).read(), Scan(tmp_path / "plain.nii").read())


def write_analyze(path, voxels, orient):
    image = nib.AnalyzeImage(voxels[..., None], LAS)
    image.header["orient"] = orient
    image.to_filename(path)
    return path


@pytest.mark.parametrize(
    ("orient", "codes"), [(b"\0", "LAS"), (b"0", "LAS"), (b"\1", "LSA"), (b"\2", "ASL")]
)
def test_analyze_says_whether_it_is_axial_coronal_or_sagittal(tmp_path, orient, codes):
    path = write_analyze(tmp_path / "a.img", VOXELS, orient)
    assert np.array_equal(read_volume(path, codes).values[0], VOXELS)


def test_a_flipped_analyze_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Analyze orientation 5"):
        Scan(write_analyze(tmp_path / "a.img", VOXELS, b"\5")).read()


def test_both_files_of_a_pair_are_its_content(tmp_path):
    write_analyze(tmp_path / "a.img", VOXELS, b"\0")
    assert files_of(tmp_path / "a.hdr") == [tmp_path / "a.img", tmp_path / "a.hdr"]
