"""Models of a table that need more than `predict_proba` on the columns as they were read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError
from xaudit.models.adapters import (
    catboost_file,
    column_types,
    lightgbm_file,
    margins,
    onnx_table,
    xgboost_file,
)
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.onnx_file import Onnx
from xaudit.models.adapters.table_call import Conversion, TableCall, call_on_columns
from xaudit.models.capabilities import HasLayers, KnowsFeatureNames, has
from xaudit.models.pipelines import fitted_part, is_prepared
from xaudit.models.spec import ModelSpec

_BY_LIBRARY = {
    "catboost": catboost_file.table_call,
    "lightgbm": lightgbm_file.table_call,
    "xgboost": xgboost_file.table_call,
}


def table_call(
    native: Any, declared: Declared, spec: ModelSpec, cohort: Cohort
) -> TableCall | None:
    """How the model is given the cohort's table, or None if that needs no special care."""
    table = cohort.table
    model = fitted_part(native)
    boosters = [part for part in _given_the_same_table(model) if _library_of(part)]
    if spec.missing_value is not None and "xgboost" not in map(_library_of, [model, *boosters]):
        raise InputError("`missing_value` applies only to XGBoost. For others, there is `missing`.")

    if IMAGE in (declared.inputs or ()) or isinstance(native, type):
        return None
    if isinstance(model, Onnx):
        return onnx_table.table_call(model, declared, spec, cohort)
    if has(native, HasLayers) or declared.inputs:
        return None
    if library := _library_of(model):
        _require_fitted(model)
        return _BY_LIBRARY[library](model, declared, spec, table)

    has_only_margins = margins.gives_only_margins(model)
    if boosters:
        call = _of_wrapper(model, boosters[0], declared, spec, table)
    elif conversions := _passed_through(model, spec, table):
        call = _of_estimator(model, declared, table)
        call = replace(call, conversions={**call.conversions, **conversions})
    elif declared.features or has_only_margins:
        call = _of_estimator(model, declared, table)
    else:
        return None
    if has_only_margins:
        return replace(call, predict=margins.predictor(model), output="logits", margins=True)
    return call


def _library_of(model: object) -> str | None:
    """A vendor's own subclass may predict in any way, so only the library's classes count."""
    library = type(model).__module__.partition(".")[0]
    return library if library in _BY_LIBRARY else None


def _require_fitted(model: Any) -> None:
    if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        raise InputError("it has not been fitted. To train an estimator, name it as `recipe`.")


def _given_the_same_table(model: Any) -> Iterator[Any]:
    """The fitted estimators to which scikit-learn's wrappers hand on their input unchanged."""
    if hasattr(model, "best_estimator_"):
        inner = [model.best_estimator_]
    elif isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        inner = [getattr(model, "estimator_", model.estimator)]
    elif isinstance(model, FrozenEstimator):
        inner = [model.estimator]
    elif isinstance(model, CalibratedClassifierCV):
        inner = [each.estimator for each in getattr(model, "calibrated_classifiers_", [])]
    elif isinstance(model, VotingClassifier | StackingClassifier):
        inner = getattr(model, "estimators_", [])
    elif isinstance(model, Pipeline) and len(model) == 1:
        inner = [model[0]]
    else:
        inner = []
    for part in inner:
        yield part
        yield from _given_the_same_table(part)


def _of_wrapper(
    wrapper: object, booster: object, declared: Declared, spec: ModelSpec, table: pd.DataFrame
) -> TableCall:
    """The call of a wrapper, with the columns and types that a booster inside it takes."""
    own = _of_inner(booster, declared, spec, table)
    # LightGBM respells names, and another estimator in the same wrapper would not know them.
    names = own.features if _library_of(booster) == "lightgbm" else own.names
    if has(wrapper, KnowsFeatureNames) and list(wrapper.feature_names_in_) != list(own.names):
        names = [str(name) for name in wrapper.feature_names_in_]
    renamed = dict(zip(own.names, names, strict=True))
    conversions = {renamed[name]: conversion for name, conversion in own.conversions.items()}
    return replace(own, names=names, predict=None, output=None, conversions=conversions)


def _passed_through(pipeline: Any, spec: ModelSpec, table: pd.DataFrame) -> dict[str, Conversion]:
    """The types of the columns that a pipeline hands unchanged to the booster at its end."""
    has_names = has(pipeline, KnowsFeatureNames)
    if not (isinstance(pipeline, Pipeline) and has_names):
        return {}
    if not _library_of(pipeline[-1]) or is_prepared(pipeline):
        return {}
    inputs = _of_estimator(pipeline, Declared(), table).inputs(table)
    try:
        transformed = pipeline[:-1].transform(inputs)
    except Exception:  # which is reported when the pipeline is asked to predict
        return {}
    if not isinstance(transformed, pd.DataFrame):
        return {}

    own = _of_inner(pipeline[-1], Declared(), spec, transformed.rename(columns=str))
    conversions = {}
    for name, feature in zip(own.names, own.features, strict=True):
        source = feature if feature in inputs else feature.partition("__")[2]  # "remainder__sex"
        if name in own.conversions and source in inputs:
            before, after = map(column_types.as_words, (inputs[source], transformed[feature]))
            if before.tolist() == after.tolist():
                conversions[source] = own.conversions[name]
    return conversions


def _of_inner(
    booster: object, declared: Declared, spec: ModelSpec, table: pd.DataFrame
) -> TableCall:
    # What holds it makes the probabilities, so the booster's objective is no reason to refuse.
    spec = spec.model_copy(update={"output": "logits"})
    return _BY_LIBRARY[str(_library_of(booster))](booster, declared, spec, table)


def _of_estimator(model: object, declared: Declared, table: pd.DataFrame) -> TableCall:
    """The call of any other model, on the columns that it names or its signature does."""
    names = declared.features
    if has(model, KnowsFeatureNames):
        names = [str(name) for name in model.feature_names_in_]
    call = call_on_columns(names, getattr(model, "n_features_in_", table.shape[1]), table)
    of_words = set(declared.text_features) & set(call.names)
    return replace(call, conversions=dict.fromkeys(of_words, column_types.as_words))
