"""The run folder, which appears whole or not at all."""

import hashlib
import json
import tempfile
from pathlib import Path

from xaudit.errors import InputError, listing
from xaudit.record import migrations
from xaudit.record.record import FORMAT_VERSION, UNSEALED, Manifest, Record, Results

TABLES = ("cases", "folds", "predictions", "explanation_scores", "backgrounds")


class NewerFormat(InputError):
    """The folder may be whole, but this release cannot tell."""


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, digest: str | None) -> bool:
    """A link could lead anywhere, and is not followed."""
    return path.is_file() and not path.is_symlink() and sha256(path) == digest


def _require_outside_runs(path: Path) -> None:
    for parent in path.resolve().parents:
        if (parent / "results.json").exists() and (parent / "manifest.json").exists():
            raise InputError(f"{path} lies inside a finished run. Choose a place outside it.")


def write_beside(
    path: Path, content: bytes, *, append: bool = False, private: bool = False
) -> None:
    """A file that is made from a run, and so must not go into one."""
    _require_outside_runs(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600 if private else 0o666)
    with path.open("ab" if append else "wb") as file:
        file.write(content)


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a destination where something would be lost."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder for the run.")
    _require_outside_runs(folder)
    if folder.resolve() == Path.cwd().resolve():
        raise InputError("A run needs a folder of its own, not the current one.")
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if not present:
        return
    if "manifest.json" not in present:
        raise InputError(f"{folder} is not empty and holds no run. Choose another folder.")
    if not overwrite:
        raise InputError(f"{folder} already holds a run. Choose another folder, or --overwrite.")
    if foreign := present - {"manifest.json", *read_manifest(folder).files}:
        raise InputError(
            f"{folder} holds {listing(sorted(foreign))}, which its run did not write. "
            "Move that away, or choose another folder."
        )


def write(record: Record, report: str, folder: Path, *, overwrite: bool = False) -> None:
    """Write the folder beside its place, and then move it there in one step."""
    check_destination(folder, overwrite=overwrite)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        old = Path(scratch, "old")
        _write_files(record, report, new)
        if folder.exists():
            folder.rename(old)
        try:
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _write_files(record: Record, report: str, folder: Path) -> None:
    folder.mkdir()
    (folder / "results.json").write_bytes(_encoded(record.results.model_dump_json(indent=1)))
    (folder / "report.html").write_bytes(_encoded(report))
    for name, table in record.tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)

    manifest = record.manifest
    manifest.files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    # A file cannot hold its own digest, so that is taken with zeros in its place.
    manifest.digest = UNSEALED
    manifest.digest = hashlib.sha256(_encoded(manifest.model_dump_json(indent=1))).hexdigest()
    (folder / "manifest.json").write_bytes(_encoded(manifest.model_dump_json(indent=1)))


def _encoded(text: str) -> bytes:
    """The same bytes, and so the same hash, on every platform."""
    return f"{text}\n".encode()


def read_manifest(folder: Path) -> Manifest:
    """The manifest, if it is as the run wrote it."""
    path = folder / "manifest.json"
    if path.is_symlink():
        raise InputError(f"{folder} is not a run folder: manifest.json is a link.")
    try:
        raw = path.read_bytes()
        content = json.loads(raw)
        is_newer = content["format_version"] > FORMAT_VERSION
        manifest = None if is_newer else Manifest.model_validate(content)
    except (OSError, KeyError, TypeError, RecursionError, ValueError) as error:
        raise InputError(f"{folder} is not a run folder: manifest.json: {error}") from error
    if manifest is None:
        raise NewerFormat(f"{folder} was written by a newer xaudit. Upgrade to open it.")
    unsealed = raw.replace(manifest.digest.encode(), UNSEALED.encode())
    if hashlib.sha256(unsealed).hexdigest() != manifest.digest:
        raise InputError(
            f"{path} has changed since the run wrote it. Restore it; if git altered its line ends, "
            "mark the folder `-text` in .gitattributes."
        )
    return manifest


def read(folder: Path) -> Record:
    """The record in a folder of this or any earlier release, if its files are intact."""
    import pandas as pd

    manifest = read_manifest(folder)
    names = [name for name in TABLES if f"{name}.parquet" in manifest.files]
    for file in ["results.json", *(f"{name}.parquet" for name in names)]:
        if not is_intact(folder / file, manifest.files.get(file)):
            raise InputError(
                f"{folder / file} is missing or has changed since the run wrote it. "
                "Restore it, or run the audit again."
            )
    try:
        results = Results.model_validate_json((folder / "results.json").read_bytes())
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in names}
    except ValueError as error:
        raise InputError(f"{folder} is not a run folder: {error}") from error
    return Record(migrations.upgraded(results, manifest), manifest, tables)
