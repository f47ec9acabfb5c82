"""COCO annotations: polygons, or else boxes. See https://cocodataset.org/#format-data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xaudit.data.regions.region import Outline

_FEWEST_COORDINATES = 6  # of a triangle


def read_coco(content: dict[str, Any], path: Path) -> Iterator[tuple[str, Outline]]:
    """Each outline in the JSON `content` of `path`, with the name of its image."""
    images = {image["id"]: image for image in content["images"]}
    for annotation in content["annotations"]:
        image = images[annotation["image_id"]]
        name = str(image["file_name"])
        canvas = None
        if image.get("height") and image.get("width"):
            canvas = (float(image["height"]), float(image["width"]))
        for outline in _outlines(annotation, origin=f"{path}: the region of {name}"):
            yield name, replace(outline, canvas=canvas)


def _outlines(annotation: dict[str, Any], origin: str) -> list[Outline]:
    polygons = annotation.get("segmentation") or []
    if isinstance(polygons, dict):
        raise ValueError("run-length masks are not read; export them as PNG masks")
    if polygons and not isinstance(polygons[0], list):
        polygons = [polygons]  # a single polygon, without the list around it
    # Tools that draw only boxes write [[]], and tracing a mask leaves stray points.
    polygons = [polygon for polygon in polygons if np.size(polygon) >= _FEWEST_COORDINATES]
    if polygons:
        return [Outline.polygon(polygon, origin=origin) for polygon in polygons]
    if annotation["bbox"] in ([], None):
        return []  # it labels the whole image
    left, top, width, height = annotation["bbox"]
    return [Outline.box(left=left, top=top, width=width, height=height, origin=origin)]
