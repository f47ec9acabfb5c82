"""A copy of a network that gives the same outputs faster."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from xaudit.models.nn.batches import accept_any_batch, assert_same
from xaudit.models.nn.copying import independent_copy
from xaudit.models.nn.tracing import CONVOLUTIONS, called_once, trace


@torch.no_grad()
def fast_copy(network: nn.Module, example: Sequence[Tensor]) -> nn.Module:
    """A frozen copy in eval mode, on the example's device.

    Its batch norms are folded and its channels laid last, if that changes nothing on `example`.
    """
    plain = _frozen_copy(network, example[0].device)
    expected = accept_any_batch(plain, example)
    if "forward" in vars(plain):  # which not every kind of module keeps in its copies
        return plain
    fast = independent_copy(plain)
    try:
        _fold_batch_norms(fast, example)
        if any(tensor.ndim == 4 for tensor in example):
            fast.to(memory_format=torch.channels_last)
        assert_same(fast(*example), expected)
    except (RuntimeError, AssertionError):  # such as a `view` that needs the usual layout
        return plain
    return fast


@torch.no_grad()
def plain_copy(network: nn.Module, example: Sequence[Tensor]) -> nn.Module:
    """As `fast_copy`, but with every layer as it was built."""
    plain = _frozen_copy(network, example[0].device)
    accept_any_batch(plain, example)
    return plain


def _frozen_copy(network: nn.Module, device: torch.device) -> nn.Module:
    copy = independent_copy(network)
    with suppress(NotImplementedError):  # an exported program's mode is fixed
        copy.eval()
    _remove_hooks_of_cams(copy)
    return copy.requires_grad_(False).to(device, torch.float32)


def _remove_hooks_of_cams(network: nn.Module) -> None:
    """Those of a ready pytorch-grad-cam would keep the activations of every pass, without end."""
    for module in network.modules():
        for key, hook in list(module._forward_hooks.items()):
            owner = getattr(hook, "__self__", None)
            if type(owner).__module__.startswith("pytorch_grad_cam."):
                del module._forward_hooks[key]


def _fold_batch_norms(network: nn.Module, example: Sequence[Tensor]) -> None:
    """In eval mode a batch norm is affine, so the convolution before it can take it over."""
    calls = called_once(trace(network, example))
    convolution_behind = {
        id(call.output): call.module for call in calls if type(call.module) in CONVOLUTIONS
    }
    for call in calls:
        norm: Any = call.module
        has_activation = type(norm).__name__ == "BatchNormAct2d"  # timm's
        is_batch_norm = has_activation or type(norm) in (nn.BatchNorm2d, nn.BatchNorm3d)
        if not (is_batch_norm and norm.track_running_stats):
            continue
        convolution: Any = convolution_behind.pop(id(call.inputs[0]), None)
        if convolution is None or _has_hooks(convolution) or _has_hooks(norm):
            continue
        convolution.weight, convolution.bias = fuse_conv_bn_weights(
            conv_w=convolution.weight,
            conv_b=convolution.bias,
            bn_rm=norm.running_mean,
            bn_rv=norm.running_var,
            bn_eps=norm.eps,
            bn_w=norm.weight,
            bn_b=norm.bias,
        )
        remainder = nn.Sequential(norm.act) if has_activation else nn.Identity()
        network.set_submodule(call.name, remainder)


def _has_hooks(module: nn.Module) -> bool:
    """They may compute its weight, as in pruning, or keep its output."""
    return bool(module._forward_pre_hooks or module._forward_hooks)
