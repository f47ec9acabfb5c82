"""Recipes: unfitted scikit-learn estimators that hold all their preprocessing."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from xaudit import extras
from xaudit.errors import InputError, suggest
from xaudit.models.capabilities import GivesProbabilities, NamesItsLibraries, NamesItsMethod, has
from xaudit.models.frameworks import HXAI, DenseNetHybrid, DggXNet, FusionAD, XaiBioNet
from xaudit.models.importing import import_object
from xaudit.models.pipelines import (
    classifier_of,
    comes_from,
    is_prepared,
    parts,
    prepared,
    require_libraries,
)
from xaudit.models.spec import ModelSpec

# A description shows numbers, and these parameters, which choose the parts of a framework.
_DESCRIBED = ("backbone", "backbones", "head", "members")


def logistic() -> Pipeline:
    return prepared(LogisticRegression(max_iter=2000), scale=True)


def random_forest() -> Pipeline:
    return prepared(RandomForestClassifier(n_estimators=200, min_samples_leaf=3))


def xgboost() -> Pipeline:
    extras.require("the recipe 'xgboost'", "xgboost")
    from xgboost import XGBClassifier

    return prepared(XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.08), impute=False)


RECIPES: dict[str, Callable[[], BaseEstimator]] = {
    "logistic": logistic,
    "random-forest": random_forest,
    "xgboost": xgboost,
    "hxai": HXAI,
    "xai-bionet": XaiBioNet,
    "xai-bionet-vgg": partial(XaiBioNet, backbones=("vgg16.tv_in1k",), lstm=False),
    "xai-bionet-mobilenet": partial(XaiBioNet, backbones=("mobilenetv2_100.ra_in1k",), lstm=False),
    "xai-bionet-lstm": partial(XaiBioNet, backbones=()),
    "densenet-hybrid": DenseNetHybrid,
    "dgg-xnet": DggXNet,
    "fusion-ad": FusionAD,
    "ebm": partial(FusionAD, members=("ebm",)),
    "tabtransformer": partial(FusionAD, members=("tabtransformer",)),
    "tabnet": partial(FusionAD, members=("tabnet",)),
}


def resolve_recipe(recipe: Any) -> Any:
    """A fresh estimator from a built-in name, an import path, an estimator or a maker of one.

    Which libraries it needs can depend on a spec's `params`, so `make_recipe` checks those.
    """
    if isinstance(recipe, str):
        recipe = _find(recipe)
    try:
        is_factory = isinstance(recipe, type) or not hasattr(recipe, "fit")
        return clone(recipe() if is_factory else recipe)
    except extras.MissingExtra:
        raise
    except Exception as error:
        raise InputError(
            f"A recipe must be a scikit-learn estimator, or a function that returns one: {error}"
        ) from error


def _find(name: str) -> Any:
    if ":" in name:
        return import_object(name)
    if name not in RECIPES:
        raise InputError(
            f"There is no recipe '{name}'. {suggest(name, RECIPES)} "
            'Your own is named as "module:attribute".'
        )
    return RECIPES[name]


def make_recipe(spec: ModelSpec, chosen: Mapping[str, Any] | None = None) -> Any:
    """A fresh estimator with the spec's `params`, and the values `chosen` by tuning."""
    estimator = resolve_recipe(spec.recipe)
    needs_encoder = _is_bare(estimator) if spec.prepare is None else spec.prepare
    if needs_encoder:
        estimator = prepared(estimator)

    classifier = classifier_of(estimator)
    _set_params(classifier, {**spec.params, **(chosen or {})})
    _require_libraries(classifier, spec)
    if has(estimator, GivesProbabilities):
        return estimator

    calibrated = CalibratedClassifierCV(classifier, ensemble=False)
    if is_prepared(estimator):
        return estimator.set_params(classify=calibrated)
    return calibrated


def _is_bare(estimator: BaseEstimator) -> bool:
    """A library's classifier with no preprocessing, which text or gaps would break."""
    has_pipeline = any(isinstance(part, Pipeline) for part in parts(estimator))
    return comes_from(estimator, "sklearn", "xgboost", "lightgbm") and not has_pipeline


def _set_params(classifier: BaseEstimator, params: Mapping[str, Any]) -> None:
    known = classifier.get_params()
    for name in params:
        if name not in known:
            raise InputError(
                f"{type(classifier).__name__} has no parameter '{name}'. {suggest(name, known)}"
            )
    classifier.set_params(**params)


def _require_libraries(classifier: BaseEstimator, spec: ModelSpec) -> None:
    """Those that it needs as it stands, and with each value that tuning could choose."""
    purpose = f"the recipe '{spec.recipe}'" if isinstance(spec.recipe, str) else None
    try:
        require_libraries(classifier, purpose)
        if not has(classifier, NamesItsLibraries):
            return
        for name, values in spec.tune.items():
            for value in values:
                variant = clone(classifier)
                _set_params(variant, {name: value})
                require_libraries(variant, purpose)
    except TypeError as error:  # such as a number in place of a list of names
        raise InputError(
            f"{type(classifier).__name__} has a parameter of the wrong kind: {error}."
        ) from error


def describe_recipe(estimator: Any, spec: ModelSpec) -> str:
    """What the record says of a recipe that `make_recipe` made from `spec`."""
    classifier = classifier_of(estimator)
    is_calibrated = (
        isinstance(classifier, CalibratedClassifierCV) and classifier.estimator is not None
    )
    if is_calibrated:
        classifier = classifier.estimator

    phrases = [f"{type(classifier).__name__}({', '.join(_changed_params(classifier, spec))})"]
    if has(classifier, NamesItsMethod):
        phrases.append(f"after {classifier.published_method}")
    if is_calibrated:
        phrases.append("calibrated to give probabilities")
    if spec.tune:
        phrases.append(f"with {', '.join(spec.tune)} tuned inside each fold")
    if is_prepared(estimator):
        steps = ["one-hot encoding"]
        if estimator[0].impute:
            steps.append("median imputation")
        if estimator[0].scale:
            steps.append("scaling")
        phrases.append(f"after {' and '.join(steps)}")
    return ", ".join(phrases)


def _changed_params(classifier: BaseEstimator, spec: ModelSpec) -> list[str]:
    """The plain parameters that differ from their defaults and are not tuned, as "name=value"."""
    declared = signature(type(classifier)).parameters
    changed = []
    for name, value in classifier.get_params(deep=False).items():
        is_number = isinstance(value, int | float)
        if name in spec.tune or not (is_number or name in _DESCRIBED):
            continue
        # XGBoost takes its parameters as **kwargs, so their defaults are unknown: 0 stands in.
        default = declared[name].default if name in declared else 0
        is_nan = value != value
        if value != default and not is_nan:
            changed.append(f"{name}={_without_folders(repr(value))}")
    return changed


def _without_folders(text: str) -> str:
    """A record holds no paths, so "name@folder/file" becomes "name@file"."""
    return re.sub(r"@[^,]*[/\\]", "@", text)
