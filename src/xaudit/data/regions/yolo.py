"""A YOLO file for one image. Each line is a class, and a box or polygon in shares of the image."""

from pathlib import Path

from xaudit.data.regions.region import Outline, Region
from xaudit.errors import InputError

_BOX_VALUES = (4, 5)  # the centre and the size; a fifth is a detector's confidence


def is_yolo(path: Path) -> bool:
    """Whether a file in a folder of regions is one. Labelling tools put classes.txt beside them."""
    is_hidden = path.name.startswith(".")
    return path.suffix.lower() == ".txt" and path.stem != "classes" and not is_hidden


def read_yolo(path: Path) -> Region:
    """The outlines of all lines, whatever their class."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return tuple(
            _outline(line, origin=f"{path}, line {number},")
            for number, line in enumerate(lines, start=1)
            if line.strip()
        )
    except ValueError as error:
        raise InputError(f"{path} is not a YOLO file: {error}") from error


def _outline(line: str, origin: str) -> Outline:
    _class, *words = line.split()
    values = [float(word) for word in words]
    if len(values) not in _BOX_VALUES:
        return Outline.polygon(values, origin=origin, relative=True)
    centre_x, centre_y, width, height = values[:4]
    return Outline.box(
        left=centre_x - width / 2,
        top=centre_y - height / 2,
        width=width,
        height=height,
        origin=origin,
        relative=True,
    )
