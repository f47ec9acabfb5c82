"""`xaudit.claims`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xaudit.engine import manifest as provenance
from xaudit.engine.result import PathLike, Result, finish, load
from xaudit.engine.spec import read_toml, validated
from xaudit.errors import InputError
from xaudit.record.record import Record, Results
from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims


def claims(
    stated: PathLike | Mapping[str, Any],
    run: Record | PathLike | None = None,
    out: PathLike | None = None,
    *,
    overwrite: bool = False,
) -> Result:
    """Judge the claims in a file, or in a dict with the same keys; against a run, if one is given."""
    path = None if isinstance(stated, Mapping) else Path(stated)
    checked = validated(
        Claims,
        stated if isinstance(stated, Mapping) else read_toml(Path(stated)),
        f"{path}: " if path else "",
    )
    record = run if run is None or isinstance(run, Record) else load(run)
    if record and not record.results.models:
        raise InputError("The run to compare with must come from `xaudit run` or `xaudit score`.")

    def work() -> Record:
        manifest = provenance.manifest(checked, {"claims": path})
        manifest.inputs |= (
            {"the run's manifest": record.manifest.digest}
            if record and record.manifest.files
            else {}
        )
        flags = [flag for flag in record.flags if flag.severity == "high"] if record else []
        return Record(Results(claims=judge(checked, record), flags=flags), manifest, {})

    return finish(work, out, overwrite)
