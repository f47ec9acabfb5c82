"""A program that `torch.export` has made, or the .pt2 file that holds one."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xaudit.data.images.scan import IMAGE
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.input_shape import layout_of

if TYPE_CHECKING:
    from torch import Tensor, nn
    from torch.export import ExportedProgram


def read(path: Path) -> "nn.Module":
    return from_bytes(path.read_bytes())


def from_program(program: "ExportedProgram") -> "nn.Module":
    """The program itself is left as it is."""
    import torch

    file = BytesIO()
    torch.export.save(program, file)
    return from_bytes(file.getvalue())


def from_bytes(content: bytes) -> "nn.Module":
    """A module with the layers of the one that was exported, for batches of any size."""
    import torch
    from torch.export.passes import move_to_device_pass

    from xaudit.models.nn.batches import fix_batch_size

    with warnings.catch_warnings(action="ignore"):  # they concern torch's own workings
        program = move_to_device_pass(torch.export.load(BytesIO(content)), "cpu")
        inputs = _traced_inputs(program)
        module: Any = torch.export.unflatten(program)
        batch_size = inputs[0].shape[0]
        if isinstance(batch_size, int):
            freed = _for_any_batch(program, module, inputs)
            if freed is not None:
                module = freed
            else:
                fix_batch_size(module, batch_size)
    module.declared = declarations(program)
    module.pt2_content = content  # a graph cannot be pickled
    return module


def _traced_inputs(program: "ExportedProgram") -> list["Tensor"]:
    """Tensors without values. A side that may vary is a symbol, and not an int."""
    names = program.graph_signature.user_inputs
    return [node.meta["val"] for node in program.graph.nodes if node.name in names]


def _for_any_batch(program: "ExportedProgram", fixed: "nn.Module", inputs: list["Tensor"]) -> Any:
    """The module without the size of its example batch, or None if that changes its output."""
    import torch

    from xaudit.models.nn.batches import assert_same, in_batches_of

    if not all(isinstance(side, int) for tensor in inputs for side in tensor.shape):
        return None
    _free_first_axis(program)
    freed = torch.export.unflatten(program)
    freed.check_input_constraints = False

    size = len(inputs[0])
    generator = torch.Generator().manual_seed(0)
    cases = [torch.rand(size + 1, *tensor.shape[1:], generator=generator) for tensor in inputs]
    try:
        with torch.no_grad():
            assert_same(freed(*cases), in_batches_of(size, fixed, *cases))
            first = [tensor[:1] for tensor in cases]
            assert_same(freed(*first), in_batches_of(size, fixed, *first))
    except Exception:
        return None
    return freed


def _free_first_axis(program: "ExportedProgram") -> None:
    """`x.view(len(x), -1)` is exported with that length written out."""
    import torch

    reshapes = (torch.ops.aten.view.default, torch.ops.aten.reshape.default)
    for node in program.graph.nodes:
        if node.target in reshapes and node.meta["val"].ndim > 0:
            node.update_arg(1, [-1, *node.meta["val"].shape[1:]])


def declarations(program: "ExportedProgram") -> Declared:
    """What the shapes of its inputs show."""
    inputs = _traced_inputs(program)
    kinds = [IMAGE if tensor.ndim > 3 else "table" for tensor in inputs]
    layout: dict[str, Any] = {}
    if IMAGE in kinds:
        shape = inputs[kinds.index(IMAGE)].shape[1:]
        sides = [side if isinstance(side, int) else None for side in shape]
        layout = layout_of(sides, channels_last=False)
    return Declared(source="the exported program", inputs=kinds, layout=layout)
