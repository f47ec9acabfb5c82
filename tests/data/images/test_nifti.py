import nibabel as nib
import numpy as np
import pytest

from xaudit import InputError
from xaudit.data.images.nifti import read_nifti
from xaudit.data.images.scan import Scan

VOXELS = np.random.default_rng(0).random((5, 6, 7), np.float32)


def test_nifti_orientation_changes_nothing(tmp_path):
    volume = nib.Nifti1Image(VOXELS, np.eye(4))
    nib.save(volume, tmp_path / "a.nii")
    nib.save(volume.as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "b.nii.gz")
    assert Scan(tmp_path / "a.nii").read().shape == (1, 7, 6, 5)
    assert np.array_equal(Scan(tmp_path / "a.nii").read(), Scan(tmp_path / "b.nii.gz").read())


def test_the_axes_point_where_they_are_asked_to(tmp_path):
    nib.save(nib.Nifti1Image(VOXELS, np.eye(4)), tmp_path / "a.nii")
    assert np.array_equal(read_nifti(tmp_path / "a.nii", "RAS")[0], VOXELS)
    assert np.array_equal(read_nifti(tmp_path / "a.nii", "SPL")[0], VOXELS.T[:, ::-1, ::-1])


def test_a_time_series_is_refused(tmp_path):
    nib.save(nib.Nifti1Image(np.zeros((2, 2, 2, 3)), np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="several volumes"):
        Scan(tmp_path / "a.nii").read()
