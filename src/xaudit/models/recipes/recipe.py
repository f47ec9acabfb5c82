"""Recipes: unfitted scikit-learn estimators that hold all their preprocessing."""

import re
from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from xaudit.errors import InputError, suggest
from xaudit.models.encoding import TableEncoder
from xaudit.models.importing import import_object
from xaudit.models.spec import ModelSpec


def prepared(classifier: Any, **encoding: bool) -> Pipeline:
    return Pipeline([("encode", TableEncoder(**encoding)), ("classify", classifier)])


def is_prepared(estimator: Any) -> bool:
    steps = estimator.steps if isinstance(estimator, Pipeline) else []
    return len(steps) == 2 and isinstance(steps[0][1], TableEncoder)


def logistic() -> Pipeline:
    from sklearn.linear_model import LogisticRegression

    return prepared(LogisticRegression(max_iter=2000), scale=True)


def random_forest() -> Pipeline:
    from sklearn.ensemble import RandomForestClassifier

    return prepared(RandomForestClassifier(n_estimators=200, min_samples_leaf=3))


def xgboost() -> Pipeline:
    from xgboost import XGBClassifier

    return prepared(XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.08), impute=False)


def _framework(name: str, **params: Any) -> Callable[[], BaseEstimator]:
    return lambda: getattr(import_module("xaudit.models.frameworks"), name)(**params)


RECIPES: dict[str, Callable[[], BaseEstimator]] = {
    "logistic": logistic,
    "random-forest": random_forest,
    "xgboost": xgboost,
    "hxai": _framework("HXAI"),
    "xai-bionet": _framework("XaiBioNet"),
    "xai-bionet-vgg": _framework("XaiBioNet", backbones=("vgg16.tv_in1k",), lstm=False),
    "xai-bionet-mobilenet": _framework(
        "XaiBioNet", backbones=("mobilenetv2_100.ra_in1k",), lstm=False
    ),
    "xai-bionet-lstm": _framework("XaiBioNet", backbones=()),
    "densenet-hybrid": _framework("DenseNetHybrid"),
    "dgg-xnet": _framework("DggXNet"),
    "fusion-ad": _framework("FusionAD"),
    "ebm": _framework("FusionAD", members=("ebm",)),
    "tabtransformer": _framework("FusionAD", members=("tabtransformer",)),
    "tabnet": _framework("FusionAD", members=("tabnet",)),
}


def parts(estimator: Any) -> list[Any]:
    """An estimator and everything nested in it."""
    return [estimator, *estimator.get_params().values()]


def make_recipe(spec: ModelSpec, chosen: dict[str, Any] | None = None) -> Any:
    """A fresh estimator with the spec's `params`, and the values `chosen` by tuning."""
    estimator = resolve_recipe(spec.recipe)
    if _is_bare(estimator) if spec.prepare is None else spec.prepare:
        estimator = prepared(estimator)
    # Parameters are those of the classifier as the user knows it, not of the step we add.
    target = estimator[-1] if is_prepared(estimator) else estimator
    params = spec.params | (chosen or {})
    for name in params.keys() - target.get_params().keys():
        raise InputError(
            f"{type(target).__name__} has no parameter '{name}'. "
            + suggest(name, target.get_params())
        )
    target.set_params(**params)
    if not hasattr(estimator, "predict_proba"):
        from sklearn.calibration import CalibratedClassifierCV

        calibrated = CalibratedClassifierCV(target, ensemble=False)
        estimator = (
            estimator.set_params(classify=calibrated) if is_prepared(estimator) else calibrated
        )
    return estimator


def describe_recipe(estimator: Any, spec: ModelSpec) -> str:
    """The classifier and the plain parameters that differ from its defaults."""
    classifier = estimator[-1] if is_prepared(estimator) else estimator
    wrapped = type(classifier).__name__ == "CalibratedClassifierCV" and classifier.estimator
    inner = wrapped or classifier
    defaults = signature(type(inner)).parameters
    changed = [
        f"{name}={_without_folders(repr(value))}"
        for name, value in inner.get_params(deep=False).items()
        if (isinstance(value, int | float) or name in ("backbone", "backbones", "head", "members"))
        and value == value  # not NaN
        and value != getattr(defaults.get(name), "default", False)
        and name not in spec.tune
    ]
    words = [f"{type(inner).__name__}({', '.join(changed)})"]
    if type(inner).__module__.startswith("xaudit.models.frameworks") and "members" not in words[0]:
        words.append(f"after {import_module(type(inner).__module__).__doc__}".rstrip("."))
    if wrapped:
        words.append("calibrated to give probabilities")
    if spec.tune:
        words.append(f"with {', '.join(spec.tune)} tuned inside each fold")
    if is_prepared(estimator):
        steps = {"median imputation": estimator[0].impute, "scaling": estimator[0].scale}
        words.append(
            " and ".join(["after one-hot encoding", *(k for k, on in steps.items() if on)])
        )
    return ", ".join(words)


def _without_folders(text: str) -> str:
    return re.sub(r"@[^,]*[/\\]", "@", text)


def resolve_recipe(recipe: Any) -> Any:
    if isinstance(recipe, str) and ":" in recipe:
        recipe = import_object(recipe)
    elif isinstance(recipe, str):
        if recipe not in RECIPES:
            raise InputError(
                f"There is no recipe '{recipe}'. {suggest(recipe, RECIPES)} "
                'Your own is named as "module:attribute".'
            )
        recipe = RECIPES[recipe]
    try:
        is_factory = isinstance(recipe, type) or not hasattr(recipe, "fit")
        return clone(recipe() if is_factory else recipe)
    except Exception as error:
        raise InputError(
            f"A recipe must be a scikit-learn estimator, or a function that returns one: {error}"
        ) from error


def _is_bare(estimator: Any) -> bool:
    """A library's classifier with no preprocessing, which text or gaps would break."""
    libraries = ("sklearn.", "xgboost.", "lightgbm.")
    return type(estimator).__module__.startswith(libraries) and not any(
        isinstance(part, Pipeline) for part in parts(estimator)
    )
