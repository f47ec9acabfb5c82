"""Whatever a spec's `load` names becomes a Model, and is itself left unchanged."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from xaudit import extras
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError
from xaudit.models.adapters import mlflow_folder, objects, weights
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.elsewhere.connection import require_safe
from xaudit.models.adapters.elsewhere.process import in_other_python
from xaudit.models.adapters.elsewhere.served import served, split_output_key
from xaudit.models.adapters.estimator import from_estimator, from_table_call
from xaudit.models.adapters.formats import file_within, format_of, read_model_file
from xaudit.models.adapters.matching import match_features
from xaudit.models.adapters.on_arrays import OnArrays
from xaudit.models.adapters.outputs import with_outputs_read
from xaudit.models.adapters.table_call import TableCall
from xaudit.models.adapters.table_models import table_call
from xaudit.models.adapters.thresholds import on_positive_class, with_own_threshold
from xaudit.models.capabilities import GivesProbabilities, HasLayers, KnowsFeatureNames, has
from xaudit.models.importing import import_object
from xaudit.models.model import Model
from xaudit.models.pipelines import fitted_part
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec

_TIMM = "timm:"


def model_file(load: object, folder: Path) -> Path | None:
    """The file that `load` names, or None for an import path, a timm name or an object.

    Nothing is opened or imported.
    """
    if isinstance(load, Path):
        return folder / load
    if not isinstance(load, str):
        return None
    # A colon marks an import path, unless a known ending shows that it belongs to a drive.
    if ":" in load and format_of(Path(load)) is None:
        return None
    return folder / load


def require_loaders(spec: ModelSpec, folder: Path) -> None:
    """Refuse a fitted model whose file or weights need a missing extra. No file is read."""
    if spec.url is not None:
        require_safe(spec.url)
    if spec.python is not None:
        return  # its own environment opens it
    path = model_file(spec.load, folder)
    if path is not None and (file_format := format_of(path)):
        file_format.require_libraries(path)
    if spec.weights is not None:
        weights.require_readers(spec.weights, for_timm=_is_timm(spec.load))


def load_model(spec: ModelSpec, cohort: Cohort, folder: Path) -> Model:
    """The fitted model of `spec`, for this cohort. Its paths start from `folder`."""
    require_loaders(spec, folder)
    if spec.url is not None or spec.python is not None:
        native, spec = _elsewhere(spec, cohort, folder)
        declared = native.declared
    else:
        native = _native_model(spec, folder)
        declared = _declared(native, model_file(spec.load, folder))
    native = objects.runnable(native)
    if spec.preprocess is not None and has(native, GivesProbabilities):
        native = OnArrays(native)
    if call := table_call(native, declared, spec, cohort):
        declared = replace(declared, output=call.output or declared.output)
        model = _from_table_call(native, call, spec, declared, cohort)
    elif _takes_tensors(native, spec, declared, cohort):
        extras.require("a model of images or tensors", "torch")
        from xaudit.models.adapters.torch_module import from_tensors

        model = from_tensors(native, spec, declared, cohort)
    else:
        model = _from_frames(native, spec, declared, cohort)
    if spec.preprocess is not None and model.view is None:
        raise InputError("`preprocess` prepares scans, but it takes none. Check `image` in [data].")

    if declared.threshold is not None and model.class_count == 2:
        threshold = on_positive_class(declared.threshold, positive_output=1, columns=model.columns)
        model = replace(model, threshold=threshold)
    by_position = model.by_position or declared.by_position
    return replace(model, by_position=by_position, set_up=SetUp(declared.notes) + model.set_up)


def _elsewhere(spec: ModelSpec, cohort: Cohort, folder: Path) -> tuple[Any, ModelSpec]:
    """The stand-in for a model that runs elsewhere, and what is left to do of its spec."""
    if spec.url is not None:
        _, column_keys = split_output_key(spec)
        return served(spec, cohort), spec.model_copy(update={"output_key": column_keys or None})
    native, preprocess = in_other_python(spec, model_file(spec.load, folder), cohort, folder)
    return native, spec.model_copy(update={"preprocess": preprocess})


def _declared(native: object, path: Path | None) -> Declared:
    if path and mlflow_folder.is_one(path):
        return mlflow_folder.with_signature(_declared(native, file_within(path)), path)
    file_format = format_of(path) if path else None
    if path and file_format and file_format.declares:
        return file_format.declares(path, native)
    return objects.declarations(native)


def _native_model(spec: ModelSpec, folder: Path) -> Any:
    """The user's own object, with its `weights` if the spec gives any."""
    path = model_file(spec.load, folder)
    is_timm = path is None and _is_timm(spec.load)
    if is_timm and spec.weights is None:
        raise InputError("a timm architecture needs the file of its trained `weights`.")

    if path is not None:
        native = read_model_file(path, allow_pickle=spec.allow_pickle)
    elif is_timm:
        native = spec.load.removeprefix(_TIMM)
    elif isinstance(spec.load, str):
        native = import_object(spec.load)
    else:
        native = spec.load

    if spec.weights is None:
        return native
    return weights.with_weights(native, folder / spec.weights, spec)


def _is_timm(load: object) -> bool:
    return isinstance(load, str) and load.startswith(_TIMM)


def _takes_tensors(native: object, spec: ModelSpec, declared: Declared, cohort: Cohort) -> bool:
    is_estimator = has(fitted_part(native), GivesProbabilities)
    if is_estimator or isinstance(native, type) or not callable(native):
        return False
    if has(native, HasLayers) or declared.inputs:
        return True
    # A plain function gets tensors if it is given images, and otherwise a DataFrame.
    if spec.inputs:
        return IMAGE in spec.inputs
    return cohort.scans is not None


def _from_table_call(
    native: object, call: TableCall, spec: ModelSpec, declared: Declared, cohort: Cohort
) -> Model:
    model = from_table_call(native, call, cohort.table, len(cohort.classes))
    model = with_outputs_read(model, spec, declared, cohort)
    return with_own_threshold(model, cohort.inputs)


def _from_frames(native: object, spec: ModelSpec, declared: Declared, cohort: Cohort) -> Model:
    is_class = isinstance(native, type)
    if is_class and has(native, HasLayers):
        raise InputError("`load` names a network's class, so it needs the file of its `weights`.")
    can_predict = has(native, GivesProbabilities) or callable(native)
    if is_class or not can_predict:
        raise InputError(
            "`load` needs a fitted model with predict_proba, or a function from a DataFrame to "
            "probabilities. To train an estimator, name it as `recipe`."
        )

    fitted = fitted_part(native)
    if has(fitted, KnowsFeatureNames):
        native_names = [str(name) for name in fitted.feature_names_in_]
    else:
        native_names = cohort.columns_for(spec.inputs or ["table"])
    features = match_features(native_names, list(cohort.inputs))
    model = from_estimator(
        native,
        cohort.inputs[features],
        native_names=native_names,
        columns=np.arange(len(cohort.classes)),  # until its outputs are read
        # Outside scikit-learn, a lack of names does not show that it was fitted on an array.
        needs_frame=not isinstance(fitted, BaseEstimator),
    )
    model = with_outputs_read(model, spec, declared, cohort)
    return with_own_threshold(model, cohort.inputs)
