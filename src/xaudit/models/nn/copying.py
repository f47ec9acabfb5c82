"""A copy of any torch module, also of one that `copy.deepcopy` refuses or leaves tied to it."""

import copy
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def independent_copy(network: nn.Module) -> nn.Module:
    """A module with the same weights, whose calls neither read nor change the original."""
    copies: dict[int, Any] = {}  # by the id of each original
    # With gradients on, TorchScript would copy its parameters as results of the originals.
    with torch.no_grad(), _DetachingCopies():
        duplicate = copy.deepcopy(network, copies)
    for module in duplicate.modules():
        tables: list[dict[Any, Any]] = [
            module._forward_pre_hooks,
            module._forward_hooks,
            vars(module),
        ]
        for functions in tables:
            for key, function in list(functions.items()):
                if isinstance(function, FunctionType) and function.__closure__:
                    functions[key] = _pointed_at(copies, function)
    return duplicate


class _DetachingCopies(TorchFunctionMode):
    """Torch will not copy a computed tensor, such as a pruned weight or a kept activation."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__:
            tensor = args[0]
            if type(tensor).__name__ == "FakeTensor":  # only a shape, in an exported graph
                return tensor
            if not tensor.is_leaf:
                return tensor.detach().clone()
        return function(*args, **(kwargs or {}))


def _pointed_at(copies: dict[int, Any], function: FunctionType) -> FunctionType:
    """A hook that closes over the original module would go on writing its activations there."""
    cells = []
    for cell in function.__closure__ or ():
        is_empty = cell == CellType()
        if not is_empty and id(cell.cell_contents) in copies:
            cell = CellType(copies[id(cell.cell_contents)])
        cells.append(cell)
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, tuple(cells)
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin
