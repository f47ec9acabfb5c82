"""A folder that MLflow saved: the file of the model's own library, and the model's signature."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaudit import extras
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, NeedsConsent
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.input_shape import is_image, layout_of
from xaudit.models.importing import importing_from

MARKER = "MLmodel"
# For each flavour: the key that names its file or folder, and what to look for in such a folder.
_FLAVOURS = {
    "sklearn": ("pickled_model", ()),
    "xgboost": ("data", ()),
    "lightgbm": ("data", ()),
    "catboost": ("data", ()),
    "onnx": ("data", ()),
    "pytorch": ("model_data", ("model.pth", "model.pt2")),
    "keras": ("data", ("model.keras", "model.h5")),
    "tensorflow": ("data", ("model.keras", "model.h5")),
}
# From the types of a signature's columns to those of pandas.
_NUMBERS = {
    "boolean": "bool",
    "integer": "int32",
    "long": "int64",
    "float": "float32",
    "double": "float64",
}


def is_one(path: Path) -> bool:
    return (path / MARKER).is_file()


def native_file(folder: Path) -> Path | None:
    """The file of the model's own library, which gives more than MLflow's `predict` does."""
    flavours = _description(folder)["flavors"]
    for flavour, (key, names) in _FLAVOURS.items():
        location = flavours.get(flavour, {}).get(key)
        if not location:
            continue
        named = _inside(folder, location)
        for file in [named, *(named / name for name in names)]:
            if file.is_file():
                return file
    return None


@contextmanager
def with_its_code(folder: Path) -> Iterator[None]:
    """Lets the modules that were saved with a model be imported, and forgets them afterwards."""
    locations = {flavour.get("code") for flavour in _description(folder)["flavors"].values()}
    with ExitStack() as stack:
        for location in filter(None, locations):
            stack.enter_context(importing_from(_inside(folder, location)))
        yield


def read(folder: Path) -> Any:
    raise NeedsConsent("can be run only by MLflow's own loader, which runs the code that it holds")


def read_trusted(folder: Path) -> "PythonFunction":
    """A model without a native file, through the `predict` that every MLflow model has."""
    extras.require(folder.name, "mlflow")
    import mlflow.pyfunc

    outputs = _signature(folder, "outputs")
    if outputs and not any(_type_of(output).startswith(("float", "double")) for output in outputs):
        raise InputError(
            f"the signature of {folder.name} shows that it gives only labels. Ask for a model "
            "that gives probabilities."
        )
    # A model that is written as a script lies in the folder itself.
    with importing_from(folder), with_its_code(folder):
        model = mlflow.pyfunc.load_model(str(folder.resolve()))
    return PythonFunction(model, _signature(folder, "inputs"))


def with_signature(declared: Declared, folder: Path) -> Declared:
    """What the model itself has `declared`, completed from the inputs that its signature lists."""
    inputs = _signature(folder, "inputs")
    if not inputs:
        return declared
    if declared == Declared():
        declared = Declared(source="its MLflow signature")

    if "tensor-spec" not in inputs[0]:
        if not all("name" in column for column in inputs):
            return declared
        return replace(
            declared,
            features=[str(column["name"]) for column in inputs],
            text_features=[str(column["name"]) for column in inputs if column["type"] == "string"],
        )

    shapes = [_sides(tensor) for tensor in inputs]
    images = list(filter(is_image, shapes))
    if not images:
        return declared
    return replace(
        declared,
        inputs=declared.inputs or [IMAGE if is_image(sides) else "table" for sides in shapes],
        layout={**layout_of(images[0], channels_last=False), **declared.layout},
    )


class PythonFunction:
    """MLflow's `predict`, which refuses any input that is not of the signature's very type."""

    def __init__(self, model: Any, inputs: list[dict[str, Any]]) -> None:
        self.wrapped = model
        self._inputs = inputs

    def __call__(self, *arguments: Any) -> Any:
        if self._inputs and "tensor-spec" in self._inputs[0]:
            return self.wrapped.predict(self._as_tensors(arguments))
        [cases] = arguments
        if not isinstance(cases, pd.DataFrame):
            return self.wrapped.predict(np.asarray(cases))
        return self.wrapped.predict(self._as_columns(cases))

    def _as_tensors(self, arguments: tuple[Any, ...]) -> Any:
        arrays = {
            tensor.get("name"): np.asarray(argument).astype(_type_of(tensor))
            for tensor, argument in zip(self._inputs, arguments, strict=True)
        }
        return arrays.get(None, arrays)  # a single tensor need have no name

    def _as_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy()
        for name, column in zip(table, self._inputs, strict=False):
            dtype = _NUMBERS.get(column["type"])
            if dtype is None:
                continue
            numbers = table[name].astype(float)
            table[name] = (numbers if dtype.startswith("float") else numbers.round()).astype(dtype)
        return table


def _description(folder: Path) -> dict[str, Any]:
    import yaml

    try:
        description = yaml.safe_load((folder / MARKER).read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{folder / MARKER} is not YAML: {error}") from error
    flavours = description.get("flavors") if isinstance(description, dict) else None
    if not isinstance(flavours, dict) or not all(
        isinstance(each, dict) for each in flavours.values()
    ):
        raise InputError(f"{folder / MARKER} lists no `flavors`, so MLflow did not write it.")
    return description


def _inside(folder: Path, location: str) -> Path:
    """Only what the folder holds is hashed, so nothing else may be read."""
    if Path(location).is_absolute() or any(part.startswith(".") for part in Path(location).parts):
        raise InputError(f"{folder / MARKER} names {location}, which is no part of its folder.")
    if not (folder / location).exists():
        raise InputError(f"{folder / MARKER} names {location}, which the folder lacks.")
    return folder / location


def _signature(folder: Path, side: str) -> list[dict[str, Any]]:
    """The columns or tensors of its "inputs" or "outputs"."""
    signature = _description(folder).get("signature") or {}
    return json.loads(signature.get(side) or "[]")


def _type_of(entry: dict[str, Any]) -> str:
    """That of a signature's tensor or column, or of the items in a column of lists."""
    if "tensor-spec" in entry:
        return entry["tensor-spec"]["dtype"]
    return entry.get("items", entry)["type"]


def _sides(tensor: dict[str, Any]) -> list[int | None]:
    return [side if side > 0 else None for side in tensor["tensor-spec"]["shape"][1:]]
