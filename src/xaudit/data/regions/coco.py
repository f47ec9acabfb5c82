"""COCO annotations: polygons, or else boxes. See https://cocodataset.org/#format-data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xaudit.data.regions.region import Outline


def read_coco(content: dict[str, Any], path: Path) -> Iterator[tuple[str, Outline]]:
    """Each outline in the JSON `content` of `path`, with the name of its image."""
    names = {image["id"]: str(image["file_name"]) for image in content["images"]}
    for annotation in content["annotations"]:
        name = names[annotation["image_id"]]
        origin = f"{path}: the region of {name}"
        polygons = annotation.get("segmentation")
        if isinstance(polygons, dict):
            raise ValueError("run-length masks are not read; export them as PNG masks")
        if polygons:
            for coordinates in polygons:
                yield name, Outline.polygon(coordinates, origin=origin)
        else:
            left, top, width, height = annotation["bbox"]
            yield name, Outline.box(left=left, top=top, width=width, height=height, origin=origin)
