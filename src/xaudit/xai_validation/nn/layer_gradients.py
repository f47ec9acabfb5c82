"""A layer's activations, and the gradients of a class's score with respect to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.layers import is_operator
from xaudit.models.nn.network import Network
from xaudit.xai_validation.nn.layer_choice import Reading
from xaudit.xai_validation.nn.saturation import unsaturated
from xaudit.xai_validation.nn.taps import gradients_at, run_tapped


@dataclass(frozen=True, eq=False)
class LayerGradients:
    """Both are cases × channels × grid."""

    activations: Tensor
    gradients: Tensor


def layer_gradients(
    network: Network, readings: Sequence[Reading], tensors: Sequence[Tensor], targets: Tensor
) -> list[LayerGradients]:
    """Those of each reading, for each case's target. The layers below need no backward pass."""
    # A first axis may hold tokens or slices, and then cannot be split into cases.
    cases_come_first = all(reading.grid.shape[0] == 1 for reading in readings)
    if cases_come_first and not is_operator(readings[0].site.name):
        together = _in_one_pass(network, readings, tensors, targets)
        if together is not None:
            return together

    by_case = []
    for case in range(len(targets)):
        one = slice(case, case + 1)
        alone = _in_one_pass(network, readings, [tensor[one] for tensor in tensors], targets[one])
        if alone is None:
            raise Undefined("the network runs other layers for some cases; use `occlusion`")
        by_case.append(alone)
    return [
        LayerGradients(
            activations=torch.cat([case.activations for case in cases]),
            gradients=torch.cat([case.gradients for case in cases]),
        )
        for cases in zip(*by_case, strict=True)
    ]


def _in_one_pass(
    network: Network, readings: Sequence[Reading], tensors: Sequence[Tensor], targets: Tensor
) -> list[LayerGradients] | None:
    """None unless each output is those of the single cases, stacked."""
    names = {reading.site.name for reading in readings}
    operators = is_operator(readings[0].site.name)
    scores, taps = run_tapped(network, tensors, names.__contains__, operators=operators)
    cases = len(targets)
    for reading in readings:
        if reading.site not in taps:
            return None
        shape = reading.grid.shape
        if taps[reading.site].activations.shape != (cases * shape[0], *shape[1:]):
            return None

    # Cases do not affect each other, so the gradient of the sum holds that of each.
    score = unsaturated(scores, logits=network.logits)[torch.arange(cases), targets].sum()
    read = [taps[reading.site] for reading in readings]
    return [
        LayerGradients(reading.grid.arrange(tap.activations), reading.grid.arrange(gradient))
        for reading, tap, gradient in zip(readings, read, gradients_at(score, read), strict=True)
    ]
