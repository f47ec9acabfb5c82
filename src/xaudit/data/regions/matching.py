"""Which image a region belongs to. Files name it by a whole path, part of one, or its name alone."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from xaudit.data.images.file_names import stem
from xaudit.data.regions.formats import read_named_parts
from xaudit.data.regions.region import Region
from xaudit.data.spec import Source
from xaudit.errors import InputError


def read_regions(
    path: Path, images: Sequence[Path], folder: Path, cases: Source | None = None
) -> tuple[list[Region], int]:
    """Each image's region, and the number of strays: outlines or masks that name none of them.

    Args:
        path: A file of regions, or a folder with a file for each image.
        images: The audited images.
        folder: The spec's folder. A path in the file may start from there, or from the file's.
        cases: The keys of the table of cases, which also serve a table of boxes.
    """
    # In a folder, s1.txt belongs to s1.png.
    index = _ImageIndex(images, starts=[path.parent, folder], any_suffix=path.is_dir())
    regions: dict[str, Region] = defaultdict(tuple)
    strays = 0
    for name, part in read_named_parts(path, cases):
        owners = index.named(name)
        if len(owners) > 1:
            raise InputError(
                f"{path}: '{name}' could be any of {len(owners)} images. Give its path."
            )
        if owners:
            (owner,) = owners
            regions[owner] += (part,)
        else:
            strays += 1
    if not regions:
        raise InputError(f"{path} names none of the audited images, such as {images[0].name}.")
    return [regions[_place(image)] for image in images], strays


class _ImageIndex:
    """Finds images by what a region file calls them."""

    def __init__(self, images: Sequence[Path], *, starts: Sequence[Path], any_suffix: bool) -> None:
        self._starts = starts
        self._any_suffix = any_suffix
        self._places_by_name: dict[str, set[str]] = defaultdict(set)
        for image in images:
            self._places_by_name[self._name(image)].add(_place(image))

    def named(self, name: str) -> set[str]:
        """The places of the images that `name` could mean. The surest reading that fits wins."""
        written = Path(name.strip().replace("\\", "/"))
        namesakes = self._places_by_name[self._name(written)]
        whole_paths = {_place(start / written) for start in self._starts}
        exact = whole_paths & namesakes
        if exact:
            return exact
        folded_paths = set(map(_folded, whole_paths))
        same_path = {place for place in namesakes if _folded(place) in folded_paths}
        if same_path:
            return same_path
        ending = "/" + _folded(written.as_posix())
        same_ending = {place for place in namesakes if _folded(place).endswith(ending)}
        if same_ending:
            return same_ending
        # An absolute path may be another machine's, but a relative one means another folder.
        is_absolute = written.is_absolute() or PureWindowsPath(name).is_absolute()
        if len(written.parts) == 1 or is_absolute:
            return namesakes
        return set()

    def _name(self, path: Path) -> str:
        return _folded(stem(path) if self._any_suffix else path.name)


def _place(path: Path) -> str:
    """One spelling of a path. Links are not followed."""
    return Path(os.path.abspath(path)).as_posix()


def _folded(text: str) -> str:
    """Without what systems and people vary: letter case, and how accents and spaces are stored."""
    return normalize("NFKC", text).casefold()
