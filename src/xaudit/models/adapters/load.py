"""A user's fitted model becomes a Model, unchanged."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator

from xaudit.data.cohort import Cohort, Ints
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.roles import find_class
from xaudit.data.tables.table import fold
from xaudit.errors import InputError, ModelError, listing
from xaudit.models.importing import import_object
from xaudit.models.model import Model, with_capabilities
from xaudit.models.saving import open_model
from xaudit.models.spec import ModelSpec

_PICKLES = {".pkl", ".pickle", ".joblib", ".pt", ".pth"}
_FILES = {".skops", ".json", ".ubj", ".onnx", *_PICKLES}
_TIMM = "timm:"


def model_file(load: Any, folder: Path) -> Path | None:
    is_file = isinstance(load, Path) or (
        isinstance(load, str) and (":" not in load or Path(load).suffix.lower() in _FILES)
    )
    return folder / load if is_file else None


def load_model(spec: ModelSpec, cohort: Cohort, folder: Path) -> Model:
    native = spec.load
    if path := model_file(native, folder):
        native = _read_file(path, spec.allow_pickle)
    elif isinstance(native, str) and native.startswith(_TIMM):
        native = native.removeprefix(_TIMM)
        if spec.weights is None:
            raise InputError("a timm architecture needs the file of its trained `weights`.")
    elif isinstance(native, str):
        native = import_object(native)
    if spec.weights is not None:
        from xaudit.models.adapters.torch_module import with_weights

        native = with_weights(native, folder / spec.weights, len(cohort.classes))
    if _takes_tensors(native, spec, cohort):
        return _from_tensors(native, spec, cohort)
    return _from_frames(native, spec, cohort)


def _takes_tensors(native: Any, spec: ModelSpec, cohort: Cohort) -> bool:
    if hasattr(native, "predict_proba") or isinstance(native, type) or not callable(native):
        return False
    if hasattr(native, "named_modules") or type(native).__name__ == "Onnx":
        return True
    return IMAGE in spec.inputs if spec.inputs else cohort.scans is not None


def _from_tensors(native: Any, spec: ModelSpec, cohort: Cohort) -> Model:
    from xaudit.models.adapters.torch_module import adapt

    network = adapt(native, spec, cohort)
    features = cohort.columns_for(network.inputs)
    return Model(
        native=native,
        call=network.predict,
        features=features,
        native_names=features,
        columns=_class_columns(native, spec.classes, cohort.classes),
        class_count=len(cohort.classes),
        view=network.view if IMAGE in features else None,
        make_network=lambda: network,
        by_position=True,
        floor=1e-200 if network.logits else Model.floor,
    )


def _from_frames(native: Any, spec: ModelSpec, cohort: Cohort) -> Model:
    predict = getattr(native, "predict_proba", native)
    if isinstance(native, type) and hasattr(native, "named_modules"):
        raise InputError("`load` names a network's class, so it needs the file of its `weights`.")
    if isinstance(native, type) or not callable(predict):
        raise InputError(
            "`load` needs a fitted model with predict_proba, or a function from a DataFrame to "
            "probabilities. To train an estimator, name it as `recipe`."
        )
    named = hasattr(native, "feature_names_in_")
    names = list(
        map(
            str, native.feature_names_in_ if named else cohort.columns_for(spec.inputs or ["table"])
        )
    )
    takes_array = (
        not named and isinstance(native, BaseEstimator) and hasattr(native, "n_features_in_")
    )
    dtype = float if all(map(is_numeric_dtype, cohort.table.dtypes)) else object
    model = Model(
        native=native,
        call=(lambda table: predict(table.to_numpy(dtype))) if takes_array else predict,
        features=_match_features(names, list(cohort.inputs)),
        native_names=names,
        columns=_class_columns(native, spec.classes, cohort.classes),
        class_count=len(cohort.classes),
        by_position=takes_array,
    )
    return with_capabilities(model, cohort)


def _read_file(path: Path, allow_pickle: bool) -> Any:
    suffix = path.suffix.lower()
    if not path.is_file() or suffix not in _FILES:
        raise InputError(
            f'{path} is no model file. Give "module:attribute", or the path of a file that ends '
            f"in {listing(sorted(_FILES))}."
        )
    if suffix in _PICKLES and not allow_pickle:
        raise InputError(
            f"{path} is a pickle, and opening one runs whatever code it holds. If you trust its "
            "source, set `allow_pickle = true`; otherwise ask for skops, ONNX or `weights`."
        )
    try:
        if suffix == ".onnx":
            from xaudit.models.adapters.torch_module import Onnx

            return Onnx(path.read_bytes())
        if suffix in (".pt", ".pth"):
            import torch

            return torch.load(path, "cpu", weights_only=False)
        if suffix in _PICKLES:
            import joblib

            return joblib.load(path)
        if suffix == ".skops":
            return open_model(path)
        from xgboost import XGBClassifier

        model = XGBClassifier()
        model.load_model(path)
    except Exception as error:
        raise ModelError(f"{path.name} cannot be opened", error) from error
    return model


def _match_features(wanted: Sequence[str], given: list[str]) -> list[str]:
    spelling = {fold(name): name for name in given}
    if absent := [name for name in wanted if fold(name) not in spelling]:
        raise InputError(
            f"it was fitted on {listing(absent)}, which the audit's features lack. "
            "Check `features` and `drop`."
        )
    return [name if name in given else spelling[fold(name)] for name in wanted]


def _class_columns(native: Any, stated: list[str] | None, classes: tuple[str, ...]) -> Ints:
    own = getattr(native, "classes_", None)
    own = None if own is None else np.asarray(own).tolist()
    if stated is None and own is None:
        if sorted(classes) != sorted(map(str, range(len(classes)))):
            raise InputError(
                "it does not say which class each output is. "
                f"List {listing(classes)} under `classes`, in the order of its outputs."
            )
        stated = sorted(classes, key=int)
    from_stated, from_own = (
        [find_class(name, classes) for name in names or []] for names in (stated, own)
    )
    found = from_stated or from_own
    if len(found) != len(classes) or set(found) != set(classes):
        raise InputError(
            f"its classes are {listing(stated or own or [])}, but the labels are "
            f"{listing(classes)}. List the label for each of its outputs, in order, under `classes`."
        )
    if set(from_own) == set(classes) and from_own != found:
        raise InputError(
            f"`classes` contradicts its own order, {listing(from_own)}. Remove `classes`."
        )
    return np.array([classes.index(str(name)) for name in found])
