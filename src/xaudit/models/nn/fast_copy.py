"""A copy of a network that gives the same outputs faster."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights
from torch.utils._pytree import tree_leaves

from xaudit.models.nn.tracing import CONVOLUTIONS, called_once, trace

_TOLERANCE = 1e-4  # of an output's largest value


@torch.no_grad()
def fast_copy(network: nn.Module, example: Sequence[Tensor]) -> nn.Module:
    """A frozen copy in eval mode, on the example's device.

    Its batch norms are folded and its channels laid last, if that changes nothing on `example`.
    """
    plain = copy.deepcopy(network).eval().requires_grad_(False)
    plain = plain.to(example[0].device, torch.float32)
    expected = plain(*(tensor.clone() for tensor in example))
    fast = copy.deepcopy(plain)
    try:
        _fold_batch_norms(fast, example)
        if any(tensor.ndim == 4 for tensor in example):
            fast.to(memory_format=torch.channels_last)
        _assert_same(fast(*example), expected)
    except (RuntimeError, AssertionError):  # such as a `view` that needs the usual layout
        return plain
    return fast


def _assert_same(actual: object, expected: object) -> None:
    for actual_part, expected_part in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        if isinstance(expected_part, Tensor):
            tolerance = _TOLERANCE * float(expected_part.abs().max())
            torch.testing.assert_close(actual_part, expected_part, rtol=0, atol=tolerance)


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
        if convolution is None:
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
