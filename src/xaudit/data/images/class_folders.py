"""Folders of images, one for each class, become a table."""

from collections.abc import Mapping
from glob import glob
from pathlib import Path

import pandas as pd

from xaudit.data.images.pictures import DICOM, is_image
from xaudit.data.spec import PARTS
from xaudit.errors import InputError


def list_images(given: str | Path | Mapping[str, list[str] | str], folder: Path) -> pd.DataFrame:
    """The columns `image` and `label`, and `split` where the classes lie under train and test."""
    if isinstance(given, Mapping):
        rows = [
            {"image": image, "label": label}
            for label, patterns in given.items()
            for pattern in ([patterns] if isinstance(patterns, str) else patterns)
            for image in _matching(pattern, folder)
        ]
        return pd.DataFrame(rows)
    root = folder / given
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. A spec's paths start from its own folder.")
    places = [image.relative_to(root) for image in _images_under(root, 1)]
    divided = bool(places) and all(place.parts[0].lower() in PARTS for place in places)
    if divided:
        places = [image.relative_to(root) for image in _images_under(root, 2)]
    rows = []
    for place in places:
        if len(place.parts) < 2 + divided:
            raise InputError(f"{root / place} lies outside the class folders. Move it into one.")
        split = {"split": place.parts[0]} if divided else {}
        rows.append({"image": (given / place).as_posix(), "label": place.parts[divided], **split})
    if not rows:
        raise InputError(
            f"{root} holds no class folders with PNG, JPEG, TIFF, NIfTI or DICOM files."
        )
    return pd.DataFrame(rows)


def _matching(pattern: str, folder: Path) -> list[str]:
    found = [
        (Path(match) / image.relative_to(folder / match)).as_posix()
        for match in sorted(glob(pattern, root_dir=folder))
        for image in _images_under(folder / match, 0)
    ]
    if not found:
        raise InputError(f"`images` names '{pattern}', which matches no image under {folder}.")
    return found


def _images_under(path: Path, levels: int) -> list[Path]:
    """`levels` folders lead to a class. Below that, a folder of DICOM files is one series."""
    if not path.is_dir():
        return [path] if is_image(path) else []
    entries = sorted(each for each in path.iterdir() if not each.name.startswith((".", "__")))
    if levels < 0 and any(each.name.lower().endswith(DICOM) for each in entries):
        return [path]
    return [image for entry in entries for image in _images_under(entry, levels - 1)]
