import pytest

from xaudit.models.adapters.input_shape import is_image, layout_of


@pytest.mark.parametrize("sides", [(), (5,), (None,), (5, 1), (1, 5)])
def test_these_are_rows_of_a_table(sides):
    assert not is_image(sides)


@pytest.mark.parametrize(
    ("sides", "layout"),
    [
        ((3, 32, 48), {"channels_last": False, "channels": 3, "size": (32, 48)}),
        ((32, 48, 1), {"channels_last": True, "channels": 1, "size": (32, 48)}),
        ((None, None, 3), {"channels_last": True, "channels": 3}),
        ((3, None, None), {"channels_last": False, "channels": 3}),
        ((4, 64, 64, 3), {"channels_last": False, "channels": 4, "size": (64, 64, 3)}),
        ((28, 28), {"channels_last": False, "channels": 1, "size": (28, 28)}),
    ],
)
def test_an_images_layout(sides, layout):
    assert is_image(sides)
    assert layout_of(sides, channels_last=False) == layout
