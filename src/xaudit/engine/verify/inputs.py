"""Whether the files at hand are those that a run read. None of the spec's code is run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xaudit.data.cohort import Cohort
from xaudit.data.regions.region import digest_of
from xaudit.engine.inputs.input_file import MODULE, Places
from xaudit.engine.inputs.listing import named_files
from xaudit.engine.inputs.models import is_built_in
from xaudit.engine.inputs.modules import locate_modules
from xaudit.engine.manifest import describe
from xaudit.engine.prepare import read_cohort
from xaudit.engine.spec import Spec, read_spec
from xaudit.errors import InputError
from xaudit.record.record import Record


@dataclass(frozen=True)
class Comparison:
    changed: list[str] = field(default_factory=list)  # a sentence for each difference
    absent: list[str] = field(default_factory=list)  # the roles of files that were not found
    behind_code: list[str] = field(default_factory=list)  # of those that only a recipe can name


def is_spec_of(record: Record, path: Path) -> bool:
    """Whether this file names the run's data and models."""
    try:
        described = describe(read_spec(path))
    except InputError:
        return False
    if _code_named(described) != _code_named(record.manifest.spec):
        return False
    recorded = record.manifest.spec
    if described["models"].keys() != recorded.get("models", {}).keys():
        return False
    tables = [(described["data"], recorded["data"])]
    tables += [(model, recorded["models"][name]) for name, model in described["models"].items()]
    return all(_agree(ours, theirs) for ours, theirs in tables)


def _agree(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    """A run of an earlier release does not list the keys that were added since."""
    for key, value in theirs.items():
        if isinstance(value, Mapping) and isinstance(ours.get(key), Mapping) and value:
            if not _agree(ours[key], value):
                return False
        elif ours.get(key) != value:
            return False
    return True


def compare_inputs(record: Record, path: Path, data_folder: Path | None) -> Comparison:
    """Your own spec names the files, so a foreign run folder can point at none but a module."""
    spec = read_spec(path)
    places = Places(path.parent, data_folder or path.parent)
    cohort = read_cohort(spec, places.data)
    recorded = _recorded(record)
    at_hand = [*named_files(spec, places, run_users_code=False), *locate_modules(recorded, places)]
    files = {file.role: file for file in at_hand}

    comparison = Comparison()
    for role, digest in recorded.items():
        file = files.get(role)
        if file is None and _is_behind_code(role, spec):
            comparison.behind_code.append(role)
        elif file is None or not file.path.exists():
            comparison.absent.append(role)
        elif file.digest != digest:
            comparison.changed.append(f"{file.path} is not the file that the run read.")
    for role, file in files.items():
        if role not in recorded:
            comparison.changed.append(f"The spec names {file.path}, which the run did not read.")
    comparison.changed.extend(_other_code(record, spec))
    comparison.changed.extend(_changed_cohorts(record, cohort))
    return comparison


def _recorded(record: Record) -> dict[str, str]:
    """Without xaudit's own modules, for which its version stands."""
    inputs = record.manifest.inputs
    return {role: inputs[role] for role in inputs if not role.startswith(f"{MODULE}xaudit.")}


def _other_code(record: Record, spec: Spec) -> Iterator[str]:
    """The modules are looked up from the record, so the spec must name what the run's did."""
    ours = _code_named(describe(spec))
    theirs = _code_named(record.manifest.spec)
    for key in theirs | ours:
        if ours.get(key) != theirs.get(key):
            yield f"The spec's `{key}` is not that of the run."


def _code_named(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Each key of a described spec that can name code, where it is set."""
    named = {}
    for table in ("evaluation", "explanations"):
        named[f"{table}.checks"] = spec.get(table, {}).get("checks")
    for name, model in spec.get("models", {}).items():
        for key in ("recipe", "load", "url", "preprocess", "explainers"):
            named[f"models.{name}.{key}"] = model.get(key)
    return {key: value for key, value in named.items() if value}


def _is_behind_code(role: str, spec: Spec) -> bool:
    for name, model in spec.models.items():
        is_users_recipe = model.recipe is not None and not is_built_in(model.recipe)
        if is_users_recipe and role.startswith(f"models.{name}.backbone "):
            return True
    return False


def _changed_cohorts(record: Record, cohort: Cohort) -> Iterator[str]:
    """Scans and regions have one digest for each cohort, and none for each file."""
    for name, info in record.results.cohorts.items():
        part = cohort.take(cohort.cases_of(name))
        regions = None if part.regions is None else digest_of(part.regions)
        if not len(part) or part.digest() != info.digest or regions != info.region_digest:
            yield f"The cases, images or regions of cohort '{name}' are not those of the run."
        if info.atlas_digest and info.atlas_digest != digest_of(part.structures.values()):
            yield f"The atlas of cohort '{name}' is not that of the run."
