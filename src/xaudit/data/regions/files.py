"""Region files: CSV boxes, COCO, VIA, YOLO and masks."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xaudit.data.images.pictures import is_image, stem
from xaudit.data.regions.region import Outline, Painted, Region
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.errors import InputError

Named = Iterator[tuple[str, Outline | Painted]]


def read_regions(path: Path, images: Sequence[Path], folder: Path) -> tuple[list[Region], int]:
    """Each image's region, from a file or from a folder with a file for each image; and the strays."""
    key = stem if path.is_dir() else lambda image: image.name
    by_place, by_name = {_plain(image) for image in images}, defaultdict(set)
    for image in images:
        by_name[key(image).casefold()].add(_plain(image))
    regions: dict[str, Region] = defaultdict(tuple)
    strays = 0
    for name, part in _named(path):
        written = Path(name.replace("\\", "/"))
        owners = {_plain(base / written) for base in (path.parent, folder)} & by_place
        if not owners:
            named = by_name.get(key(written).casefold(), set())
            owners = {each for each in named if each.endswith(f"/{written.as_posix().casefold()}")}
            owners = owners or (
                named if len(written.parts) == 1 or written.is_absolute() else set()
            )
        if len(owners) > 1:
            raise InputError(
                f"{path}: '{name}' could be any of {len(owners)} images. Give its path."
            )
        strays += not owners
        for owner in owners:
            regions[owner] += (part,)
    if not regions:
        raise InputError(f"{path} names none of the audited images, such as {images[0].name}.")
    return [regions[_plain(image)] for image in images], strays


def _plain(path: Path) -> str:
    return Path(os.path.abspath(path)).as_posix().casefold()


def one_file(path: Path) -> Region:
    if path.suffix.lower() != ".txt":
        return (Painted(path),)
    try:
        return tuple(_yolo(path))
    except ValueError as error:
        raise InputError(f"{path} is not a YOLO file: {error}") from error


def _named(path: Path) -> Named:
    if path.is_dir():
        for file in sorted(path.iterdir()):
            if is_image(file) or (
                file.suffix.lower() == ".txt" and file.stem != "classes" and file.name[0] != "."
            ):
                yield from ((file.name, part) for part in one_file(file))
    elif path.suffix.lower() == ".json":
        try:
            content = json.loads(path.read_bytes())
            yield from (_coco if "annotations" in content else _via)(content, path)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise InputError(f"{path} cannot be read as COCO or VIA regions: {error!r}") from error
    else:
        yield from _boxes(path)


def _boxes(path: Path) -> Named:
    table = Table(Source(table=path))
    axes = "zyx" if "z_min" in map(str.lower, table.columns) else "yx"
    columns = [table.numbers(f"{axis}_{end}") for end in ("min", "max") for axis in axes]
    corners = np.column_stack(columns).astype(float)
    if 0 < np.nan_to_num(corners).max() <= 1:
        raise InputError(f"{path} gives boxes as shares of the image. Give them in pixels.")
    for row, (name, points) in enumerate(zip(table.text("image"), corners, strict=True), 1):
        if 0 < np.isnan(points).sum() < len(points):
            raise InputError(f"{path}, data row {row}: a corner is empty. Fill in all, or none.")
        if not np.isnan(points).all():  # a row of blanks says that the image has no region
            yield (
                str(name),
                Outline("box", points.reshape(2, -1), f"{path}, the box in data row {row},"),
            )


def _polygon(flat: Any, origin: str, relative: bool = False) -> Outline:
    points = np.array(flat, float).reshape(-1, 2)[:, ::-1]
    if len(points) < 3 or not np.isfinite(points).all():
        raise ValueError("an outline needs three or more points")
    return Outline("polygon", points, origin, relative)


def _corners(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.cumsum(np.array([[y, x], [height, width]], float), axis=0)


def _yolo(path: Path) -> Iterator[Outline]:
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        values, origin = [float(each) for each in line.split()[1:]], f"{path}, line {number},"
        if len(values) in (4, 5):  # a fifth is a detector's confidence
            x, y, width, height = values[:4]
            yield Outline(
                "box", _corners(x - width / 2, y - height / 2, width, height), origin, True
            )
        elif line.strip():
            yield _polygon(values, origin, True)


def _coco(content: Any, path: Path) -> Named:
    names = {image["id"]: str(image["file_name"]) for image in content["images"]}
    for each in content["annotations"]:
        name, outlines = names[each["image_id"]], each.get("segmentation")
        origin = f"{path}: the region of {name}"
        if isinstance(outlines, dict):
            raise ValueError("run-length masks are not read; export them as PNG masks")
        if outlines:
            yield from ((name, _polygon(flat, origin)) for flat in outlines)
        else:
            yield name, Outline("box", _corners(*each["bbox"]), origin)


def _via(content: Any, path: Path) -> Named:
    for image in content.get("_via_img_metadata", content).values():
        name, regions = str(image["filename"]), image["regions"]
        origin = f"{path}: the region of {name}"
        for region in regions.values() if isinstance(regions, dict) else regions:
            shape = region["shape_attributes"]
            if shape["name"] == "rect":
                yield (
                    name,
                    Outline(
                        "box", _corners(*(shape[k] for k in ("x", "y", "width", "height"))), origin
                    ),
                )
            elif shape["name"] in ("circle", "ellipse"):
                radii = np.array([shape.get(k, shape.get("r")) for k in ("rx", "ry")], float)
                turns = np.exp(1j * np.linspace(0, 2 * np.pi, 64, endpoint=False))
                ring = (radii[0] * turns.real + 1j * radii[1] * turns.imag) * np.exp(
                    1j * shape.get("theta", 0)
                )
                yield (
                    name,
                    _polygon(
                        np.column_stack([ring.real + shape["cx"], ring.imag + shape["cy"]]), origin
                    ),
                )
            else:
                yield (
                    name,
                    _polygon(
                        np.column_stack([shape["all_points_x"], shape["all_points_y"]]), origin
                    ),
                )
