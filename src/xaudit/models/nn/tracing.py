"""What a network does on one input, and a faster copy of it."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights
from torch.utils._pytree import tree_leaves

CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    module: nn.Module
    inputs: tuple[Any, ...]
    output: Any
    start: int
    end: int


def trace(network: nn.Module, example: Sequence[Tensor]) -> list[Call]:
    """Every call of a module, in the order in which they finish."""
    calls: list[Call] = []
    starts: list[int] = []
    clock = count()

    def finish(name: str, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        calls.append(Call(name, module, inputs, output, starts.pop(), next(clock)))

    with ExitStack() as hooks:
        for name, module in network.named_modules():
            if not isinstance(module, torch.jit.ScriptModule):
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda *_: starts.append(next(clock)))
                )
                hooks.enter_context(module.register_forward_hook(partial(finish, name)))
        network(*example)
    return calls


def called_once(calls: Sequence[Call]) -> list[Call]:
    counts = Counter(call.name for call in calls)
    return [call for call in calls if counts[call.name] == 1]


def outermost(calls: Sequence[Call]) -> list[Call]:
    """Those that lie inside none of the others."""
    found: list[Call] = []
    for call in reversed(calls):
        if not found or call.end < found[-1].start:
            found.append(call)
    return found


@torch.no_grad()
def prepared(network: nn.Module, example: Sequence[Tensor]) -> nn.Module:
    """A frozen copy in eval mode: channels last and batch norms folded, if that changes nothing."""
    plain = copy.deepcopy(network).eval().requires_grad_(False).to(example[0].device, torch.float32)
    expected = plain(*(each.clone() for each in example))
    fast = copy.deepcopy(plain)
    try:
        _fold_batch_norms(fast, example)
        if any(each.ndim == 4 for each in example):
            fast.to(memory_format=torch.channels_last)
        for got, wanted in zip(tree_leaves(fast(*example)), tree_leaves(expected), strict=True):
            if isinstance(wanted, Tensor):
                scale = float(wanted.abs().max())
                torch.testing.assert_close(got, wanted, rtol=0, atol=1e-4 * scale)
    except (RuntimeError, AssertionError):  # such as a `view` that needs the usual layout
        return plain
    return fast


def _fold_batch_norms(network: nn.Module, example: Sequence[Tensor]) -> None:
    calls = called_once(trace(network, example))
    makers = {id(call.output): call.module for call in calls if type(call.module) in CONVOLUTIONS}
    for call in calls:
        norm: Any = call.module
        with_activation = type(norm).__name__ == "BatchNormAct2d"  # timm's
        foldable = with_activation or type(norm) in (nn.BatchNorm2d, nn.BatchNorm3d)
        if foldable and norm.track_running_stats and id(call.inputs[0]) in makers:
            conv: Any = makers.pop(id(call.inputs[0]))
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight,
                conv.bias,
                norm.running_mean,
                norm.running_var,
                norm.eps,
                norm.weight,
                norm.bias,
            )
            network.set_submodule(
                call.name, nn.Sequential(norm.act) if with_activation else nn.Identity()
            )


@contextmanager
def lent(network: Any) -> Iterator[None]:
    """The user's own module in eval mode, and afterwards as it was."""
    modules = list(network.modules()) if isinstance(network, nn.Module) else []
    weights = list(network.parameters()) if modules else []
    modes = [module.training for module in modules]
    gradients = [(weight.grad, weight.requires_grad) for weight in weights]
    try:
        for module in modules:
            module.training = False
        for weight in weights:
            weight.grad = None
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.training = mode
        for weight, state in zip(weights, gradients, strict=True):
            weight.grad, weight.requires_grad = state
