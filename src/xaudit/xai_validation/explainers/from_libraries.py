"""A class or ready instance of Captum, shap or pytorch-grad-cam becomes an explainer."""

from dataclasses import replace
from functools import partial
from types import ModuleType

from xaudit.errors import InputError, ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.explainers.supplied import validated
from xaudit.xai_validation.libraries.method import Method

# What each is called, by the name under which it is imported.
LIBRARIES = {"captum": "Captum", "shap": "shap", "pytorch_grad_cam": "pytorch-grad-cam"}


def library_of(given: object) -> str | None:
    """The library from which a class or instance descends, if it is one of these."""
    kind = given if isinstance(given, type) else type(given)
    packages = (ancestor.__module__.partition(".")[0] for ancestor in kind.__mro__)
    return next((package for package in packages if package in LIBRARIES), None)


def from_library(library: str, method: Method, name: str) -> Explainer:
    """The explainer that runs `method` of this `library`, under this `name`."""
    adapter = _adapter(library)
    adapter.require_usable(method)
    description = f"{method.kind.__name__} of {LIBRARIES[library]}"
    if method.is_ready:
        description += ", as it was supplied"
    return Explainer(
        name,
        description,
        partial(_explain, library, method),
        reads="native",
        signed=not adapter.gives_only_sizes(method),
        libraries=(library,),
    )


def _adapter(library: str) -> ModuleType:
    """Each imports its library, and so is imported only when it is needed."""
    if library == "captum":
        from xaudit.xai_validation.libraries import captum_methods

        return captum_methods
    if library == "shap":
        from xaudit.xai_validation.libraries import shap_methods

        return shap_methods
    from xaudit.xai_validation.libraries import cam_methods

    return cam_methods


def _explain(library: str, method: Method, batch: Batch) -> Attribution:
    try:
        attribution = _adapter(library).explain(method, batch)
    except (Undefined, InputError):
        raise
    except Exception as error:
        raise ModelError(f"{method.kind.__name__} failed on this model", error) from error
    return replace(validated(attribution.values, batch), layers=attribution.layers)
