import nibabel as nib
import numpy as np
import pydicom
import pytest

from xaudit import InputError
from xaudit.data.images.scan import Scan

VOLUME = 2 * np.random.default_rng(0).integers(0, 100, (4, 5, 6))
NAMES = "dbca"  # of the slices, from the lowest


def write_slice(path, stored, *, height, slope=1, shade="MONOCHROME2"):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.MRImageStorage
    dataset.SeriesInstanceUID = "1.2.3"
    dataset.set_pixel_data(stored.astype(np.uint16), shade, 16)
    dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    dataset.ImagePositionPatient = [0, 0, height]
    dataset.RescaleSlope = slope
    dataset.RescaleIntercept = 0
    path.parent.mkdir(exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)


def test_dicom_order_rescale_and_monochrome1_agree_with_nifti(tmp_path):
    for height, name in enumerate(NAMES):
        values = VOLUME[height]
        slope = 1 + height % 2
        write_slice(tmp_path / "rescaled" / name, values // slope, height=height, slope=slope)
        write_slice(tmp_path / "inverted" / name, 500 - values, height=height, shade="MONOCHROME1")
    nifti = nib.Nifti1Image(VOLUME.T.astype(np.int16), np.diag([-1, -1, 1, 1]))
    nib.save(nifti, tmp_path / "v.nii")
    expected = Scan(tmp_path / "v.nii").read()
    assert Scan(tmp_path / "rescaled").read() == pytest.approx(expected)
    assert Scan(tmp_path / "inverted").read() == pytest.approx(expected)


def test_a_series_that_has_lost_a_slice_is_refused(tmp_path):
    for height, name in enumerate(NAMES):
        write_slice(tmp_path / name, VOLUME[height], height=height)
    (tmp_path / NAMES[1]).unlink()
    with pytest.raises(InputError, match="one is missing"):
        Scan(tmp_path).read()
