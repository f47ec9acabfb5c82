"""A region file is read by the reader for its format."""

import json
from collections.abc import Iterator
from pathlib import Path

from xaudit.data.images.file_names import is_image
from xaudit.data.regions.boxes import read_boxes
from xaudit.data.regions.coco import read_coco
from xaudit.data.regions.masks import read_mask
from xaudit.data.regions.region import Part, Region
from xaudit.data.regions.via import read_via
from xaudit.data.regions.yolo import is_yolo, read_yolo
from xaudit.data.spec import Source
from xaudit.errors import InputError

# What reading JSON can raise, if the file is missing or not laid out as expected.
_JSON_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def _read_json(path: Path) -> Iterator[tuple[str, Part]]:
    """COCO and VIA share their suffix, so the content tells them apart."""
    try:
        content = json.loads(path.read_bytes())
        read = read_coco if "annotations" in content else read_via
        yield from read(content, path)
    except _JSON_ERRORS as error:
        raise InputError(f"{path} cannot be read as COCO or VIA regions: {error!r}") from error


def read_region(path: Path) -> Region:
    """The region in a file that belongs to one image."""
    if path.suffix.lower() == ".txt":
        return read_yolo(path)
    return read_mask(path)


def read_named_parts(path: Path, cases: Source | None) -> Iterator[tuple[str, Part]]:
    """Each outline or mask in a file or folder for many images, with the name of its image."""
    if path.is_dir():
        return _read_folder(path)
    if path.suffix.lower() == ".json":
        return _read_json(path)
    return read_boxes(path, cases)


def _read_folder(folder: Path) -> Iterator[tuple[str, Part]]:
    """Each file is named after its image."""
    for file in sorted(folder.iterdir()):
        if is_image(file) or is_yolo(file):
            for part in read_region(file):
                yield file.name, part
