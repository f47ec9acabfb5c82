"""What an ONNX graph shows without being run: its files, its classes, and how it begins and ends."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from xaudit.errors import InputError

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto, TensorProto

_ONLY_REARRANGE = {
    "Cast",
    "Flatten",
    "Identity",
    "Reshape",
    "Squeeze",
    "Transpose",
    "Unsqueeze",
    "ZipMap",
}
_LISTS_OF_CLASSES = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")
_HALF_OF_WHITE = 127  # pixels in 0..255 are divided by 255, or by 127.5 on their way to -1..1


def weight_files(model: "ModelProto", path: Path) -> set[Path]:
    """The files beside `path` in which the model keeps tensors. Each must be there."""
    files = set()
    for tensor in _tensors(model):
        if tensor.data_location != tensor.EXTERNAL:
            continue
        location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
        if Path(location).is_absolute() or ".." in Path(location).parts:
            raise InputError(f"{path.name} names weights outside its own folder. Export it again.")
        if not (path.parent / location).is_file():
            raise InputError(
                f"{path.name} keeps its weights in {location}, which is not beside it."
            )
        files.add(path.parent / location)
    return files


def without_zip_maps(model: "ModelProto") -> bytes:
    """The model with a matrix of scores in place of a dictionary for each case.

    That is far quicker, and ONNX Runtime refuses the ZipMap of doubles that skl2onnx writes.
    """
    from onnx.helper import make_node

    for node in model.graph.node:
        if node.op_type != "ZipMap":
            continue
        node.CopyFrom(make_node("Identity", list(node.input), list(node.output)))
        for output in model.graph.output:
            if output.name in node.output:
                output.ClearField("type")  # which ONNX Runtime then infers
    return model.SerializeToString()


def _tensors(message: Any) -> Iterator["TensorProto"]:
    """Every tensor, also those of attributes, functions and the branches of an If."""
    from google.protobuf.message import Message
    from onnx import TensorProto

    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)


class Graph:
    """The nodes of a graph, by the values that they make and take."""

    def __init__(self, graph: "GraphProto") -> None:
        self._graph = graph
        self._makers = {name: node for node in graph.node for name in node.output}
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant" and "value" in _attributes(node):
                self._constants[node.output[0]] = _attributes(node)["value"]

    def classes(self) -> list[Any] | None:
        """Those that a converted classifier names, in the order of its scores."""
        zip_maps = [node for node in self._graph.node if node.op_type == "ZipMap"]
        makers = [self._maker(output.name) for output in self._graph.output]
        for node in filter(None, [*zip_maps, *makers]):
            attributes = _attributes(node)
            names = next(filter(None, map(attributes.get, _LISTS_OF_CLASSES)), None)
            if node.op_type == "ArrayFeatureExtractor":  # picks the label from a list of them
                names = self._constant(node.input[0])
            if names:
                return [name.decode() if isinstance(name, bytes) else name for name in names]
        return None

    def last_step(self, output: str) -> str | None:
        """The operator that computes an output."""
        node = self._maker(output)
        return node.op_type if node else None

    def kind_of(self, output: str) -> Literal["logits", "probabilities"] | None:
        """What an output of a network is, where its last step shows that."""
        node = self._maker(output)
        if node is None:
            return None
        if node.op_type in ("Softmax", "Sigmoid"):
            return "probabilities"
        steps: set[str | None] = {node.op_type}
        if node.op_type == "Add":  # the bias of a dense layer
            steps = set(map(self.last_step, node.input)) - {None, "Constant"}
        if steps in ({"Gemm"}, {"MatMul"}, {"LogSoftmax"}):
            return "logits"
        return None

    def has_trees(self) -> bool:
        return any(node.op_type.startswith("TreeEnsemble") for node in self._graph.node)

    def rescales_from_255(self, name: str) -> bool:
        """Whether the first thing done to an input is to divide it by 255 or the like."""
        takers = [node for node in self._graph.node if name in node.input]
        takers = [node for node in takers if node.op_type != "Shape"]
        if len(takers) != 1:
            return False
        node = takers[0]
        if node.op_type in _ONLY_REARRANGE:
            return self.rescales_from_255(node.output[0])
        if node.op_type not in ("Div", "Mul"):
            return False
        factors = self._constant(node.input[1] if node.input[0] == name else node.input[0])
        if not factors or min(factors) <= 0:
            return False
        divisors = factors if node.op_type == "Div" else [1 / factor for factor in factors]
        return all(_HALF_OF_WHITE <= round(divisor) <= 256 for divisor in divisors)

    def _maker(self, name: str) -> "NodeProto | None":
        """The node that computes a value, before any that only rearrange it."""
        node = self._makers.get(name)
        while node is not None and node.op_type in _ONLY_REARRANGE:
            node = self._makers.get(node.input[0])
        return node

    def _constant(self, name: str) -> list[Any] | None:
        from onnx.numpy_helper import to_array

        if name in self._constants:
            return to_array(self._constants[name]).ravel().tolist()
        node = self._makers.get(name)
        if node is not None and node.op_type in _ONLY_REARRANGE:
            return self._constant(node.input[0])
        return None


def _attributes(node: "NodeProto") -> dict[str, Any]:
    from onnx.helper import get_attribute_value

    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
