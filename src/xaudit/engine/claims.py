"""A file of claims becomes a record of verdicts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xaudit.engine.manifest import make_manifest
from xaudit.engine.result import PathLike
from xaudit.engine.spec import read_toml, validated
from xaudit.errors import InputError
from xaudit.record.folder import sha256
from xaudit.record.record import Record, Results
from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims


def judge_claims(stated: PathLike | Mapping[str, Any], run: Record | None) -> Record:
    """From the claims alone and, where there is a `run`, against that too."""
    inputs = {}
    if isinstance(stated, Mapping):
        claims = validated(Claims, stated)
    else:
        path = Path(stated)
        claims = validated(Claims, read_toml(path), origin=path)
        inputs["claims"] = sha256(path)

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
