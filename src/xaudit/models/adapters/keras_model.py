"""A Keras model, or the .keras or .h5 file that holds one."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from packaging.version import Version

from xaudit.errors import InputError, NeedsConsent
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.input_shape import layout_of
from xaudit.models.capabilities import is_instance_of

_SAFE_FROM = Version("3.14")  # in earlier releases, files could get around the safe mode
_SCALES_OF_BYTES = (1 / 255, 1 / 127.5, 1 / 128)


def import_keras(backend: str = "torch") -> Any:
    """Keras, on `backend` unless it has been imported already or KERAS_BACKEND names another."""
    if "keras" not in sys.modules:
        os.environ.setdefault("KERAS_BACKEND", backend)
    return import_module("keras")


def read(path: Path) -> Any:
    """In Keras's safe mode, which runs no code from the file."""
    keras = import_keras()
    if Version(keras.__version__) < _SAFE_FROM:
        raise NeedsConsent(f"can run code when a Keras before {_SAFE_FROM} opens it")
    try:
        return _load(path, safe_mode=True)
    except (ValueError, TypeError) as error:
        if "safe_mode=False" in str(error):
            raise NeedsConsent("holds Python code, such as that of a Lambda layer") from error
        raise


def read_trusted(path: Path) -> Any:
    return _load(path, safe_mode=False)


def _load(path: Path, *, safe_mode: bool) -> Any:
    keras = import_keras()
    try:
        # Without `compile`, the loss and metrics that it was trained with need not be at hand.
        return keras.saving.load_model(path, compile=False, safe_mode=safe_mode)
    except (ValueError, TypeError) as error:
        if "No model config found" in str(error):
            raise InputError(
                f"{path.name} holds only weights. Give it as `weights`, and as `load` the "
                '"module:attribute" that builds the model.'
            ) from error
        if "Could not locate" in str(error) or "Unknown layer" in str(error):
            raise InputError(
                f"{path.name} needs a layer or function that is not part of Keras. Open it in a "
                'module that has their code, and give `load = "module:attribute"`.'
            ) from error
        raise


def with_weights(architecture: Any, path: Path) -> Any:
    """A fresh model with the weights in `path`, from a model or a function that builds one."""
    keras = import_keras()
    if is_model(architecture):
        model = keras.models.clone_model(architecture, recursive=True)
    else:
        model = architecture()
    model.load_weights(path)
    return model


def is_model(native: object) -> bool:
    return is_instance_of(native, "keras", "Model") or is_instance_of(native, "tf_keras", "Model")


@dataclass(frozen=True, eq=False)
class Portable:
    """A Keras model that can be unpickled where neither Keras nor its own layers are imported."""

    model: Any

    def __reduce__(self) -> tuple[Any, ...]:
        keras = import_keras()
        with TemporaryDirectory() as folder:
            file = Path(folder, "model.keras")
            self.model.save(file)
            content = file.read_bytes()
        custom_objects = dict(keras.saving.get_custom_objects())
        for layer in all_layers(self.model):
            if not type(layer).__module__.startswith("keras."):
                custom_objects[keras.saving.get_registered_name(type(layer))] = type(layer)
        # Keras comes first, since the classes of the user's layers import it.
        return _unpickled, (_KerasOn(keras.backend.backend()), content, custom_objects)


@dataclass(frozen=True)
class _KerasOn:
    """What is unpickled as the module `keras`, on this backend."""

    backend: str

    def __reduce__(self) -> tuple[Any, ...]:
        return import_keras, (self.backend,)


def _unpickled(keras: Any, content: bytes, custom_objects: dict[str, Any]) -> Portable:
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.keras")
        file.write_bytes(content)
        model = keras.saving.load_model(file, custom_objects, compile=False, safe_mode=False)
    return Portable(model)


@dataclass(frozen=True, eq=False)
class KerasFunction:
    """A model on TensorFlow or JAX, as a function of torch's tensors."""

    portable: Portable

    @property
    def wrapped(self) -> Any:
        return self.portable.model

    def __call__(self, *tensors: Any) -> Any:
        arrays = [tensor.numpy(force=True) for tensor in tensors]
        return _predicted(self.wrapped, arrays)


@dataclass(frozen=True, eq=False)
class KerasOfColumns:
    """A model with an input for each column of a table, under that column's name."""

    portable: Portable

    @property
    def wrapped(self) -> Any:
        return self.portable.model

    @property
    def feature_names_in_(self) -> list[str]:
        structure = self.wrapped.input
        if isinstance(structure, dict):
            return sorted(structure)
        return [tensor.name for tensor in structure]

    def predict_proba(self, X: pd.DataFrame) -> Any:
        arrays = []
        for name, tensor in zip(self.feature_names_in_, self.wrapped.inputs, strict=True):
            if tensor.dtype == "string":
                arrays.append(X[name].astype(str).to_numpy(object))
            else:
                arrays.append(X[name].to_numpy(float, na_value=np.nan))
        return _predicted(self.wrapped, arrays)


