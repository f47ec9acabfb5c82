"""The files that a run reads, and where a spec's paths start."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType

from xaudit.data.images.file_names import is_image
from xaudit.record.folder import sha256

MODULE = "module "  # begins the role of a module's file


@dataclass(frozen=True)
class Places:
    spec: Path = Path()  # where models' files and modules are
    data: Path = Path()  # where the data's paths start
    own_modules: Callable[[], dict[str, ModuleType]] = dict  # those imported from beside the spec


@dataclass(frozen=True)
class InputFile:
    role: str  # its name in the manifest, which holds no path
    path: Path
    model: str | None = None  # the one model that depends on it
    read_by_workers: bool = False  # otherwise its content travels with the job

    @cached_property
    def digest(self) -> str:
        if not self.path.is_dir():
            return sha256(self.path)
        # A folder of scans gets one digest, since their names could identify someone.
        digests = sorted(
            sha256(file) for file in self.path.rglob("*") if is_image(file) and file.is_file()
        )
        return hashlib.sha256("".join(digests).encode()).hexdigest()


@dataclass(frozen=True)
class Inputs:
    files: Sequence[InputFile]
    # Scans and masks. Their names could identify someone, so the record has one digest of all.
    images: Sequence[Path] = ()

    def digests(self) -> dict[str, str]:
        return {file.role: file.digest for file in self.files}

    def of_model(self, name: str) -> dict[str, str]:
        return {file.role: file.digest for file in self.files if file.model == name}

    def of_modules(self) -> dict[str, str]:
        return {file.role: file.digest for file in self.files if file.role.startswith(MODULE)}

    def read_by_workers(self) -> list[Path]:
        """Absolute, since a worker has a working folder of its own."""
        named = [file.path.absolute() for file in self.files if file.read_by_workers]
        return [*self.images, *named]


def file_if_path(
    role: str, given: object, folder: Path, model: str | None = None
) -> Iterator[InputFile]:
    """The file that a key names. There is none for a DataFrame, or for a key that was left out."""
    if isinstance(given, str | PathLike):
        yield InputFile(role, folder / given, model)
