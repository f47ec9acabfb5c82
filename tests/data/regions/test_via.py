from pathlib import Path

import numpy as np
import pytest

from xaudit.data.regions.via import read_via


@pytest.mark.parametrize(
    ("shape", "height", "width"),
    [
        ({"name": "circle", "r": 3}, 6, 6),
        ({"name": "ellipse", "rx": 5, "ry": 2}, 4, 10),
        ({"name": "ellipse", "rx": 5, "ry": 2, "theta": np.pi / 2}, 10, 4),
    ],
)
def test_a_round_shape_has_its_centre_radii_and_tilt(shape, height, width):
    regions = {"0": {"shape_attributes": {"cx": 20, "cy": 10, **shape}}}
    project = {"_via_img_metadata": {"k": {"filename": "a.png", "regions": regions}}}
    ((_, outline),) = read_via(project, Path("via.json"))
    assert outline.points.mean(axis=0) == pytest.approx([10, 20])
    assert np.ptp(outline.points, axis=0) == pytest.approx([height, width])
