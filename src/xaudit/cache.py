"""Results kept by content, in a folder that only its user can read."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import diskcache
import platformdirs

from xaudit.errors import InputError

T = TypeVar("T")

MAX_BYTES = 10 * 1024**3
_LIBRARIES = (
    "xaudit numpy scipy pandas scikit-learn xgboost numba torch timm captum pillow "
    "nibabel pydicom interpret-core umap-learn quantus keras transformers monai "
    "lightgbm catboost onnxruntime mlflow-skinny"
)


def location() -> Path:
    """The folder of the user's cache."""
    parent = os.environ.get("XAUDIT_CACHE") or platformdirs.user_cache_dir("xaudit")
    return Path(parent, "store")


def store(lasting: bool = True) -> diskcache.Cache:
    """The user's cache, or one that ends with this process. The oldest entries make room."""
    folder = location() if lasting else Path(_scratch().name)
    return _open(folder, os.getpid())  # a forked process must not share the connection


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="xaudit-", ignore_cleanup_errors=True)


@cache
def _open(folder: Path, process: int) -> diskcache.Cache:
    remedy = "Set XAUDIT_CACHE to a folder of your own, or run with --no-cache."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The cache {folder} cannot be made: {error.strerror}. {remedy}"
        ) from error
    # It holds pickles and what was learned from patients.
    if not _is_private(folder):
        raise InputError(f"The cache {folder} is open to other users. {remedy}")
    return diskcache.Cache(folder, size_limit=MAX_BYTES, timeout=600)


def _is_private(folder: Path) -> bool:
    if not hasattr(os, "geteuid"):  # Windows has no such modes
        return True
    status = folder.stat()
    others_have_access = status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    return status.st_uid == os.geteuid() and not others_have_access


def key(*parts: object) -> str:
    """A digest of values whose `repr` states their whole content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def remembered(work: Callable[[], T], *inputs: object) -> T:
    """For xaudit's own work, where `inputs` stand for all that it reads."""
    name = key(source_digest(), library_versions(), inputs)
    result = store().get(name)
    if result is None:
        result = work()
        store().set(name, result)
    return result


@cache
def source_digest() -> str:
    """Of xaudit's own code."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return key([file.read_text(encoding="utf-8") for file in files])


@cache
def library_versions() -> dict[str, str]:
    """Of the installed libraries that a figure can depend on."""
    versions = {}
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):  # it belongs to an extra
            versions[name] = metadata.version(name)
    return versions
