"""Single files that xaudit writes. Each is written whole, and replaces only its own earlier output."""

import hashlib
import os
import re
import secrets
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from xaudit.errors import InputError

_OWNER_ONLY = 0o600
_ANYONE = 0o666  # less what the user's umask forbids
_ENDINGS_OF_NOTES = ("", ".md", ".markdown", ".txt", ".log")
# No page is this large, so a file that is need not be read to be refused.
_LARGEST_SEALED = 2**28


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in any failure of the disk, whose own error names no file or a temporary one."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Choose a place that you may write to and that has room."
        ) from error


def require_outside_runs(path: Path) -> None:
    """Nothing is added to a finished run."""
    for parent in path.resolve().parents:
        if (parent / "results.json").exists() and (parent / "manifest.json").exists():
            raise InputError(f"{path} lies inside a finished run. Choose a place outside it.")


def create(path: Path, content: bytes, mode: int = _ANYONE) -> None:
    """A new file, which is on the disk when this returns."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@dataclass(frozen=True)
class Output:
    """A kind of file that one command writes.

    Attributes:
        name: What a message calls such a file.
        recognises: Whether an existing file is one, and so may be replaced.
        private: Whether it holds patient data, which only its owner may read.
    """

    name: str
    recognises: Callable[[Path], bool]
    private: bool = False

    def check(self, path: Path) -> None:
        """Refuse, before any work is done, a `path` where something would be lost."""
        require_outside_runs(path)
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if _has_content(path) and not self.recognises(path):
            raise InputError(
                f"{path} already exists, and is not {self.name} as xaudit wrote it. "
                "Choose another name, or move that file away."
            )

    def write(self, path: Path, content: bytes) -> None:
        """Put `content` at `path`. If that fails, an earlier file stays as it was."""
        self.check(path)
        with writing(path):
            if _has_content(path) or not path.exists():
                self._replace(path.resolve(), content)
                return
            # A pipe, a device or an empty file, which someone may hold open.
            if self.private and path.is_file():
                path.chmod(_OWNER_ONLY)
            path.write_bytes(content)

    def _replace(self, path: Path, content: bytes) -> None:
        mode = _ANYONE
        if self.private:
            mode = _OWNER_ONLY
        elif path.exists():
            mode = stat.S_IMODE(path.stat().st_mode)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".xaudit-partial-{secrets.token_hex(4)}")
        try:
            create(partial, content, mode)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def append(path: Path, text: str, inputs: Collection[str]) -> None:
    """Add `text` to a file of notes, unless its SHA-256 is among those of a run's `inputs`."""
    require_outside_runs(path)
    if _has_content(path):
        is_notes = path.suffix.lower() in _ENDINGS_OF_NOTES
        if not is_notes or _digest(path.read_bytes()) in inputs:
            raise InputError(
                f"{path} already exists, and is no Markdown file to add to. Choose another name."
            )
        text = f"\n{text}"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(text.encode())


def sealed(content: bytes, command: str) -> bytes:
    """HTML, Markdown, XML or PDF with a comment that names the `command` and the content's hash."""
    seal = f"xaudit {command} sha256:{_digest(content)}"
    if content.startswith(b"%PDF"):
        # A PDF must end with `startxref` and its offset. A comment before that moves no object.
        body, keyword, end = content.rpartition(b"startxref")
        return body + f"% {seal}\n".encode() + keyword + end
    return content + f"<!-- {seal} -->\n".encode()


def is_sealed(path: Path, command: str) -> bool:
    """Whether the `command` wrote this file, and nobody has edited or signed it since."""
    if path.stat().st_size > _LARGEST_SEALED:
        return False
    content = path.read_bytes()
    seal = re.compile(rf"(?:%|<!--) xaudit {command} sha256:\w{{64}}(?: -->)?\n".encode())
    return sealed(seal.sub(b"", content), command) == content


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
