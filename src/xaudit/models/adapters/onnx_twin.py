"""An ONNX network as a torch module, so that gradients can pass. It gives no predictions."""

import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit import extras
from xaudit.data.images.scan import IMAGE
from xaudit.models.adapters.onnx_file import Onnx, Slot
from xaudit.models.nn.batches import fix_batch_size
from xaudit.models.nn.network import Network

_CASES_COMPARED = 4
_TOLERANCE = 1e-3  # of the largest output
_TOLERANCE_IN_HALF_PRECISION = 2e-2


class NoTwin(Exception):
    """Torch cannot run the graph as ONNX Runtime does. The message says why."""


def twin_of(network: Network, cases: pd.DataFrame) -> Network:
    """The same network on torch, once it has given ONNX Runtime's outputs for a few cases.

    Args:
        network: One whose module is an `Onnx`.
        cases: Rows on which to compare the two.
    """
    extras.require("a gradient through an ONNX network", "onnx2pytorch")
    cases = cases[:_CASES_COMPARED]
    expected = network.outputs(cases)
    try:
        module = TorchGraph(network.module)
        twin = replace(network, module=module, fast=module)
        with torch.no_grad():
            outputs = twin.raw(*twin.tensors(cases)).cpu().double()
    except Exception as error:
        first_line = str(error).partition("\n")[0]
        raise NoTwin(f"torch cannot run its ONNX graph ({first_line})") from error

    is_half = any(weight.dtype == torch.float16 for weight in module.parameters())
    tolerance = _TOLERANCE_IN_HALF_PRECISION if is_half else _TOLERANCE
    difference = float((outputs - expected).abs().max())
    if not difference <= tolerance * float(expected.abs().max()):
        raise NoTwin(f"on torch, its ONNX graph gives outputs that differ by {difference:.2g}")
    return twin


class TorchGraph(nn.Module):
    """Each node is a layer, named after its output. It runs on the CPU, as the original does."""

    converted: Any

    def __init__(self, original: Onnx) -> None:
        super().__init__()
        converted = _converted(original.content)
        for output, attribute in converted.mapping.items():
            node = getattr(converted, attribute)
            if isinstance(node, nn.Module):
                self._modules[output] = node  # `add_module` allows no dots
        # A plain attribute, so that the converted graph is no layer itself.
        vars(self)["converted"] = converted.eval().requires_grad_(False)
        self.original = original
        if batch := original.slots[0].batch:
            fix_batch_size(self, batch)

    def forward(self, *tensors: Tensor) -> dict[str, Tensor]:
        returned = self.converted(**self._feed(tensors))
        outputs = returned if isinstance(returned, list) else [returned]
        by_name = dict(zip(self.converted.output_names, outputs, strict=True))
        return {name: by_name[name].to(tensors[0]) for name in self.original.kinds}

    def _feed(self, tensors: tuple[Tensor, ...]) -> dict[str, Tensor]:
        """As `Onnx.feed`, whose arrays would lose the gradients."""
        original = self.original
        image_slots = (slot for slot in original.slots if slot not in original.table_slots)
        feed = {}
        for kind, tensor in zip(original.inputs, tensors, strict=True):
            if kind == IMAGE:
                slot = next(image_slots)
                has_channels = len(slot.sides) > 2
                feed[slot.name] = _typed(tensor if has_channels else tensor[:, 0], slot)
                continue
            for slot, positions in original.columns_of_slots(tensor.shape[1]):
                sides = [side or -1 for side in slot.sides]
                feed[slot.name] = _typed(tensor[:, positions].reshape(len(tensor), *sides), slot)
        return feed


def _typed(tensor: Tensor, slot: Slot) -> Tensor:
    if slot.dtype.kind in "iu":
        limits = np.iinfo(slot.dtype)
        tensor = tensor.round().clamp(limits.min, limits.max)
    return tensor.to("cpu", getattr(torch, slot.dtype.name))


def _converted(content: bytes) -> Any:
    from onnx2pytorch import ConvertModel

    model = _simplified(content)
    _follow_concatenations(model.graph)
    with warnings.catch_warnings(action="ignore"):
        # For an operator that it lacks, it would call whatever torch has of that name.
        warnings.filterwarnings("error", "No explicit conversion")
        return ConvertModel(model)


def _simplified(content: bytes) -> Any:
    """With its functions written out, and each weight computed once and for all."""
    import onnx
    import onnxruntime

    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # only errors
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


def _follow_concatenations(graph: Any) -> None:
    """Each gets an Identity, since it becomes a function, whose output could not be read."""
    from onnx.helper import make_node

    for position in reversed(range(len(graph.node))):
        node = graph.node[position]
        if node.op_type == "Concat":
            (output,) = node.output
            node.output[0] = f"{output} joined"
            graph.node.insert(position + 1, make_node("Identity", node.output, [output]))
