"""Claims, in whichever form they come, become a record of verdicts."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from xaudit.data.tables.delimited import decode, read_delimited
from xaudit.data.tables.files import SPREADSHEETS, read_file
from xaudit.data.tables.header import under_header
from xaudit.engine.manifest import make_manifest
from xaudit.engine.result import PathLike
from xaudit.engine.spec import read_toml, validated
from xaudit.errors import InputError
from xaudit.record.folder import sha256
from xaudit.record.record import Record, Results
from xaudit.verdicts.claims.formats import caret, scikit_learn
from xaudit.verdicts.claims.formats.results_table import read_table
from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims, StatedSet

Stated: TypeAlias = PathLike | Mapping[str, Any] | pd.DataFrame

_MAX_BYTES = 10 * 1024**2
_PASTED = Path("The text")  # in messages
_TOML_KEY = re.compile(r"\[\[ *claim *\]\]|claim *= *\[")
_OUTPUT_MARK = re.compile(r"^(##|#>)")  # which knitr and reprex put before each line


def judge_claims(stated: Stated, run: Record | None, test_set: Mapping[str, Any]) -> Record:
    """From the claims alone and, where there is a `run`, against that too.

    Args:
        stated: A file, pasted text, a table, or the contents of a claims.toml.
        run: The run to compare with.
        test_set: Keys of `[test_set]` that add to, or replace, those that `stated` gives.
    """
    inputs = {}
    path = None
    classes = validated(StatedSet, test_set).names if "partial" not in test_set else []
    if isinstance(stated, Mapping | pd.DataFrame):
        contents = _from_memory(stated, classes)
    elif isinstance(stated, str) and "\n" in scikit_learn.as_printed(stated):
        contents = _from_text(stated, _PASTED, classes)
    else:
        path = Path(stated)
        contents = _from_file(path, classes)
        inputs["claims"] = sha256(path)
    if test_set and isinstance(contents.get("test_set", {}), Mapping):
        contents = {**contents, "test_set": {**contents.get("test_set", {}), **test_set}}
    claims = validated(Claims, contents, origin=path)

    serious_flags = []
    if run is not None:
        if not run.results.models:
            raise InputError(
                "The run to compare with must come from `xaudit run` or `xaudit score`."
            )
        serious_flags = [flag for flag in run.flags if flag.severity == "high"]
        if run.manifest.files:  # it has been saved, and so sealed
            inputs["the run's manifest"] = run.manifest.digest

    results = Results(claims=judge(claims, run), flags=serious_flags)
    return Record(results, make_manifest(claims, seed=0, inputs=inputs), tables={})


def _from_memory(stated: Mapping[str, Any] | pd.DataFrame, classes: list[str]) -> Mapping[str, Any]:
    if isinstance(stated, pd.DataFrame):
        frame = stated
    elif "weighted avg" in stated:  # from `classification_report(..., output_dict=True)`
        frame = pd.DataFrame(stated).T
    else:
        return stated
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    with _about("The table"):
        return read_table(frame, classes)


def _from_file(path: Path, classes: list[str]) -> Mapping[str, Any]:
    if path.suffix.lower() == ".toml" or not os.path.isfile(path):  # which no odd name upsets
        return read_toml(path)
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over the limit of 10 MiB for a table of results.")
    if path.suffix.lower() in SPREADSHEETS:
        frame = read_file(path).frame
        with _about(path):
            return read_table(frame, classes)
    return _from_text(decode(path.read_bytes(), path, encoding=None), path, classes)


def _from_text(text: str, origin: Path, classes: list[str]) -> Mapping[str, Any]:
    if len(text) > _MAX_BYTES:
        raise InputError(f"{origin} is over the limit of 10 MiB for a table of results.")
    if _TOML_KEY.search(text):
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin} is not valid TOML: {error}") from error
    # Web pages and word processors turn spaces into ones that do not break.
    text = scikit_learn.as_printed(text.replace("\N{NO-BREAK SPACE}", " "))
    lines = [_OUTPUT_MARK.sub("", line) for line in text.splitlines()]
    with _about(origin):
        if scikit_learn.is_report(lines):
            return scikit_learn.read_report(lines)
        if caret.is_summary(lines):
            return caret.read_summary(lines)
    cells, _ = read_delimited(text.encode(), origin, encoding=None)
    frame = under_header(cells, origin)
    with _about(origin):
        return read_table(frame, classes)


@contextmanager
def _about(origin: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error
