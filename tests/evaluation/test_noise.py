import numpy as np
import pandas as pd
import pytest

from xaudit import seeds
from xaudit.data.arrays import column_of
from xaudit.data.images.scan import Scan
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.noise import add_image_noise, add_noise
from xaudit.models.view.image_spec import ImageSpec

REFERENCE = pd.DataFrame({"age": range(11), "stage": [*range(10), 0], "sex": ["f"] * 11})


def test_continuous_columns_get_noise_in_units_of_their_spread_in_the_reference():
    table = pd.DataFrame({"age": [70, 80], "stage": [1, 2], "sex": ["f", "m"]}, index=[5, 3])
    noisy = add_noise(table, REFERENCE, sigma=0.2, seed=7)
    draws = seeds.generator(7, "noise").normal(size=2)
    # The numbers from 0 to 10 have the variance 11.
    expected = table.assign(age=table.age + 0.2 * np.sqrt(11) * draws)
    pd.testing.assert_frame_equal(noisy, expected)
    assert table.age.tolist() == [70, 80]


def test_there_is_no_noise_without_a_continuous_column():
    coarse = REFERENCE.drop(columns="age")
    with pytest.raises(Undefined, match="no feature is continuous"):
        add_noise(coarse, coarse, sigma=0.2, seed=0)


def scans(*arrays):
    return pd.DataFrame({"age": 70, "image": column_of(map(Scan, arrays))})


def test_each_scan_gets_noise_in_units_of_its_own_spread():
    halves = np.array([[[0, 0], [1, 1]]], np.float32)  # with the standard deviation 0.5
    table = scans(halves, halves / 5)
    noisy = add_image_noise(table, ImageSpec(size=(2, 2)), sigma=0.2, seed=7)
    first, second = seeds.generator(7, "image noise").standard_normal((2, 1, 2, 2), np.float32)
    assert noisy.image[0].pixels() == pytest.approx(halves + 0.1 * first)
    assert noisy.image[1].pixels() == pytest.approx(halves / 5 + 0.02 * second)
    assert noisy.age.tolist() == [70, 70]
    assert table.image[0].pixels().tolist() == [[[0, 0], [1, 1]]]


def test_noise_is_added_at_the_models_size():
    table = scans(np.eye(8, dtype=np.float32)[None])
    assert add_image_noise(table, ImageSpec(size=(4, 4)), sigma=0.2, seed=0).image[
        0
    ].pixels().shape == (1, 4, 4)
