"""A model behind the Open Inference Protocol, as KServe, Triton and MLServer speak it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, RemoteError, listing
from xaudit.models.adapters.elsewhere.server import Server, as_json

Slot = Mapping[str, Any]  # an input or an output: its name, datatype and shape

_MOST_CHANNELS = 4
_PROBABILITIES = "predict_proba"  # an output that MLServer gives only on request


class OpenInferenceServer(Server):
    gives_only_classes = "Name the output that holds them as `output_key`."
    slots: Sequence[Slot] = ()  # its inputs, where it declares them
    by_column = True  # whether a table goes as one input for each column, or else as a matrix

    def read_metadata(self) -> None:
        metadata = self.connection.request(self.url.removesuffix("/infer"))
        self.slots = metadata.get("inputs") or []
        if not self.slots:
            return
        shapes = [slot["shape"] for slot in self.slots]
        if shapes[0] and shapes[0][0] == 1:
            self.batch_size = 1
        images = [shape[1:] for shape in shapes if len(shape) > 2]
        if images:
            inputs = [IMAGE if len(shape) > 2 else "table" for shape in shapes]
            self.declared = replace(self.declared, inputs=inputs, layout=_layout(images[0]))
        elif len(shapes) > 1:
            self.feature_names_in_ = [slot["name"] for slot in self.slots]
        else:
            self.by_column = False

    def try_on(self, table: pd.DataFrame) -> None:
        """A server that declares no inputs is tried with named columns, and then with a matrix."""
        try:
            super().try_on(table)
        except RemoteError:
            if self.slots or not all(map(is_numeric_dtype, table.dtypes)):
                raise
            self.by_column = False
            super().try_on(table)

    def score(self, inputs: list[Any]) -> np.ndarray:
        body: dict[str, Any]
        if isinstance(inputs[0], pd.DataFrame) and self.by_column:
            body = {"inputs": self._columns(inputs[0]), "parameters": {"content_type": "pd"}}
        else:
            body = {"inputs": self._tensors(inputs)}

        outputs = self._outputs(body, self.output_key)
        if self.output_key is None and _are_decisions(outputs):
            try:
                outputs = self._outputs(body, _PROBABILITIES)
                self.output_key = _PROBABILITIES
            except RemoteError:
                pass  # the decisions are refused below
        output = _scores_among(outputs)
        self.require_scores(output)
        return output

    def _outputs(self, body: dict[str, Any], name: int | str | None) -> dict[str, np.ndarray]:
        if name is not None:
            body = body | {"outputs": [{"name": name}]}
        answer = self.connection.request(self.url, body)
        outputs = {slot["name"]: _as_array(slot) for slot in answer["outputs"]}
        if name is not None and name not in outputs:
            raise RemoteError(f"it has no output '{name}', only {listing(outputs)}")
        return outputs if name is None else {str(name): outputs[name]}

    def _columns(self, table: pd.DataFrame) -> list[Slot]:
        declared = {slot["name"]: slot for slot in self.slots}
        inputs: list[Slot] = []
        for name, column in table.items():
            slot = declared.get(name, {"datatype": _datatype(column), "shape": [-1]})
            shape = [len(column), 1][: len(slot["shape"])]
            given = {
                "name": name,
                "datatype": slot["datatype"],
                "shape": shape,
                "data": as_json(column),
            }
            if slot["datatype"] == "BYTES":
                given["parameters"] = {"content_type": "str"}
            inputs.append(given)
        return inputs

    def _tensors(self, inputs: list[Any]) -> list[Slot]:
        tensors: list[Slot] = []
        for position, given in enumerate(inputs):
            array = given.to_numpy(float) if isinstance(given, pd.DataFrame) else given
            slot: Slot = {"name": f"input-{position}", "datatype": f"FP{8 * array.itemsize}"}
            if self.slots:
                slot = self.slots[position]
            if "INT" in slot["datatype"]:
                array = _as_whole_numbers(array, slot)
            content = {"shape": list(array.shape), "data": as_json(pd.Series(array.ravel()))}
            tensors.append({"name": slot["name"], "datatype": slot["datatype"], **content})
        return tensors


def _layout(shape: Sequence[int]) -> dict[str, Any]:
    """From the shape of one image, in which -1 is a side of any length."""
    channels_last = 0 < shape[-1] <= _MOST_CHANNELS and not 0 < shape[0] <= _MOST_CHANNELS
    channels = shape[-1] if channels_last else shape[0]
    size = shape[:-1] if channels_last else shape[1:]
    layout: dict[str, Any] = {"channels_last": channels_last}
    if channels > 0:
        layout["channels"] = channels
    if len(size) > 1 and min(size) > 0:
        layout["size"] = tuple(size)
    return layout


def _datatype(column: pd.Series) -> str:
    if is_bool_dtype(column):
        return "BOOL"
    if is_integer_dtype(column):
        return "INT64"
    return "FP64" if is_numeric_dtype(column) else "BYTES"


def _as_whole_numbers(array: np.ndarray, slot: Slot) -> np.ndarray:
    if array.ndim > 2 and array.max() <= 1 and not np.array_equal(array, np.rint(array)):
        raise InputError(f"it takes {slot['datatype']} pixels. Set `image = {{ scale = 255 }}`.")
    return np.rint(array).astype(int)


def _as_array(slot: Slot) -> np.ndarray:
    dtype = float if slot["datatype"].startswith(("FP", "BF")) else None
    return np.array(slot["data"], dtype).reshape(slot["shape"])


def _are_decisions(outputs: dict[str, np.ndarray]) -> bool:
    """MLServer's scikit-learn runtime calls them "predict", whatever their type."""
    return list(outputs) == ["predict"] or all(
        output.dtype.kind != "f" for output in outputs.values()
    )


def _scores_among(outputs: dict[str, np.ndarray]) -> np.ndarray:
    names = [
        name for name, output in outputs.items() if output.dtype.kind == "f" and output.ndim <= 2
    ]
    if len(names) > 1:
        raise InputError(
            f"it gives {listing(names)}. Say which holds the classes with `output_key`."
        )
    return outputs[names[0] if names else next(iter(outputs))]
