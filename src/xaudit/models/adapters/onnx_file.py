"""A model in an ONNX file, run by ONNX Runtime."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.input_shape import is_image, layout_of
from xaudit.models.adapters.onnx_graph import Graph, weight_files, without_zip_maps

_ONLY_ERRORS = 3  # among ONNX Runtime's levels of logging


def read(path: Path) -> "Onnx":
    import onnx

    model = onnx.load(path, load_external_data=False)
    if weight_files(model, path):
        onnx.load_external_data_for_model(model, str(path.parent))
    if weight_files(model, path):  # ONNX Runtime would look for these in the current folder
        raise InputError(f"{path.name} has weights that cannot be read. Export it as one file.")
    return Onnx(model.SerializeToString())


def companions(path: Path) -> Iterable[Path]:
    """The files of weights, such as the m.onnx.data that torch writes beside m.onnx."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return weight_files(onnx.load(path, load_external_data=False), path)
    except DecodeError:  # which `read` reports
        return ()


@dataclass(frozen=True)
class Slot:
    """One input of a graph."""

    name: str
    dtype: np.dtype
    batch: int | None  # how many cases it takes at once, if that is fixed
    sides: tuple[int | None, ...]  # of one case

    @property
    def width(self) -> int | None:
        """How many of a table's columns it takes, if that is fixed."""
        fixed = [side for side in self.sides if side is not None]
        return prod(fixed) if len(fixed) == len(self.sides) else None

    def filled(self, values: np.ndarray) -> np.ndarray:
        """Cases in the type and shape that it takes."""
        if self.dtype.kind in "iu":
            values = values.astype(float)
            if np.isnan(values).any():
                raise ValueError(f"'{self.name}' takes whole numbers, and no missing value")
            values = values.round().clip(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        if not is_image(self.sides):
            values = values.reshape(len(values), *(side or -1 for side in self.sides))
        elif len(self.sides) == 2:
            values = values[:, 0]  # it has no axis of channels
        return np.ascontiguousarray(values, self.dtype)


class Onnx:
    """Takes an array for each of `inputs`, and gives its floating-point outputs by name."""

    def __init__(self, content: bytes) -> None:
        import onnx
        import onnxruntime

        self.content = content  # the whole graph, with all its weights
        model = onnx.load_from_string(content)
        graph = model.graph
        steps = Graph(graph)
        classes = steps.classes()  # while it still has its ZipMap

        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ONLY_ERRORS
        self.session = onnxruntime.InferenceSession(
            without_zip_maps(model), options, providers=["CPUExecutionProvider"]
        )
        taken = {slot.name for slot in self.session.get_inputs()}  # old graphs list weights too
        self.slots = [_slot(value) for value in graph.input if value.name in taken]
        self.table_slots = [slot for slot in self.slots if not is_image(slot.sides)]
        self._image_slots = [slot for slot in self.slots if is_image(slot.sides)]
        self.inputs = [
            IMAGE if is_image(slot.sides) else "table"
            for slot in self.slots
            if slot not in self.table_slots[1:]  # one table fills them all
        ]

        names = [slot.name for slot in self.session.get_outputs() if _holds_scores(slot.type)]
        self.last_steps = {name: steps.last_step(name) for name in names}
        self.kinds = {name: steps.kind_of(name) for name in names}
        self.has_trees = steps.has_trees()
        self.layer_names = [name for node in graph.node for name in node.output[:1]]
        self.declared = self._declared(steps, classes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Onnx, (self.content,)  # a session cannot be pickled

    def __call__(self, *arguments: ArrayLike) -> dict[str, np.ndarray]:
        outputs = self.run(self.feed(*arguments))
        return {name: outputs[name] for name in self.kinds}

    def feed(self, *arguments: ArrayLike) -> dict[str, np.ndarray]:
        """The graph's inputs by name, from an array, tensor or DataFrame for each of `inputs`."""
        feed = {}
        image_slots = iter(self._image_slots)
        for kind, argument in zip(self.inputs, arguments, strict=True):
            if kind == IMAGE:
                slot = next(image_slots)
                feed[slot.name] = slot.filled(np.asarray(argument))
                continue
            table = (
                argument
                if isinstance(argument, pd.DataFrame)
                else pd.DataFrame(np.asarray(argument))
            )
            for slot, positions in self.columns_of_slots(table.shape[1]):
                feed[slot.name] = slot.filled(table.iloc[:, positions].to_numpy())
        return feed

    def columns_of_slots(self, count: int) -> list[tuple[Slot, slice]]:
        """Which of so many columns each input takes: one after another, in order."""
        widths = [slot.width for slot in self.table_slots]
        if len(widths) == 1:
            return [(self.table_slots[0], slice(0, count))]
        ends = np.cumsum([width or 1 for width in widths]).tolist()
        if ends[-1] != count:
            raise InputError(f"its inputs take {ends[-1]} features, but the audit has {count}.")
        starts = [0, *ends[:-1]]
        return list(zip(self.table_slots, map(slice, starts, ends), strict=True))

    def run(self, feed: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Every output by name, with a row for each case."""
        cases = len(next(iter(feed.values())))
        batch = self.slots[0].batch or cases
        names = [slot.name for slot in self.session.get_outputs()]
        runs = []
        for start in range(0, cases, batch):
            # A last batch that is too short is filled up with its last case.
            rows = np.arange(start, start + batch).clip(max=cases - 1)
            part = feed if batch == cases else {name: feed[name][rows] for name in feed}
            runs.append([_by_case(output, batch) for output in self.session.run(names, part)])
        by_output = zip(*runs, strict=True)
        return {
            name: np.concatenate(parts)[:cases]
            for name, parts in zip(names, by_output, strict=True)
        }

    def _declared(self, steps: Graph, classes: list[Any] | None) -> Declared:
        kinds = set(self.kinds.values())
        layout, image = {}, {}
        if self._image_slots:
            slot = self._image_slots[0]
            layout = layout_of(slot.sides, channels_last=False)
            if slot.dtype == np.uint8 or steps.rescales_from_255(slot.name):
                image = {"scale": 255}
        return Declared(
            source="its ONNX graph",
            classes=classes,
            # A converted classifier may end in a sum or product of probabilities.
            output=kinds.pop() if len(kinds) == 1 and classes is None else None,
            inputs=self.inputs,
            layout=layout,
            image=image,
        )


def _slot(value: Any) -> Slot:
    from onnx.helper import tensor_dtype_to_np_dtype

    tensor = value.type.tensor_type
    if not tensor.shape.dim:
        raise InputError(f"its input '{value.name}' is no tensor with an axis of cases.")
    batch, *sides = (side.dim_value if side.dim_value > 0 else None for side in tensor.shape.dim)
    return Slot(value.name, tensor_dtype_to_np_dtype(tensor.elem_type), batch, tuple(sides))


def _by_case(output: np.ndarray, cases: int) -> np.ndarray:
    if cases == 1 and output.shape[:1] != (1,):  # the graph has squeezed its batch away
        return output[np.newaxis]
    return np.atleast_1d(output)


def _holds_scores(type_name: str) -> bool:
    """The other outputs are predicted labels."""
    return "float" in type_name or "double" in type_name
