"""A TorchScript module, as an ordinary one."""

from typing import Any

import torch
from torch import Tensor, nn

from xaudit.data.images.scan import IMAGE
from xaudit.models.adapters.declared import Declared
from xaudit.models.nn.batches import in_batches_of


class TorchScript(nn.Module):
    """It has gradients and weights, but its layers take no hooks."""

    def __init__(self, script: torch.jit.ScriptModule) -> None:
        super().__init__()
        if not hasattr(script, "training"):  # freezing removes it
            vars(script)["training"] = False
        self.wrapped = script
        self._needs_company = False

    def forward(self, *tensors: Tensor) -> Any:
        if len(tensors[0]) > 1:
            return self.wrapped(*tensors)
        if not self._needs_company:
            try:
                return self.wrapped(*tensors)
            except RuntimeError:  # it may squeeze away the axis of a single case
                self._needs_company = True
        return in_batches_of(2, self.wrapped, *tensors)


def declarations(script: Any) -> Declared:
    """The number of its arguments, and the channels of its first convolution."""
    _self, *arguments = script.forward.schema.arguments
    required = [argument for argument in arguments if not argument.has_default_value()]
    layout = {}
    for layer in script.modules():
        is_convolution = layer.original_name in ("Conv2d", "Conv3d")
        if is_convolution and hasattr(layer, "weight"):
            layout["channels"] = layer.weight.shape[1] * getattr(layer, "groups", 1)
            break
    return Declared(inputs=[IMAGE, "table"] if len(required) > 1 else None, layout=layout)
