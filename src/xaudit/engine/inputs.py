"""The one list of the files that a run reads. The manifest, the cache, Dask and `verify` use it.

All but the user's modules can be listed from the spec alone, without running any of its code.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import all_suffixes
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from xaudit.data.attach_images import files_of
from xaudit.data.cohort import Cohort
from xaudit.data.regions.region import Painted
from xaudit.engine.spec import ScoreSpec, Spec
from xaudit.engine.users_checks import named_checks
from xaudit.errors import about_model
from xaudit.models.adapters.load import model_file
from xaudit.models.capabilities import HasWeightFiles
from xaudit.models.importing import file_of, imported_from, locate_module
from xaudit.models.nn.backbones import located
from xaudit.models.recipes.recipe import make_recipe, resolve_recipe
from xaudit.models.spec import ModelSpec
from xaudit.record.folder import sha256
from xaudit.xai_validation.explainers.supplied import attribution_file

MODULE = "module "  # begins the role of a module's file
_WITHIN = "./"  # begins a path that stands for a module's name
_BACKBONE_PARAMETERS = ("backbone", "backbones")


@dataclass(frozen=True)
class Places:
    spec: Path = Path()  # where models' files and modules are
    data: Path = Path()  # where the data's paths start
    own_modules: Callable[[], dict[str, ModuleType]] = dict  # those imported from beside the spec


@dataclass(frozen=True)
class InputFile:
    role: str  # its name in the manifest, which holds no path
    path: Path
    model: str | None = None  # the one model that depends on it
    read_by_workers: bool = False  # otherwise its content travels with the job

    @cached_property
    def digest(self) -> str:
        return sha256(self.path)


@dataclass(frozen=True)
class Inputs:
    files: Sequence[InputFile]
    # Scans and masks. Their names could identify someone, so the record has one digest of all.
    images: Sequence[Path] = field(default=())

    def digests(self) -> dict[str, str]:
        return {file.role: file.digest for file in self.files}

    def of_model(self, name: str) -> dict[str, str]:
        return {file.role: file.digest for file in self.files if file.model == name}

    def of_modules(self) -> dict[str, str]:
        return {file.role: file.digest for file in self.files if file.role.startswith(MODULE)}

    def read_by_workers(self) -> list[Path]:
        return [*self.images, *(file.path for file in self.files if file.read_by_workers)]


def list_inputs(spec: Spec, places: Places, cohort: Cohort) -> Inputs:
    """Every input of a run whose cohort has been read, and whose code has been imported."""
    files = [*named_files(spec, places, run_users_code=True), *module_files(spec, places)]
    return Inputs(files, _image_files(cohort))


def named_files(spec: ScoreSpec, places: Places, *, run_users_code: bool) -> list[InputFile]:
    """The files that the spec names. A recipe of the user's is asked for its own only if it may run."""
    files = list(_file("data.table", spec.data.table, places.data))
    if not isinstance(spec, Spec):
        return files
    for name, cohort in spec.cohorts.items():
        files += _file(f"cohorts.{name}.table", cohort.table, places.data)
    for name, model in spec.models.items():
        files += _model_files(name, model, places.spec)
        if model.recipe is not None and (run_users_code or is_built_in(model.recipe)):
            with about_model(name):
                files += _backbone_files(name, model, places.spec.absolute())
    return files


def module_files(spec: ScoreSpec, places: Places) -> list[InputFile]:
    """The modules imported so far from the spec's folder, or from a package that it names."""
    packages = {path.partition(":")[0].partition(".")[0] for path in _import_paths(spec)}
    modules = imported_from(packages) | places.own_modules()
    files = []
    for name, module in sorted(modules.items()):
        path = file_of(module)
        if path is not None and path.is_file():
            files.append(InputFile(MODULE + _name_in_manifest(name, path, places.spec), path))
    return files


def locate_modules(roles: Iterable[str], places: Places) -> Iterator[InputFile]:
    """The modules among a run's inputs, as far as they are at hand. None is imported."""
    for role in roles:
        if not role.startswith(MODULE):
            continue
        name = role.removeprefix(MODULE)
        if name.startswith(_WITHIN):
            path = (places.spec / name).resolve()
            is_within = path.is_relative_to(places.spec.resolve())
            if is_within and path.name.endswith(tuple(all_suffixes())):
                yield InputFile(role, path)
        elif located_path := locate_module(name, places.spec):
            yield InputFile(role, located_path)


