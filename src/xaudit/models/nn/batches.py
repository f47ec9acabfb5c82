"""Networks that cannot take a batch of just any size, or any batch without gradients."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

_TOLERANCE = 1e-4  # of an output's largest value


def accept_any_batch(network: nn.Module, example: Sequence[Tensor]) -> Any:
    """Change our own copy of a network where that is needed, and give its output for `example`.

    Args:
        network: A frozen copy, whose `forward` may be replaced.
        example: Its arguments for one case.
    """
    pair = [torch.cat([tensor, tensor]) for tensor in example]
    try:
        alone = _call(network, example)
    except Exception:
        network.forward = partial(_leniently, network.forward)
        alone = _call(network, example)

    try:
        in_pair = _call(network, pair)
    except Exception:
        fix_batch_size(network, 1)
        return alone
    if _count(in_pair) == _count(alone) > 0:  # the two cases were taken for one
        fix_batch_size(network, 1)
    return alone


def _call(network: nn.Module, tensors: Sequence[Tensor]) -> Any:
    return network(*(tensor.clone() for tensor in tensors))  # it may change them in place


def _count(output: Any) -> int:
    return sum(part.numel() for part in tree_leaves(output) if isinstance(part, Tensor))


def assert_same(actual: object, expected: object) -> None:
    """Raise an AssertionError unless two outputs of a network differ by rounding at most."""
    for actual_part, expected_part in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        if isinstance(expected_part, Tensor):
            tolerance = _TOLERANCE * float(expected_part.abs().max())
            torch.testing.assert_close(actual_part, expected_part, rtol=0, atol=tolerance)


def fix_batch_size(network: Any, size: int) -> None:
    """From now on, `network` runs whatever it is given in batches of just this size."""
    network.forward = partial(in_batches_of, size, network.forward)
    network.fixed_batch_size = size


def fixed_batch_size(network: object) -> int | None:
    return getattr(network, "fixed_batch_size", None)


def in_batches_of(size: int, forward: Callable[..., Any], *tensors: Tensor) -> Any:
    """The last batch is filled up with repeats of the last case."""
    count = len(tensors[0])
    if count == size:
        return forward(*tensors)
    rows = torch.arange(count + -count % size, device=tensors[0].device).clamp(max=count - 1)
    outputs = [forward(*(tensor[batch] for tensor in tensors)) for batch in rows.split(size)]

    def joined(*parts: Any) -> Any:
        if not isinstance(parts[0], Tensor | np.ndarray):
            return None
        batches = [torch.as_tensor(part) for part in parts]
        if size == 1 and batches[0].shape[:1] != (1,):  # it has squeezed its one case
            return torch.stack(batches)
        return torch.cat([torch.atleast_1d(batch) for batch in batches])[:count]

    return tree_map(joined, *outputs)


def _leniently(forward: Callable[..., Any], *tensors: Tensor) -> Any:
    with _Lenient(is_single=len(tensors[0]) == 1):
        return forward(*tensors)


class _Lenient(TorchFunctionMode):
    """Two habits of code that has only ever run in training, or on several cases at once."""

    def __init__(self, *, is_single: bool) -> None:
        super().__init__()
        self.is_single = is_single

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # It asks for the gradient of an activation, as for a Grad-CAM of its own.
        if function in (Tensor.register_hook, Tensor.retain_grad) and not args[0].requires_grad:
            return None
        # It squeezes every axis of length 1, and so a single case loses its axis of cases.
        is_bare_squeeze = function in (Tensor.squeeze, torch.squeeze) and len(args) == 1
        if self.is_single and is_bare_squeeze and not kwargs and args[0].ndim > 0:
            return args[0].squeeze(tuple(range(1, args[0].ndim)))
        return function(*args, **(kwargs or {}))
