"""Results kept by content, in a folder that only its user can read."""

import hashlib
import logging
import os
import pickle
import stat
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import diskcache
import platformdirs

from xaudit.errors import InputError

T = TypeVar("T")

MAX_BYTES = 10 * 1024**3
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PASSING_SQLITE_ERRORS = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
    "SQLITE_BUSY",
    "SQLITE_LOCKED",
    "SQLITE_PROTOCOL",
)
_LIBRARIES = (
    "xaudit numpy scipy pandas scikit-learn xgboost numba torch timm captum pillow "
    "nibabel pydicom interpret-core umap-learn quantus keras transformers monai "
    "lightgbm catboost onnxruntime mlflow-skinny shap grad-cam"
)


def location() -> Path:
    """The folder of the user's cache."""
    parent = os.environ.get("XAUDIT_CACHE") or platformdirs.user_cache_dir("xaudit")
    return Path(parent, "store")


def store(lasting: bool = True) -> "Store":
    """The user's cache, or one that ends with this process. The oldest entries make room."""
    folder = location() if lasting else Path(_scratch().name)
    return _store_in(folder, os.getpid())  # a forked process must not share the connection


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="xaudit-", ignore_cleanup_errors=True)


@cache
def _store_in(folder: Path, process: int) -> "Store":
    return Store(folder)


class Store:
    """Bytes by name. What is damaged, or finds no room, counts as not kept and is computed again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._database: diskcache.Cache | None = None
        self._lock = threading.RLock()
        self._has_warned = False

    def get(self, name: str) -> bytes | None:
        """The bytes that were kept under `name`, if they are still exactly those."""
        with self._surviving_faults():
            entry = self._opened().get(name)
            if isinstance(entry, bytes):
                checksum = entry[:_CHECKSUM_BYTES]
                content = entry[_CHECKSUM_BYTES:]
                if checksum == _checksum(name, content):
                    return content
        return None

    def keep(self, entries: Mapping[str, bytes]) -> None:
        """Keep each entry under its name, if the disk allows."""
        with self._surviving_faults():
            database = self._opened()
            with database.transact():
                for name, content in entries.items():
                    database.set(name, _checksum(name, content) + content)

    def size(self) -> tuple[int, int]:
        """How many entries can be read, and how many bytes its files take."""
        entries = 0
        if self._files():
            with self._surviving_faults():
                entries = len(self._opened())
        return entries, sum(file.stat().st_size for file in self._files())

    def clear(self) -> None:
        """Delete its files, which needs neither a sound database nor free space."""
        with self._lock:
            if self._database is not None:
                self._database.close()
                self._database = None
            for file in self._files():
                file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        """Those of diskcache, and none that someone else put there."""
        return [*self._folder.glob("cache.db*"), *self._folder.glob("??/??/*.val")]

    def _opened(self) -> diskcache.Cache:
        with self._lock:
            if self._database is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # It holds pickles and what was learned from patients.
                if not _is_private(self._folder):
                    raise InputError(
                        f"The cache {self._folder} is open to other users. "
                        "Set XAUDIT_CACHE to a folder of your own, or run with --no-cache."
                    )
                self._database = diskcache.Cache(self._folder, size_limit=MAX_BYTES, timeout=600)
            return self._database

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a damaged database can raise nearly anything
            if _is_passing(error):
                self._warn(f"cannot be used ({error}). The work goes on without it.")
                return
            self._warn("was damaged, and starts afresh.")
            with suppress(OSError):
                self.clear()

    def _warn(self, problem: str) -> None:
        if not self._has_warned:
            logging.getLogger("xaudit").warning("The cache %s %s", self._folder, problem)
        self._has_warned = True


def _checksum(name: str, content: bytes) -> bytes:
    """SQLite notices damage to its own structure, but not to a value."""
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return digest.digest()


def _is_passing(error: Exception) -> bool:
    """Whether the fault lies with the disk or another process, so that the entries are sound."""
    if isinstance(error, OSError | MemoryError | diskcache.Timeout):
        return True
    return getattr(error, "sqlite_errorname", "").startswith(_PASSING_SQLITE_ERRORS)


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
    pickled = store().get(name)
    if pickled is not None:
        return pickle.loads(pickled)
    result = work()
    store().keep({name: pickle.dumps(result, pickle.HIGHEST_PROTOCOL)})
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