class ModulesUsed:
    """The user's modules behind a run's results. A model may import more once it is called."""

    def __init__(self, spec: Spec, places: Places) -> None:
        self._spec = spec
        self._places = places
        self._behind_cached_results: dict[str, str] = {}

    def digests(self) -> dict[str, str]:
        imported = Inputs(module_files(self._spec, self._places))
        return self._behind_cached_results | imported.digests()

    def adopt(self, digests: dict[str, str]) -> bool:
        """Count in the modules behind a cached result, unless one of them has changed since."""
        at_hand = [file for file in locate_modules(digests, self._places) if file.path.is_file()]
        if Inputs(at_hand).digests() != digests:
            return False
        self._behind_cached_results |= digests
        return True


def is_built_in(recipe: object) -> bool:
    """Whether a spec's `recipe` names one of xaudit's, and so runs none of the user's code."""
    return isinstance(recipe, str) and ":" not in recipe


def with_backbones_located(model: ModelSpec, folder: Path) -> ModelSpec:
    """The same recipe, with each file of a backbone's weights found from the spec's folder."""
    if not isinstance(resolve_recipe(model.recipe), HasWeightFiles):
        return model
    params = dict(model.params)
    tune = dict(model.tune)
    for values in (params, tune):
        for key in values.keys() & _BACKBONE_PARAMETERS:
            values[key] = located(values[key], folder)
    return model.model_copy(update={"params": params, "tune": tune})


def regions_of(cohort: Cohort) -> list[Any]:
    """Each case's region, and each structure of the atlas."""
    by_case = [] if cohort.regions is None else list(cohort.regions)
    return [*by_case, *cohort.structures.values()]


def _name_in_manifest(name: str, path: Path, folder: Path) -> str:
    """A module's name or, where only running code would find it by that, its path in the folder."""
    path = path.resolve()
    folder = folder.resolve()
    located_path = locate_module(name, folder)
    is_found_by_name = located_path is not None and located_path.resolve() == path
    is_at_the_top = path.is_relative_to(folder / name.partition(".")[0]) or path.parent == folder
    if path.is_relative_to(folder) and not (is_found_by_name and is_at_the_top):
        return _WITHIN + path.relative_to(folder).as_posix()
    return name


def _file(role: str, given: object, folder: Path, model: str | None = None) -> Iterator[InputFile]:
    """None for a DataFrame, or for a key that was left out."""
    if isinstance(given, str | PathLike):
        yield InputFile(role, folder / given, model)


def _model_files(name: str, model: ModelSpec, folder: Path) -> Iterator[InputFile]:
    for explainer in model.explainers or []:
        if path := attribution_file(explainer, folder):
            yield InputFile(f"models.{name}.{path.name}", path, name, read_by_workers=True)
    if path := model_file(model.load, folder):
        yield InputFile(f"models.{name}.file", path, name)
    yield from _file(f"models.{name}.weights", model.weights, folder, name)
    yield from _file(f"models.{name}.background", model.background, folder, name)


def _backbone_files(name: str, model: ModelSpec, folder: Path) -> Iterator[InputFile]:
    """The weights of every backbone that the recipe has, or that tuning could choose."""
    if not isinstance(resolve_recipe(model.recipe), HasWeightFiles):
        return
    model = with_backbones_located(model, folder)
    choices = [{key: value} for key in _BACKBONE_PARAMETERS for value in model.tune.get(key, ())]
    recipes = [make_recipe(model, choice) for choice in choices or [{}]]
    given = set(_named_weights([[*model.params.values()], [*model.tune.values()]]))
    paths = [path for recipe in recipes for path in recipe.weight_files()]
    for number, path in enumerate(paths, start=1):
        if path is not None:
            # A worker fetches the others from the hub, into a folder of its own.
            role = f"models.{name}.backbone {number}"
            yield InputFile(role, path, name, read_by_workers=path in given)


def _named_weights(values: Iterable[object]) -> Iterator[Path]:
    """The FILE of each "NAME@FILE" among nested parameters."""
    for value in values:
        if isinstance(value, list | tuple):
            yield from _named_weights(value)
        elif isinstance(value, str):
            yield Path(value.partition("@")[2])


def _import_paths(spec: ScoreSpec) -> list[str]:
    entries = [entry for listed in named_checks(spec).values() for entry in listed]
    if isinstance(spec, Spec):
        for model in spec.models.values():
            entries += [model.recipe, model.load, *(model.explainers or [])]
    return [entry for entry in entries if isinstance(entry, str) and ":" in entry]


def _image_files(cohort: Cohort) -> list[Path]:
    parts = [part for region in regions_of(cohort) for part in region]
    sources = [part.source for part in parts if isinstance(part, Painted)]
    if cohort.scans is not None:
        sources += [scan.source for scan in cohort.scans]
    paths = sorted({source for source in sources if isinstance(source, Path)})
    return [file for path in paths for file in files_of(path)]
