"""A spec becomes a job: the cohort, the models and the designs, checked before any long work."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from xaudit import extras, seeds
from xaudit.data.build_cohort import build_cohort
from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.pooling import pooled_groups
from xaudit.data.spec import DataSpec
from xaudit.data.tables.table import Table
from xaudit.data.trained_on import find_overlap
from xaudit.engine.candidates import Candidate, resolve
from xaudit.engine.inputs.input_file import Places
from xaudit.engine.job import Job
from xaudit.engine.proof.reference import read_reference, reference_columns
from xaudit.engine.registry import Registry
from xaudit.engine.spec import Spec, read_spec, validated
from xaudit.engine.users_checks import resolve_checks
from xaudit.errors import InputError, about_model
from xaudit.evaluation.protocols.design import designs
from xaudit.evaluation.settings import Protocol
from xaudit.models import runtime
from xaudit.models.adapters.load import require_loaders
from xaudit.models.capabilities import NamesItsProtocol
from xaudit.models.importing import importing_from
from xaudit.models.recipes.recipe import make_recipe
from xaudit.xai_validation.explainers.registry import resolve_explainer


@contextmanager
def opened(
    given: str | PathLike[str] | Mapping[str, Any], data_folder: str | PathLike[str] | None
) -> Iterator[tuple[Spec, Places]]:
    """The checked spec, and where its paths start. The modules beside it can meanwhile be imported."""
    if isinstance(given, Mapping):
        yield validated(Spec, given), Places(data=Path(data_folder or "."))
        return
    spec = read_spec(Path(given))
    folder = Path(given).parent
    with importing_from(folder) as own_modules:
        yield spec, Places(folder, Path(data_folder or folder), own_modules)


def read_cohort(spec: Spec, folder: Path, *, cached: bool = False) -> Cohort:
    """The cases of every cohort. The data's paths start from `folder`."""
    data = spec.data
    main = Table(data, folder)
    # Class folders may lie under `train` and `test`, which is then the split.
    if data.images and "split" in main.columns and not _sets_protocol(spec):
        data = data.model_copy(update={"split": "split"})
    data = _without_references(data, spec, main)
    others = {name: Table(source, folder) for name, source in spec.cohorts.items()}
    floor = spec.evaluation.privacy_floor
    # A fitted model gets the types that it was given, but a recipe must not depend on them.
    for_recipes = all(model.recipe is not None for model in spec.models.values())
    cohort = build_cohort(
        data, main, others, cached=cached, privacy_floor=floor, for_recipes=for_recipes
    )
    if for_recipes:
        cohort = cohort.with_truths_as_read()
    if spec.protocol.per_class:
        rng = seeds.generator(spec.seed, "per class")
        cohort = cohort.downsampled(spec.protocol.per_class, rng)
        cohort = replace(cohort, groups=pooled_groups(cohort.groups, cohort.subjects, floor))
    return cohort


def _without_references(data: DataSpec, spec: Spec, main: Table) -> DataSpec:
    """A vendor's scores are never an input, to their own model or to another."""
    named = [name for model in spec.models.values() for name in reference_columns(model.reference)]
    columns = [main.find(name) for name in named]
    if data.features is None:
        return data.model_copy(update={"drop": [*data.drop, *columns]})
    for name in data.features:
        if main.find(name) in columns:
            raise InputError(f"'{name}' is a model's `reference`. Remove it from `features`.")
    return data


def prepare(spec: Spec, places: Places) -> Job:
    """Resolve all that the spec names. What needs no data comes first, since scans are slow to read."""
    folder = places.spec.absolute()
    users_checks = resolve_checks(spec)
    Registry.of(spec, users_checks).require_gate_can_be_judged(spec)
    _require_libraries(spec, folder)

    cohort = read_cohort(spec, places.data.absolute(), cached=runtime.current.get().cache)
    groups = list(cohort.groups)
    if users_checks:  # which may form groups of their own
        groups += [str(rule.where["group"]) for rule in spec.gate.rule if "group" in rule.where]
    spec.gate.check_names(spec.models, list(cohort.sources.categories), groups)
    candidates = {}
    for name in spec.models:
        with about_model(name):
            candidate = resolve(name, spec, cohort, folder)
            candidate = confirm_set_up(candidate, spec, cohort, places.data.absolute())
            candidates[name] = _with_overlap(candidate, spec, cohort, places)

    spec = _with_default_protocol(spec, candidates.values())
    trains = any(candidate.trainer for candidate in candidates.values())
    reported = designs(cohort, spec.protocol, spec.seed, trains=trains)
    return Job(spec, cohort, candidates, reported, users_checks)


def confirm_set_up(
    candidate: Candidate, spec: Spec, cohort: Cohort, data_folder: Path
) -> Candidate:
    """The candidate, once it has given its vendor's scores, if the spec names them."""
    given = spec.models[candidate.name]
    if candidate.model is None or given.reference is None:
        return candidate
    from xaudit.engine.proof.confirm import confirmed

    table = Table(spec.data, data_folder)
    in_table = ~cohort.sources.isin(list(spec.cohorts))
    readings = read_reference(given.reference, table, cohort, in_table, given.reference_tolerance)
    model = confirmed(candidate.model, cohort, readings, has_own_steps=given.preprocess is not None)
    return replace(candidate, model=model)


def _with_overlap(candidate: Candidate, spec: Spec, cohort: Cohort, places: Places) -> Candidate:
    given = spec.models[candidate.name].trained_on
    if given is None:
        return candidate
    sources = {MAIN: spec.data, **spec.cohorts}
    tables = {name: Table(source, places.data.absolute()) for name, source in sources.items()}
    features = candidate.columns_of(cohort)
    overlap = find_overlap(given, spec.data, tables, cohort, features, places.spec.absolute())
    return replace(candidate, overlap=overlap)


def _require_libraries(spec: Spec, folder: Path) -> None:
    """Each of these names the extra that it needs, if the install lacks it."""
    for name, model in spec.models.items():
        with about_model(name):
            if model.recipe is not None:
                make_recipe(model)
            else:
                require_loaders(model, folder)
            for explainer in model.explainers or []:
                resolve_explainer(explainer, folder)
    if spec.explanations.subgroups:
        extras.require("`explanations.subgroups`", "umap")
    if spec.explanations.quantus:
        extras.require("`explanations.quantus`", "quantus", "torch")
        from xaudit.xai_validation.quantus_bridge import make_metric

        for name, options in spec.explanations.quantus.items():
            make_metric(name, options)


def _sets_protocol(spec: Spec) -> bool:
    """`per_class` picks the cases, and says nothing of how they are split."""
    return bool(spec.protocol.model_fields_set - {"per_class"})


def _with_default_protocol(spec: Spec, candidates: Iterable[Candidate]) -> Spec:
    """Where the spec sets no protocol and every recipe has its own, the first one's applies."""
    defaults = []
    for candidate in candidates:
        recipe = candidate.trainer.spec.recipe if candidate.trainer else None
        if _sets_protocol(spec) or not isinstance(recipe, NamesItsProtocol):
            return spec
        defaults.append(recipe.default_protocol)
    protocol = Protocol(per_class=spec.protocol.per_class, **defaults[0])
    return spec.model_copy(update={"protocol": protocol})
