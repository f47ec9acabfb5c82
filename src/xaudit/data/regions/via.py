"""Shapes from the VGG Image Annotator (VIA): points, rectangles, circles, ellipses and polygons."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from xaudit.data.regions.region import Outline

_ELLIPSE_CORNERS = 64  # of the polygon that stands for it


def read_via(content: dict[str, Any], path: Path) -> Iterator[tuple[str, Outline]]:
    """Each outline in the JSON `content` of `path`, with the name of its image."""
    # A saved project keeps the images under this key. An export holds nothing else.
    images = content.get("_via_img_metadata", content)
    for image in images.values():
        name = str(image["filename"])
        regions = image["regions"]
        if isinstance(regions, dict):  # as VIA 1 numbers them
            regions = regions.values()
        for region in regions:
            yield name, _outline(region["shape_attributes"], f"{path}: the region of {name}")


def _outline(shape: dict[str, Any], origin: str) -> Outline:
    if shape["name"] == "rect":
        return Outline.box(
            left=shape["x"],
            top=shape["y"],
            width=shape["width"],
            height=shape["height"],
            origin=origin,
        )
    if shape["name"] == "point":
        left, top = np.floor([shape["cx"], shape["cy"]])
        return Outline.box(left=left, top=top, width=1, height=1, origin=origin)
    if shape["name"] in ("circle", "ellipse"):
        corners = _around_ellipse(shape)
    else:
        corners = np.column_stack([shape["all_points_x"], shape["all_points_y"]])
    return Outline.polygon(corners, origin=origin)


def _around_ellipse(shape: dict[str, Any]) -> np.ndarray:
    """Points as x and y. A circle has one radius `r`, and an ellipse is tilted by `theta`."""
    radius = shape.get("r")
    radius_x, radius_y = np.array([shape.get("rx", radius), shape.get("ry", radius)], float)
    # With a point written as x + iy, multiplying by exp(iθ) turns it by θ about the origin.
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False))
    upright = radius_x * circle.real + 1j * radius_y * circle.imag
    tilted = upright * np.exp(1j * shape.get("theta", 0))
    return np.column_stack([tilted.real + shape["cx"], tilted.imag + shape["cy"]])
