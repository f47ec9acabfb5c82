"""Which of the paths on the command line is what."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from xaudit.errors import InputError, listing
from xaudit.models.adapters.formats import format_of


def sort_paths(
    paths: Sequence[Path], model: str | None, options: Mapping[str, Any]
) -> tuple[Path | None, Path | None, dict[str, Any]]:
    """The table, the folder of scans, and the keys of the model.

    Args:
        paths: In any order.
        model: The model, if it is named apart from these.
        options: Its further keys, which are empty where they were not given.
    """
    # A table can end in .txt, as a LightGBM file does.
    files = [path for path in paths if format_of(path) and path.suffix.lower() != ".txt"]
    folders = [path for path in paths if path not in files and path.is_dir()]
    tables = [path for path in paths if path not in files and path not in folders]
    models: list[Any] = [*files, *filter(None, [model])]
    for kind, found in {"table": tables, "folder of scans": folders, "model": models}.items():
        if len(found) > 1:
            raise InputError(f"Give one {kind}, not {listing(found)}. Name a model with --model.")

    keys = {key: value for key, value in options.items() if value}
    if models:
        keys = _source(models[0]) | keys
    elif keys:
        raise InputError(
            f"--{next(iter(keys)).replace('_', '-')} needs a model. Give it with --model."
        )
    return next(iter(tables), None), next(iter(folders), None), keys


def _source(model: str | Path) -> dict[str, Any]:
    if str(model).startswith(("http://", "https://")):
        return {"url": model}
    is_a_name = ":" in str(model) and not Path(model).exists()
    return {"load": model if is_a_name else Path(model)}
