"""What the manifest says about a run, with no path and no data in it."""

import os
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from xaudit import cache
from xaudit.record.folder import sha256
from xaudit.record.record import Manifest


def manifest(spec: BaseModel, inputs: Mapping[str, Path | None]) -> Manifest:
    return Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=getattr(spec, "seed", 0),
        spec=describe(spec),
        inputs={role: sha256(path) for role, path in inputs.items() if path},
        versions={"python": platform.python_version()} | cache.library_versions(),
        hardware={
            "system": platform.system(),
            "machine": platform.machine(),
            "cores": os.cpu_count() or 1,
        },
    )


def describe(value: Any) -> Any:
    """A spec's value as JSON: an absolute path keeps only its file name, an object its type."""
    if isinstance(value, BaseModel | Mapping):
        return {str(key): describe(item) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, str | Path):
        if "@" in str(value):  # a backbone and its file
            return "@".join(map(describe, str(value).split("@")))
        path = PureWindowsPath(value)  # which understands both kinds of slash
        is_elsewhere = ".." in path.parts or (path.root and not str(value).startswith("\\"))
        return path.name if is_elsewhere or path.drive.startswith("\\") else str(value)
    if value is None or isinstance(value, bool | int | float):
        return value
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def is_plain(value: Any) -> bool:
    """Whether a spec's value holds only what a TOML file can."""
    if isinstance(value, BaseModel | Mapping):
        return all(map(is_plain, dict(value).values()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | Path | int | float)
