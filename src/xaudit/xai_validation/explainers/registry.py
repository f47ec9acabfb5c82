"""The explainers by name. To add one, register a function from a Batch to an Attribution."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from xaudit.errors import InputError, suggest
from xaudit.models.importing import import_object
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.explainers import supplied

EXPLAINERS: dict[str, Explainer] = {}


def _explain(path: str, batch: Batch, **options: Any) -> Attribution:
    module, _, function = path.partition(".")  # imported late, since most need torch
    return getattr(import_module(f"{__package__}.{module}"), function)(batch, **options)


def register(name: str, path: str, description: str, **traits: Any) -> None:
    EXPLAINERS[name] = Explainer(name, description, partial(_explain, path), **traits)


register("shap", "shapley.explain", "interventional Shapley values of the predicted probability")
register("lime", "tabular.lime", "LIME on which features are kept")
register("attention", "tabular.attention", "attention, the mean over layers", signed=False)
register("attention-rollout", "tabular.rollout", "attention rollout", signed=False)
register("ebm-terms", "tabular.terms", "the additive model's own terms")
register(
    "tree-importance",
    "tabular.tree_importance",
    "the trees' own importances",
    signed=False,
    per_case=False,
)
register("grad-cam", "grad_cam.grad_cam", "Grad-CAM, stretched bilinearly", reads="network")
register(
    "integrated-gradients",
    "gradients.integrated_gradients",
    "Integrated Gradients in 32 steps",
    reads="network",
)
register("gradient-shap", "gradients.gradient_shap", "GradientSHAP from 32 draws", reads="network")
register("occlusion", "occlusion.occlusion", "the log-odds lost when each patch is filled in")


def resolve_explainer(given: Any, folder: Path) -> Explainer:
    if path := supplied.attribution_file(given, folder):
        return supplied.from_file(path)
    if isinstance(given, str) and ":" not in given:
        name, _, layer = given.partition("@")
        if name not in EXPLAINERS or (layer and name != "grad-cam"):
            raise InputError(
                f"There is no explainer '{given}'. {suggest(given, EXPLAINERS)} "
                'Your own is named as "module:attribute".'
            )
        if layer:
            return replace(
                EXPLAINERS[name],
                name=given,
                explain=partial(_explain, "grad_cam.grad_cam", layers=[layer]),
            )
        return EXPLAINERS[name]
    function = import_object(given) if isinstance(given, str) else given
    name = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
    if not callable(function):
        raise InputError(f"The explainer '{name}' must be a function (model, inputs, targets).")
    return Explainer(name, "supplied with the model", partial(supplied.call, function), "native")
