"""Gradients of probabilities that have been rounded to 1."""

from functools import partial

import torch
from torch import Tensor
from torch.autograd.graph import Node

_LEAST_SLOPE = 1e-7  # about the last that a sigmoid has before it is rounded to 1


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
    if last.name().startswith("Softmax"):
        # The other classes' small probabilities are exact, and their sum moves the opposite way.
        others = 1 - torch.eye(scores.shape[1]).to(scores)
        return 1 - scores @ others
    if last.name().startswith("Sigmoid"):
        last.register_hook(partial(_keep_slope, last._saved_result.detach()))  # type: ignore[attr-defined]
    return scores


def _last_computation(scores: Tensor) -> Node | None:
    """Autograd's last step that does more than move or complement the probabilities."""
    moves = ("Alias", "Cat", "Clone", "Reshape", "Rsub", "Squeeze", "ToCopy", "Unsqueeze", "View")
    step = scores.grad_fn
    while step is not None and step.name().removeprefix("Unsafe").startswith(moves):
        step = step.next_functions[-1][0]
    return step


def _keep_slope(
    probabilities: Tensor, of_input: object, of_output: tuple[Tensor, ...]
) -> tuple[Tensor]:
    slope = (probabilities * (1 - probabilities)).clamp(min=_LEAST_SLOPE)
    return (of_output[0] * slope,)
