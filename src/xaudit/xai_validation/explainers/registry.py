"""The explainers by name, and the one that an entry of a spec stands for."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from xaudit import extras
from xaudit.discovery import declared_in
from xaudit.errors import InputError, suggest
from xaudit.evaluation.check import function_name
from xaudit.models.importing import import_object
from xaudit.models.spec import ExplainerSpec
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explainers.from_libraries import from_library, library_of
from xaudit.xai_validation.explainers.grad_cam import grad_cam, grad_cam_at
from xaudit.xai_validation.explainers.supplied import (
    attribution_file,
    from_file,
    from_function,
    toward_positive,
)
from xaudit.xai_validation.libraries.method import Method

EXPLAINERS: dict[str, Explainer] = {
    explainer.name: explainer
    for explainer in declared_in("xaudit.xai_validation.explainers", Explainer)
}

_IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def resolve_explainer(
    given: object, folder: Path, *, class_count: int = 2, of_recipe: bool = False
) -> Explainer:
    """The explainer that an entry of `explainers` stands for.

    Args:
        given: A built-in name, "grad-cam@layer", "module:attribute", a function, a library's class
            or instance, or a file of attributions; alone, or as the `use` of an `ExplainerSpec`.
        folder: Where a file's path starts from.
        class_count: How many classes the cohort has.
        of_recipe: Whether the model is trained anew in each fold.

    Raises:
        InputError: If there is no such explainer, or it needs an extra that is not installed.
    """
    entry = given if isinstance(given, ExplainerSpec) else ExplainerSpec(use=given)
    explainer = _of_entry(entry, folder, of_recipe=of_recipe)
    if entry.toward == "positive":
        if class_count != 2:
            raise InputError('`toward = "positive"` needs two classes.')
        explainer = toward_positive(explainer)
    return replace(explainer, name=entry.name) if entry.name else explainer


def _of_entry(entry: ExplainerSpec, folder: Path, *, of_recipe: bool) -> Explainer:
    given = entry.use
    path = attribution_file(given, folder)
    if path is not None:
        _refuse_keys(entry, path.name, "options", "layer")
        return from_file(path)
    if isinstance(given, str) and ":" not in given:
        _refuse_keys(entry, given, "options", "layer", "toward")
        explainer = _built_in(given)
        extras.require(f"the explainer '{explainer.name}'", *explainer.libraries)
        return explainer

    name = given if isinstance(given, str) else function_name(given)
    named = import_object(given) if isinstance(given, str) else given
    library = library_of(named)
    if library is None:
        _refuse_keys(entry, name, "layer")
        if entry.options and callable(named):
            named = partial(named, **entry.options)
        return from_function(named, name)

    options = {key: _imported(value) for key, value in entry.options.items()}
    layers = [entry.layer] if isinstance(entry.layer, str) else entry.layer
    method = Method(named, options, tuple(layers or ()), entry.toward == "positive")
    if method.is_ready:
        _refuse_keys(entry, name, "layer")
        if of_recipe:
            raise InputError(
                f"The explainer '{name}' is built around one model, but a recipe is trained in "
                "each fold. Give its class."
            )
    return from_library(library, method, name)


def _imported(option: Any) -> Any:
    """A TOML file can give a class or a function only as "module:attribute"."""
    if isinstance(option, str) and _IMPORT_PATH.fullmatch(option):
        return import_object(option)
    return option


def _refuse_keys(entry: ExplainerSpec, name: str, *keys: str) -> None:
    for key in keys:
        if getattr(entry, key) != getattr(ExplainerSpec(use=name), key):
            raise InputError(f"`{key}` does not apply to the explainer '{name}'. Remove it.")


def _built_in(given: str) -> Explainer:
    name, _, layer = given.partition("@")
    if name in EXPLAINERS and not layer:
        return EXPLAINERS[name]
    if name == grad_cam.name:
        return grad_cam_at(layer)
    raise InputError(
        f"There is no explainer '{given}'. {suggest(given, EXPLAINERS)} "
        'Your own, or one of a library, is named as "module:attribute".'
    )
