"""Gradients of probabilities that have been rounded to 1."""

import re
from functools import partial
from typing import Any

import torch
from torch import Tensor

_LEAST_SLOPE = 1e-7  # about the last that a sigmoid has before it is rounded to 1
_PASSES_ON = re.compile(
    "Alias|Cat|Clone|Index|Reshape|Rsub|Select|Slice|Squeeze|ToCopy|Unsqueeze|(Unsafe)?View"
)


def unsaturated(scores: Tensor, *, logits: bool) -> Tensor:
    """Cases × classes, with the gradients that the scores would have without rounding.

    Where a probability is rounded to 1, autograd gives it no gradient or a wrong one, and the map
    of a confident case would be blank.

    Args:
        scores: Cases × classes.
        logits: Whether they are logits, which need nothing.
    """
    last = None if logits else _last_computation(scores)
    if last is None:
        return scores
    if last.name().startswith("Softmax") and last._saved_result.numel() == scores.numel():
        # The other classes' small probabilities are exact, and their sum moves the opposite way.
        others = 1 - torch.eye(scores.shape[1]).to(scores)
        return 1 - scores @ others
    if last.name().startswith("Sigmoid"):
        last.register_hook(partial(_keep_slope, last._saved_result.detach()))
    return scores


def _last_computation(scores: Tensor) -> Any:
    """Autograd's last step that does more than move, pick or complement the probabilities."""
    step = scores.grad_fn
    while step is not None and _PASSES_ON.match(step.name()):
        step = step.next_functions[-1][0]
    return step


def _keep_slope(
    probabilities: Tensor, of_input: object, of_output: tuple[Tensor, ...]
) -> tuple[Tensor]:
    slope = (probabilities * (1 - probabilities)).clamp(min=_LEAST_SLOPE)
    return (of_output[0] * slope,)
