import numpy as np
import pytest
from scan_files import write_dicom, write_nifti

from xaudit.data.images.intensity import ordinary_range
from xaudit.data.images.scan import Reading, Scan

RNG = np.random.default_rng(0)
MR = RNG.integers(0, 4096, (1, 32, 32)).astype(np.float32)
CT = RNG.integers(-1024, 3072, (1, 32, 32)).astype(np.float32)
DIM = RNG.uniform(0, 0.2, (1, 32, 32)).astype(np.float32)
PIXEL = np.s_[0, 5, 5]
BORDER = np.s_[0, :8]


def changed(values, *changes):
    values = values.copy()
    for where, value in changes:
        values[where] = value
    return values


@pytest.mark.parametrize(
    ("values", "changes"),
    [
        (MR, [(PIXEL, -2000)]),
        (MR, [(PIXEL, 65535)]),
        (MR * 7, [(PIXEL, 65535)]),
        (MR, [(BORDER, 65535)]),
        (MR, [(BORDER, -2000), (np.s_[0, 20, 20], 20_000)]),
        (MR, [(PIXEL, 60_000), (np.s_[0, 9, 9], 40_000), (np.s_[0, 20, 20], 20_000)]),
        (CT, [(BORDER, -2000)]),
        (CT, [(BORDER, -3024)]),
        (CT, [(PIXEL, -32768), (np.s_[0, 9, 9], 32767)]),
        (DIM, [(PIXEL, 50)]),
        (DIM, [(PIXEL, -999)]),
    ],
)
def test_padding_and_spikes_are_no_part_of_the_range(values, changes):
    others = changed(values, *[(where, np.nan) for where, _ in changes])
    assert ordinary_range(changed(values, *changes)) == (np.nanmin(others), np.nanmax(others))


ORDINARY = {
    "a small bright lesion": changed(DIM, (np.s_[0, 4:6, 4:6], 5)),
    "a saturated lesion": changed(DIM * 65535, (np.s_[0, 4:9, 4:9], 65535)),
    "a masked background": changed(MR + 30_000, (BORDER, 0)),
    "air around soft tissue": changed(DIM * 400, (BORDER, -1024)),
    "one painted pixel": changed(0 * DIM, (PIXEL, 1)),
    "two values": changed(0 * DIM, (BORDER, -2000)),
    "a long tail": RNG.exponential(1000, (1, 64, 64)),
    "signed noise": RNG.normal(0, 5000, (1, 64, 64)).round(),
    "a blank": 0 * DIM,
}


@pytest.mark.parametrize("name", ORDINARY)
def test_any_other_image_keeps_its_whole_range(name):
    values = ORDINARY[name]
    assert ordinary_range(values) == (values.min(), values.max())


@pytest.mark.parametrize(("value", "dtype"), [(-2000, np.int16), (65535, np.uint16)])
def test_one_odd_pixel_in_a_file_changes_no_other_unless_min_max_is_asked_for(
    tmp_path, value, dtype
):
    odd = changed(MR, (PIXEL, value))
    expected = ((odd - MR.min()) / np.ptp(MR)).clip(0, 1)
    for path in (
        write_dicom(tmp_path / "a.dcm", odd[0].astype(dtype)),
        write_nifti(tmp_path / "a.nii", odd.T, np.diag([-1, -1, 1, 1])),
    ):
        assert np.array_equal(Scan(path).read(), expected)
        assert np.array_equal(Scan(path).raw(), odd)
        whole_range = Scan(path, Reading(intensity="min-max")).read()
        assert np.array_equal(whole_range, (odd - odd.min()) / np.ptp(odd))
