"""What a network's layers are called, in a spec and in the report."""

import re
from collections.abc import Collection

import torch
from torch import nn

from xaudit.errors import suggest

_OPERATOR = re.compile(r"\w+#[1-9]\d*")


def named_layers(network: nn.Module) -> dict[str, nn.Module]:
    """The modules whose outputs can be read, by name. TorchScript takes no hooks, so it has none."""
    return {
        name: module
        for name, module in network.named_modules()
        if not isinstance(module, torch.jit.ScriptModule)
    }


def is_compiled(network: nn.Module) -> bool:
    """Whether some of it is a graph of operators, as in TorchScript or an exported program."""
    for module in network.modules():
        if isinstance(module, torch.jit.ScriptModule):
            return True
        if isinstance(module, torch.fx.GraphModule):
            called = [node for node in module.graph.nodes if node.op == "call_module"]
            if not any(node.users for node in called):  # the others only check the inputs
                return True
    return False


def operator_name(operator: str, call: int) -> str:
    """Where there are no layers, "relu#17" stands for the 17th call of that operator."""
    return f"{operator}#{call}"


def is_operator(name: str) -> bool:
    return _OPERATOR.fullmatch(name) is not None


def unreadable_layer(network: object, name: str) -> str | None:
    """Why the network has no output of this name, as far as that is known without running it."""
    if is_operator(name):
        return None
    if not isinstance(network, nn.Module):
        names = getattr(network, "layer_names", [])  # an ONNX graph's
        return None if name in names else _no_such_layer(name, names)
    layers = named_layers(network)
    # The graph of an exported program keeps bare modules, only to hold its weights.
    if name in layers and type(layers[name]) is not nn.Module:
        return None
    if is_compiled(network):
        return (
            f"it is compiled, so no layer '{name}' can be read. Name none, or the call of an "
            "operator, such as 'convolution#3'."
        )
    return _no_such_layer(name, layers)


def _no_such_layer(name: str, known: Collection[str]) -> str:
    return f"it has no layer '{name}'. {suggest(name, known)}".rstrip()
