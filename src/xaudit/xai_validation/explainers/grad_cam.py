"""Grad-CAM (Selvaraju et al. 2017). The layers below the chosen one need no backward pass."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from math import isqrt

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaudit.errors import ModelError, suggest
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import CONVOLUTIONS, trace
from xaudit.xai_validation.attribution import Attribution, Batch

_MOST_PREFIX_TOKENS = 8


def grad_cam(batch: Batch, layers: Sequence[str] = ()) -> Attribution:
    """With several layers, such as one in each backbone, the map of their joint evidence."""
    network, size, maps = batch.network(), batch.model.size, []
    with network.with_gradients(batch.cases):
        if not (layers or network.layers):
            network.layers = [find_layer(network, network.tensors(batch.cases[:1]))]
        layers = layers or network.layers
        for rows in network.chunks(batch.cases):
            targets = torch.tensor(batch.native_targets[rows])
            pairs = _gradients(network, layers, network.tensors(batch.cases[rows]), targets)
            cams = [
                (gradient.mean(list(range(2, gradient.ndim)), keepdim=True) * grid)
                .sum(1, keepdim=True)
                .relu()
                for grid, gradient in pairs
            ]
            cells = cams[0][0].numel()
            stretched = [stretch(cam, size) * (cam[0].numel() / cells) for cam in cams]
            maps.append(torch.cat(stretched, dim=1).sum(dim=1).cpu())
    return Attribution(torch.cat(maps).numpy(), layers=layers)


def stretch(maps: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(
        maps, tuple(size), mode="bilinear" if len(size) == 2 else "trilinear"
    )


def _gradients(
    network: Network, layers: Sequence[str], tensors: Sequence[Tensor], targets: Tensor
) -> list[tuple[Tensor, Tensor]]:
    """Each layer's activations and their gradients, as cases × channels × grid."""
    modules, kept = dict(network.fast.named_modules()), {}

    def keep(name: str, module: nn.Module, inputs: object, output: Tensor) -> Tensor:
        kept[name] = output if output.requires_grad else output.detach().requires_grad_()
        return kept[name].clone()  # so that an in-place ReLU cannot overwrite what is kept

    with ExitStack() as hooks:
        for name in layers:
            if name not in modules:
                raise ModelError(
                    f"the network has no layer '{name}'. {suggest(name, modules)}".rstrip(".")
                )
            hooks.enter_context(modules[name].register_forward_hook(partial(keep, name)))
        score = network.scores(*tensors)[torch.arange(len(targets)), targets].sum()
    if not score.requires_grad or len(kept) < len(layers):
        raise Undefined(f"no gradient reaches the output from the layer '{layers[0]}'")
    gradients = torch.autograd.grad(score, list(kept.values()), materialize_grads=True)
    axes = len(network.view.size or ())
    return [
        (_grid(modules[name], activations.detach(), axes), _grid(modules[name], gradient, axes))
        for (name, activations), gradient in zip(kept.items(), gradients, strict=True)
    ]


def _channels_last(module: nn.Module) -> bool:
    """Known from the kind of layer, never from the sizes of axes."""
    return isinstance(module, nn.LayerNorm | nn.Linear) and "2d" not in type(module).__name__


def _grid(module: nn.Module, output: Tensor, axes: int) -> Tensor:
    if output.ndim == axes + 2:
        return output.movedim(-1, 1) if _channels_last(module) else output
    side = isqrt(output.shape[1]) if output.ndim == 3 and axes == 2 else 0
    if side < 2 or output.shape[1] - side**2 > _MOST_PREFIX_TOKENS:
        raise Undefined("the layer's output is neither a grid nor a square of tokens; set `layer`")
    return output[:, -(side**2) :].unflatten(1, (side, side)).movedim(-1, 1)  # class tokens lead


def find_layer(network: Network, example: Sequence[Tensor]) -> str:
    """The last grid of features that the output depends on, before any pooling."""
    grid, candidates = None, {}
    with torch.no_grad():
        calls = trace(network.fast, example)
    for call in calls:
        if not isinstance(call.output, Tensor):
            continue
        if isinstance(call.module, CONVOLUTIONS) and call.output[0, 0].numel() > 1:
            grid = call.output.shape[2:]
        if call.output.shape[2:] == grid or (
            isinstance(call.module, nn.LayerNorm) and call.output.ndim > 2
        ):
            candidates[call.name] = call.end
    for name in sorted(candidates, key=candidates.__getitem__, reverse=True):
        for target in torch.tensor([[0], [1]]):
            try:
                if _gradients(network, [name], example, target)[0][1].any():
                    return name
            except Undefined:
                break
    raise Undefined(
        "no convolution or transformer layer has a gradient; set `layer`, or use `occlusion`"
    )
