"""Is a run what it says: its files, its inputs, its signature and, on request, its figures."""

from collections.abc import Iterator
from math import isclose
from pathlib import Path

from xaudit.api import run as rerun
from xaudit.engine import manifest as provenance
from xaudit.engine import prepare as preparing
from xaudit.engine.result import load
from xaudit.engine.spec import Spec, read_toml, validated
from xaudit.errors import InputError
from xaudit.models.adapters.load import model_file
from xaudit.record.finding import Finding
from xaudit.record.folder import sha256
from xaudit.record.record import Record

TOLERANCE = 1e-4  # another processor may round differently
_SHOWN = 10


def is_spec_of(run: Path, path: Path) -> bool:
    try:
        spec = validated(Spec, read_toml(path))
    except InputError:
        return False
    told, recorded = provenance.describe(spec), load(run).manifest.spec
    return all(told[part] == recorded.get(part) for part in ("data", "models"))


def changed_inputs(run: Path, path: Path, data_folder: Path | None) -> Iterator[str]:
    """Your own spec names the files, so a foreign run folder cannot point at any. No code is run."""
    from xaudit.data.regions.region import digest_of

    record, spec, folder = load(run), validated(Spec, read_toml(path), f"{path}: "), path.parent
    cohort, files = preparing.read_cohort(spec, data_folder or folder)
    files |= {f"module {file.stem}": file for file in folder.glob("*.py")}
    for name, model in spec.models.items():
        files[f"models.{name}.file"] = model_file(model.load, folder)
        files |= {
            f"models.{name}.{key}": folder / getattr(model, key)
            for key in ("weights", "background")
            if getattr(model, key)
        }
    for role, file in files.items():
        if file and role in record.manifest.inputs and sha256(file) != record.manifest.inputs[role]:
            yield f"{file} is not the file that the run read."
    for name, info in record.results.cohorts.items():
        part = cohort.take(cohort.cases_of(name))
        regions = None if part.regions is None else digest_of(part.regions)
        if not len(part) or (part.digest(), regions) != (info.digest, info.region_digest):
            yield f"The cases, images or regions of cohort '{name}' are not those of the run."


def changed_findings(run: Path, spec: Path, data_folder: Path | None) -> Iterator[str]:
    recorded, again = (
        _by_name(load(run)),
        _by_name(rerun(spec, data_folder=data_folder, cache=False)),
    )
    differing = [
        name for name in recorded | again if not _same(recorded.get(name), again.get(name))
    ]
    for name in differing[:_SHOWN]:
        was, now = (
            f"{each[name].value or each[name].status}" if name in each else "absent"
            for each in (recorded, again)
        )
        yield f"{name} was {was}, and is {now} on rerunning."
    if len(differing) > _SHOWN:
        yield f"{len(differing) - _SHOWN:,} more findings differ."


def _by_name(record: Record) -> dict[str, Finding]:
    flags = {
        f"The flag '{f.kind}' ({f.cohort}, {f.about})": Finding(metric=f.kind, value=1)
        for f in record.flags
    }
    return flags | {f"{f.metric} ({f.model}, {f.cohort}, {f.where})": f for f in record.findings}


def _same(first: Finding | None, second: Finding | None) -> bool:
    if first is None or second is None:
        return False
    return all(
        isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        if isinstance(a, float) and isinstance(b, float)
        else a == b
        for (_, a), (_, b) in zip(first, second, strict=True)
    )