def takes_columns(model: Any) -> bool:
    shapes = input_shapes(model)
    return len(shapes) > 1 and all(shape in ((), (1,)) for shape in shapes)


def _predicted(model: Any, arrays: Sequence[np.ndarray]) -> Any:
    outputs = model.predict_on_batch(as_arguments(model, arrays))
    return tuple(outputs) if isinstance(outputs, list) else outputs


def as_arguments(model: Any, batches: Sequence[Any]) -> Any:
    """Arrays or tensors, in the list or dict that the model takes."""
    shapes = input_shapes(model)
    if len(shapes) == len(batches):
        batches = [_fitted(batch, shape) for batch, shape in zip(batches, shapes, strict=True)]
    structure = getattr(model, "input", None)
    if isinstance(structure, dict):
        return dict(zip(sorted(structure), batches, strict=True))  # as in `model.inputs`
    if len(batches) == 1 and not isinstance(structure, list):
        return batches[0]
    return list(batches)


def _fitted(batch: Any, shape: tuple[int | None, ...]) -> Any:
    """With or without axes of length 1: a Conv1D takes a table's row as features × 1."""
    given = [side for side in batch.shape[1:] if side != 1]
    wanted = [side for side in shape if side != 1]
    if given == wanted:
        return batch.reshape(len(batch), *shape)
    return batch


def input_shapes(model: Any) -> list[tuple[int | None, ...]]:
    """Without the batch axis. A subclass of Model knows only the one that it was built on."""
    if inputs := getattr(model, "inputs", None):
        return [tuple(tensor.shape[1:]) for tensor in inputs]
    shape = (model.get_build_config() or {}).get("input_shape")
    if shape and isinstance(shape[-1], int):
        return [tuple(shape[1:])]
    return []


def inner_layers(layer: Any) -> list[Any]:
    """Only a Model lists them in public, though any layer can hold others."""
    if is_model(layer):
        return list(layer.layers)
    return list(layer._flatten_layers(include_self=False, recursive=False))


def all_layers(layer: Any) -> Iterator[Any]:
    """Each layer, and then those inside it."""
    yield layer
    for inner in inner_layers(layer):
        yield from all_layers(inner)


def declarations(model: Any) -> Declared:
    """What its inputs and its first and last layers show."""
    shapes = input_shapes(model)
    images = [shape for shape in shapes if _is_image(shape)]
    inputs = ["image" if shape in images else "table" for shape in shapes]
    return Declared(
        source="the Keras model",
        inputs=inputs if inputs and not takes_columns(model) else None,
        output="probabilities" if _ends_in_probabilities(model) else None,
        layout=_layout(model, images[0] if images else None),
        image={"scale": 255} if images and _takes_bytes(model) else {},
    )


def _is_image(shape: tuple[int | None, ...]) -> bool:
    return sum(side != 1 for side in shape) > 1


def _layout(model: Any, shape: tuple[int | None, ...] | None) -> dict[str, Any]:
    formats = (getattr(layer, "data_format", None) for layer in all_layers(model))
    channels_last = next(filter(None, formats), "channels_last") == "channels_last"
    if shape is None:
        return {"channels_last": channels_last}
    if len(shape) == 2:  # a grey picture, without an axis for its channel
        return layout_of((*shape, 1), channels_last=True)
    return layout_of(shape, channels_last=channels_last)


def _takes_bytes(model: Any) -> bool:
    """Whether it brings pixels down from 0..255 by itself, before the first layer that learns."""
    for layer in all_layers(model):
        kind = type(layer).__name__
        if kind == "Rescaling":
            return any(np.allclose(layer.scale, scale, rtol=1e-3) for scale in _SCALES_OF_BYTES)
        if kind == "Normalization" and layer.input_mean is not None:
            return bool(np.min(layer.input_mean) > 1 and np.max(layer.input_mean) < 255)
        if layer.weights and not inner_layers(layer):
            return False
    return False


def _ends_in_probabilities(model: Any) -> bool:
    outputs = getattr(model, "outputs", None) or []
    if len(outputs) != 1:
        return False
    last = model.layers[-1]
    if is_model(last):
        return _ends_in_probabilities(last)
    # An operation that is no layer, such as a logarithm, may follow the last layer.
    if outputs[0]._keras_history[0] is not last:
        return False
    activation = getattr(getattr(last, "activation", None), "__name__", None)
    return activation in ("softmax", "sigmoid") or type(last).__name__ == "Softmax"
