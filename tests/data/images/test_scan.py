import numpy as np
import pytest

from xaudit import InputError
from xaudit.data.images.resizing import fitted
from xaudit.data.images.scan import Reading, Scan


@pytest.mark.parametrize(
    ("dtype", "intensity", "expected"),
    [
        (np.uint8, None, [0.2, 0.4, 0.8]),
        (np.float32, None, [51, 102, 204]),
        (np.uint8, "min-max", [0, 1 / 3, 1]),
        (np.float32, (100, 200), [0, 0.02, 1]),
    ],
)
def test_pixels_are_scaled_by_their_type_or_as_the_spec_says(dtype, intensity, expected):
    scan = Scan(np.array([[[51, 102, 204]]], dtype), Reading(intensity=intensity))
    assert scan.read()[0, 0] == pytest.approx(expected)


def test_a_blank_image_is_black():
    assert Scan(np.ones((1, 1, 2)), Reading(intensity="min-max")).read().tolist() == [[[0, 0]]]


def test_a_scan_is_turned_anticlockwise_and_then_flipped():
    array = np.array([[[1.0, 2.0], [3.0, 4.0]]])
    assert Scan(array, Reading(rotate=90)).read().tolist() == [[[2, 4], [1, 3]]]
    assert Scan(array, Reading(rotate=90, flip="horizontal")).read().tolist() == [[[4, 2], [3, 1]]]


def test_colour_becomes_grey_and_grey_is_repeated():
    red = Scan.of(np.array([1.0, 0.0, 0.0]).reshape(3, 1, 1))
    assert red.pixels(channels=1).ravel() == pytest.approx([0.299])
    assert Scan.of([[0.5]]).pixels(channels=3).ravel().tolist() == [0.5] * 3


def test_channels_may_come_last_but_a_volume_needs_its_channel_axis():
    assert Scan.of(np.zeros((32, 30, 3))).raw().shape == (3, 32, 30)
    with pytest.raises(InputError, match=r"shape \(32, 32, 32\)"):
        Scan.of(np.zeros((32, 32, 32)))


def test_a_model_of_planes_gets_the_middle_slice():
    assert fitted(np.arange(5).reshape(5, 1, 1), (1, 1)).tolist() == [[2]]


@pytest.mark.parametrize(("dtype", "peak"), [(np.int8, 100), (np.int16, 30_000), (np.float16, 6e4)])
def test_a_range_wider_than_its_type_can_hold_is_scaled_too(dtype, peak):
    scan = Scan(np.array([[[-peak, 0, peak]]], dtype), Reading(intensity="min-max"))
    assert scan.read()[0, 0] == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.int16, np.uint32])
def test_integers_of_any_type_are_scaled_like_eight_bits(dtype):
    assert Scan.of(np.array([[0, 51, 255]], dtype)).read()[0, 0] == pytest.approx([0, 0.2, 1])
    assert Scan.of(np.array([[0, 1]], dtype)).read().tolist() == [[[0, 1]]]


@pytest.mark.parametrize("values", [[-1000, 40], [0, 4095]])
def test_integers_beyond_eight_bits_need_a_window(values):
    with pytest.raises(InputError, match=r"int64 values from .* `intensity`"):
        Scan.of([values]).read()
    assert Scan(np.array([[values]]), Reading(intensity=tuple(values))).read().tolist() == [
        [[0, 1]]
    ]
