"""The explainers by name, and the one that an entry of a spec stands for."""

from pathlib import Path

from xaudit import extras
from xaudit.discovery import declared_in
from xaudit.errors import InputError, suggest
from xaudit.evaluation.check import function_name
from xaudit.models.importing import import_object
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explainers.grad_cam import grad_cam, grad_cam_at
from xaudit.xai_validation.explainers.supplied import attribution_file, from_file, from_function

EXPLAINERS: dict[str, Explainer] = {
    explainer.name: explainer
    for explainer in declared_in("xaudit.xai_validation.explainers", Explainer)
}


def resolve_explainer(given: object, folder: Path) -> Explainer:
    """The explainer that an entry of `explainers` stands for.

    Args:
        given: A built-in name, "grad-cam@layer", "module:attribute", a function, or a file of
            attributions.
        folder: Where a file's path starts from.

    Raises:
        InputError: If there is no such explainer, or it needs an extra that is not installed.
    """
    path = attribution_file(given, folder)
    if path is not None:
        return from_file(path)
    if not isinstance(given, str):
        return from_function(given, function_name(given))
    if ":" in given:
        return from_function(import_object(given), given)
    explainer = _built_in(given)
    extras.require(f"the explainer '{explainer.name}'", *explainer.libraries)
    return explainer


def _built_in(given: str) -> Explainer:
    name, _, layer = given.partition("@")
    if name in EXPLAINERS and not layer:
        return EXPLAINERS[name]
    if name == grad_cam.name:
        return grad_cam_at(layer)
    raise InputError(
        f"There is no explainer '{given}'. {suggest(given, EXPLAINERS)} "
        'Your own is named as "module:attribute".'
    )
