import numpy as np
import pytest

from xaudit import InputError
from xaudit.data.images.scan import Scan

VALUES = np.random.default_rng(0).normal(size=(18, 20, 22)).astype(np.float32)


@pytest.mark.parametrize(
    ("stored", "pixels"),
    [
        (VALUES[0], VALUES[:1]),
        (VALUES[:3], VALUES[:3]),
        (np.moveaxis(VALUES[:3], 0, -1), VALUES[:3]),
        (VALUES.astype(">f4"), VALUES[None]),
        (VALUES[None, :5], VALUES[None, :5]),
        (np.full((2, 2), 51, np.uint8), np.full((1, 2, 2), 0.2, np.float32)),
    ],
)
def test_a_file_is_read_like_an_array(tmp_path, stored, pixels):
    np.save(tmp_path / "a.npy", stored)
    assert np.array_equal(Scan(tmp_path / "a.npy").read(), pixels)


@pytest.mark.parametrize(
    ("stored", "message"),
    [(VALUES[:5], "channels from slices"), (np.array([[{}]]), "cannot be read")],
)
def test_a_doubtful_shape_or_a_pickle_is_refused(tmp_path, stored, message):
    np.save(tmp_path / "a.npy", stored)
    with pytest.raises(InputError, match=message):
        Scan(tmp_path / "a.npy").read()
