"""What the manifest says about a run, with no path and no data in it."""

import os
import platform
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from xaudit import cache
from xaudit.data.spec import NamesFiles
from xaudit.record.record import Manifest

_OUTSIDE_PATH = re.compile(
    r"""
    (?: ^ | (?<=@) | (?<=://) )    # alone, after a backbone's name, or in a URL of a file
    (?: /+ \w [\w .@~-]* /          # a folder at the root,
      | [A-Za-z]: [\\/]            # a drive,
      | \\\\ [\w.-]+ \\            # a server,
      | (?: [\w .-]+ [\\/] )* \.\. [\\/]   # or a climb out of the spec's folder
    ) .*
    """,
    re.VERBOSE,
)


def make_manifest(spec: BaseModel, seed: int, inputs: Mapping[str, str]) -> Manifest:
    """`inputs` holds the digest of each file that was read, by its role."""
    return Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=seed,
        spec=describe(spec),
        inputs=dict(inputs),
        versions={"python": platform.python_version()} | cache.library_versions(),
        hardware={
            "system": platform.system(),
            "machine": platform.machine(),
            "cores": os.cpu_count() or 1,
        },
    )


def describe(value: object, *, names_files: bool = False) -> Any:
    """A spec's value as JSON. An object keeps only its name, and an outside path its last part.

    Args:
        value: A spec, or any part of one.
        names_files: Whether its text is that of paths. Other text is kept whole.
    """
    if isinstance(value, BaseModel):
        return {key: _describe_key(value, key) for key in type(value).model_fields}
    if isinstance(value, Mapping):
        return {str(key): describe(item, names_files=names_files) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item, names_files=names_files) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and names_files):
        return _without_folders(str(value))
    if value is None or isinstance(value, str | bool | int | float):
        return value
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def describe_parameters(value: object) -> Any:
    """An estimator's parameters. No schema says which of them are paths, so their look decides."""
    if isinstance(value, Mapping):
        return {str(key): describe_parameters(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe_parameters(item) for item in value]
    if not isinstance(value, str):
        return describe(value)
    path = _OUTSIDE_PATH.search(value)
    if path is None:
        return value
    return value[: path.start()] + PureWindowsPath(path.group()).name


def _describe_key(table: BaseModel, key: str) -> Any:
    field = type(table).model_fields[key]
    value = getattr(table, key)
    if key in ("params", "tune", "quantus", "options"):
        return describe_parameters(value)
    return describe(value, names_files=NamesFiles in field.metadata)


def _without_folders(text: str) -> str:
    """A path within the spec's folder says nothing about the machine, and is kept."""
    path = PureWindowsPath(text)  # which understands both kinds of slash
    if path.root or os.pardir in path.parts:
        return path.name
    return text
