"""The files that a spec names for a model."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xaudit.engine.inputs.input_file import InputFile, file_if_path
from xaudit.models.adapters.formats import files_of
from xaudit.models.adapters.load import model_file
from xaudit.models.capabilities import HasWeightFiles
from xaudit.models.nn.backbones import located
from xaudit.models.recipes.recipe import make_recipe, resolve_recipe
from xaudit.models.spec import ModelSpec
from xaudit.xai_validation.explainers.supplied import attribution_file

_BACKBONE_PARAMETERS = ("backbone", "backbones")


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


def model_files(name: str, model: ModelSpec, folder: Path) -> Iterator[InputFile]:
    for explainer in model.explainers or []:
        if path := attribution_file(explainer, folder):
            yield InputFile(f"models.{name}.{path.name}", path, name, read_by_workers=True)
    if path := model_file(model.load, folder):
        yield from _files_of_load(name, path)
    yield from file_if_path(f"models.{name}.weights", model.weights, folder, name)
    yield from file_if_path(f"models.{name}.trained_on", model.trained_on, folder, name)
    yield from file_if_path(f"models.{name}.background", model.background, folder, name)


def _files_of_load(name: str, path: Path) -> Iterator[InputFile]:
    """A file and those that it needs beside it, or all that a folder holds."""
    if path.is_dir():
        home = path
    else:
        home = path.parent
        yield InputFile(f"models.{name}.file", path, name)
    for file in files_of(path):
        yield InputFile(f"models.{name}.file {file.relative_to(home).as_posix()}", file, name)


def backbone_files(name: str, model: ModelSpec, folder: Path) -> Iterator[InputFile]:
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
