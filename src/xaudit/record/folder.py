"""The run folder, which appears whole or not at all."""

import hashlib
import json
import logging
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from xaudit.errors import InputError, listing
from xaudit.record import migrations, outputs
from xaudit.record.record import FORMAT_VERSION, UNSEALED, Manifest, Record, Results

TABLES = ("cases", "folds", "predictions", "explanation_scores", "backgrounds")

_PARTIAL = ".xaudit-partial-"  # begins the name of a run that is still being written
_INCOMING = ".xaudit-incoming"  # a whole run, whose files are about to replace the folder's

# What macOS, Windows, KDE, NFS, git, Jupyter and file servers leave behind, in lower case.
_LITTER_FILES = (
    *(".ds_store", "._*", ".localized", "icon\r"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "*:zone.identifier"),
    *(".directory", ".nfs*", ".gitattributes", ".gitignore", ".gitkeep"),
)
_LITTER_FOLDERS = (f"{_PARTIAL}*", "__macosx", "lost+found", ".ipynb_checkpoints", "@eadir")


class NewerFormat(InputError):
    """The folder may be whole, but this release cannot tell."""


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, digest: str | None) -> bool:
    """A link could lead anywhere, and is not followed."""
    return path.is_file() and not path.is_symlink() and sha256(path) == digest


def contents(folder: Path) -> dict[str, Path]:
    """What a folder holds, by name, apart from what systems and tools leave in any folder."""
    finish_interrupted_write(folder)
    return {path.name: path for path in folder.iterdir() if not _is_litter(path)}


def _is_litter(path: Path) -> bool:
    patterns = _LITTER_FOLDERS if path.is_dir() else _LITTER_FILES
    return not path.is_symlink() and any(fnmatchcase(path.name.lower(), each) for each in patterns)


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a destination where something would be lost."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder for the run.")
    outputs.require_outside_runs(folder)
    if folder.resolve() == Path.cwd().resolve():
        raise InputError("A run needs a folder of its own, not the current one.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write to {nearest}. Choose another folder for the run.")
    present = contents(folder).keys() if folder.exists() else set()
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


def _require_no_input_in(folder: Path, record: Record) -> None:
    """Such as the run that claims were set against, or its table of predictions."""
    if not (folder / "manifest.json").exists():
        return
    earlier = read_manifest(folder)
    if {earlier.digest, *earlier.files.values()} & set(record.manifest.inputs.values()):
        raise InputError(
            f"The run in {folder} is an input of this one, and would be lost. Choose another folder."
        )


def write(record: Record, report: str, folder: Path, *, overwrite: bool = False) -> None:
    """Write the files aside, and then make them the folder's run with one rename."""
    check_destination(folder, overwrite=overwrite)
    _require_no_input_in(folder, record)
    files = _files(record, report)
    with outputs.writing(folder):
        if folder.exists():
            _write_into(folder, files)
        else:
            _create_whole(folder.resolve(), files)


def _create_whole(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        for name, content in files.items():
            outputs.create(new / name, content)
        new.rename(folder)


def _write_into(folder: Path, files: Mapping[str, bytes]) -> None:
    """The folder itself never moves: it may be a mounted volume, or its parent read-only."""
    _remove_partial_writes(folder)
    try:
        _create_whole(folder / _INCOMING, files)
        _move_in(folder)
    finally:  # after Ctrl-C, the files on show should still be those of one run
        finish_interrupted_write(folder)


def _remove_partial_writes(folder: Path) -> None:
    for partial in list(folder.glob(f"{_PARTIAL}*")):
        # Moved first, so that a writer who is still alive fails, and cannot hand in half a run.
        with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as discarded:
            partial.rename(Path(discarded, partial.name))


def finish_interrupted_write(folder: Path) -> None:
    """A run that was handed in whole takes its place, even if its writer was killed."""
    incoming = folder / _INCOMING
    if incoming.is_dir() and not incoming.is_symlink():
        logging.getLogger("xaudit").warning("Finishing an interrupted write of %s.", folder)
        with outputs.writing(folder):
            _move_in(folder)


def _move_in(folder: Path) -> None:
    """Each step may be repeated, or be taken by another process first."""
    incoming = folder / _INCOMING
    with suppress(InputError):  # the manifest has moved already, so this has been done
        listed = read_manifest(incoming).files
        for name in {f"{table}.parquet" for table in TABLES} - listed.keys():
            (folder / name).unlink(missing_ok=True)
    for path in list(incoming.glob("*")):
        with suppress(FileNotFoundError):
            path.replace(folder / path.name)
    with suppress(FileNotFoundError):
        incoming.rmdir()


def _files(record: Record, report: str) -> dict[str, bytes]:
    """The content of each file. This seals the record's manifest."""
    files = {
        "results.json": _encoded(record.results.model_dump_json(indent=1)),
        "report.html": _encoded(report),
    }
    for name, table in record.tables.items():
        files[f"{name}.parquet"] = table.to_parquet(index=False)

    manifest = record.manifest
    manifest.files = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    # A file cannot hold its own digest, so that is taken with zeros in its place.
    manifest.digest = UNSEALED
    manifest.digest = hashlib.sha256(_encoded(manifest.model_dump_json(indent=1))).hexdigest()
    return files | {"manifest.json": _encoded(manifest.model_dump_json(indent=1))}


def _encoded(text: str) -> bytes:
    """The same bytes, and so the same hash, on every platform."""
    return f"{text}\n".encode()


def read_manifest(folder: Path) -> Manifest:
    """The manifest, if it is as the run wrote it."""
    finish_interrupted_write(folder)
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
