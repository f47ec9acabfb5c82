"""A layer's activations, and the gradients of a class's score with respect to them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from math import isqrt

import torch
from torch import Tensor, nn

from xaudit.errors import ModelError, suggest
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import CONVOLUTIONS, trace

_MOST_PREFIX_TOKENS = 8  # class and register tokens, which stand for no patch


@dataclass(frozen=True, eq=False)
class LayerGradients:
    """Both are cases × channels × grid."""

    activations: Tensor
    gradients: Tensor


def layer_gradients(
    network: Network, layers: Sequence[str], tensors: Sequence[Tensor], targets: Tensor
) -> list[LayerGradients]:
    """Those of each named layer, for each case's target. The layers below need no backward pass."""
    modules = dict(network.fast.named_modules())
    outputs: dict[str, Tensor] = {}

    def keep(name: str, module: nn.Module, inputs: object, output: Tensor) -> Tensor:
        if not output.requires_grad:  # the weights are frozen, so the graph starts here
            output = output.detach().requires_grad_()
        outputs[name] = output
        return output.clone()  # so that an in-place ReLU cannot overwrite what is kept

    with ExitStack() as hooks:
        for name in layers:
            if name not in modules:
                problem = f"the network has no layer '{name}'. {suggest(name, modules)}"
                raise ModelError(problem.rstrip("."))
            hooks.enter_context(modules[name].register_forward_hook(partial(keep, name)))
        # Cases do not affect each other, so the gradient of the sum holds that of each.
        score = network.scores(*tensors)[torch.arange(len(targets)), targets].sum()
    if not score.requires_grad or len(outputs) < len(layers):
        raise Undefined(f"no gradient reaches the output from the layer '{layers[0]}'")

    gradients = torch.autograd.grad(score, list(outputs.values()), materialize_grads=True)
    axes = len(network.view.size or ())
    return [
        LayerGradients(
            activations=_as_grid(modules[name], output.detach(), axes),
            gradients=_as_grid(modules[name], gradient, axes),
        )
        for (name, output), gradient in zip(outputs.items(), gradients, strict=True)
    ]


def find_layer(network: Network, example: Sequence[Tensor]) -> str:
    """The last grid of features that the output depends on, before any pooling."""
    for name in _grid_layers(network, example):
        if _has_gradient(network, name, example):
            return name
    raise Undefined(
        "no convolution or transformer layer has a gradient; set `layer`, or use `occlusion`"
    )


def _grid_layers(network: Network, example: Sequence[Tensor]) -> list[str]:
    """The layers whose output is laid out like the image, from the last to the first."""
    with torch.no_grad():
        calls = trace(network.fast, network.as_taken(example))
    grid = None  # that of the latest convolution
    ends = {}
    for call in calls:
        if not isinstance(call.output, Tensor):
            continue
        if isinstance(call.module, CONVOLUTIONS) and call.output[0, 0].numel() > 1:
            grid = call.output.shape[2:]
        holds_tokens = isinstance(call.module, nn.LayerNorm) and call.output.ndim > 2
        if holds_tokens or call.output.shape[2:] == grid:
            ends[call.name] = call.end
    return sorted(ends, key=lambda name: ends[name], reverse=True)


def _has_gradient(network: Network, layer: str, example: Sequence[Tensor]) -> bool:
    """For either of the first two classes, since one may draw nothing from a layer."""
    for target in (0, 1):
        try:
            (result,) = layer_gradients(network, [layer], example, torch.tensor([target]))
        except Undefined:
            return False
        if result.gradients.any():
            return True
    return False


def _as_grid(module: nn.Module, output: Tensor, axes: int) -> Tensor:
    """Cases × channels × grid, for images that have so many `axes`."""
    if output.ndim == axes + 2:
        if _has_channels_last(module):
            return output.movedim(-1, 1)
        return output
    if output.ndim == 3 and axes == 2:  # cases × tokens × channels
        tokens = output.shape[1]
        side = isqrt(tokens)
        prefix = tokens - side**2
        if side >= 2 and prefix <= _MOST_PREFIX_TOKENS:
            return output[:, prefix:].unflatten(1, (side, side)).movedim(-1, 1)
    raise Undefined("the layer's output is neither a grid nor a square of tokens; set `layer`")


def _has_channels_last(module: nn.Module) -> bool:
    """Known from the kind of layer, never from the sizes of axes. timm's LayerNorm2d has not."""
    return isinstance(module, nn.LayerNorm | nn.Linear) and "2d" not in type(module).__name__
