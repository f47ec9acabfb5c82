"""Folders of images, one for each class, become a table."""

from collections.abc import Mapping
from glob import glob
from pathlib import Path

import pandas as pd

from xaudit.data.images.file_names import NUMPY, has_suffix, is_dicom, is_image
from xaudit.data.spec import PARTS
from xaudit.errors import InputError

_HIDDEN = (".", "__")  # as in .DS_Store and __MACOSX


def list_images(images: str | Path | Mapping[str, list[str]], folder: Path) -> pd.DataFrame:
    """The columns `image` and `label`, and `split` where the classes lie under train and test.

    Args:
        images: The folder that holds the class folders, or glob patterns by class.
        folder: Where these paths start, and so do those in the `image` column.
    """
    if isinstance(images, Mapping):
        return _list_by_patterns(images, folder)
    return _list_class_folders(Path(images), folder)


def _list_by_patterns(patterns_by_class: Mapping[str, list[str]], folder: Path) -> pd.DataFrame:
    rows = []
    for label, patterns in patterns_by_class.items():
        for pattern in patterns:
            rows += [{"image": image, "label": label} for image in _matching(pattern, folder)]
    return pd.DataFrame(rows)


def _matching(pattern: str, folder: Path) -> list[str]:
    images = []
    for match in sorted(glob(pattern, root_dir=folder)):
        places = _places_under(folder / match, levels_to_class=0)
        images += [(match / place).as_posix() for place in places]
    if not images:
        raise InputError(f"`images` names '{pattern}', which matches no image under {folder}.")
    return images


def _list_class_folders(images: Path, folder: Path) -> pd.DataFrame:
    root = folder / images
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. A spec's paths start from its own folder.")
    # What each level of folders stands for, from the top.
    levels = ["label"]
    places = _places_under(root, levels_to_class=len(levels))
    if all(place.parts[0].lower() in PARTS for place in places):
        levels = ["split", "label"]
        places = _places_under(root, levels_to_class=len(levels))
    if not places:
        raise InputError(
            f"{root} holds no class folders with images, such as PNG, JPEG, NIfTI or DICOM files."
        )

    rows = []
    for place in places:
        folders = place.parts[:-1]
        if len(folders) < len(levels):
            raise InputError(f"{root / place} lies outside the class folders. Move it into one.")
        named = dict(zip(levels, folders, strict=False))
        rows.append({"image": (images / place).as_posix(), **named})
    return pd.DataFrame(rows, columns=["image", *reversed(levels)])


def _places_under(root: Path, levels_to_class: int) -> list[Path]:
    """The images under `root`, in order, as paths that start from it."""
    images = _images_under(root, levels_to_class)
    # Beside other images, arrays are something else, such as their features or heatmaps.
    without_arrays = [image for image in images if not has_suffix(image, NUMPY)]
    return [image.relative_to(root) for image in without_arrays or images]


def _images_under(path: Path, levels_to_class: int) -> list[Path]:
    """In a class's folder, each DICOM file is an image. Deeper down, a folder of them is one."""
    if not path.is_dir():
        return [path] if is_image(path) else []
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith(_HIDDEN))
    is_below_class = levels_to_class < 0
    if is_below_class and any(map(is_dicom, entries)):
        return [path]
    return [image for entry in entries for image in _images_under(entry, levels_to_class - 1)]
