"""A class's score as a function of one input of one case, as Captum's path methods take it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from xaudit.data.images.scan import IMAGE
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.network import Network
from xaudit.xai_validation.attribution import Batch


@dataclass(frozen=True, eq=False)
class VariedCase:
    """A case of which one input is varied, while any other is held.

    Attributes:
        network: The network.
        arguments: All that the network takes, for this one case.
        varied: The position of the explained input among them.
        target: The explained class, as the network numbers it.
        backgrounds: The explained input of each background case.
    """

    network: Network
    arguments: tuple[Tensor, ...]
    varied: int
    target: int
    backgrounds: Tensor

    @property
    def input(self) -> Tensor:
        """The explained input, as the case has it."""
        return self.arguments[self.varied]

    def score(self, variants: Tensor) -> Tensor:
        """The target's score for each variant of the input."""
        arguments = [held.expand(len(variants), *held.shape[1:]) for held in self.arguments]
        arguments[self.varied] = variants.clone()  # a network may change its input in place
        scores = self.network.scores(*arguments)[:, self.target]
        if variants.requires_grad and torch.is_grad_enabled() and not scores.requires_grad:
            raise Undefined("the network blocks gradients to its input")
        return scores


def varied_cases(batch: Batch) -> Iterator[VariedCase]:
    """Each case, with its image varied or, for a model without images, its table."""
    network = batch.network()
    varied = network.inputs.index("table" if batch.model.view is None else IMAGE)
    backgrounds = network.tensors(batch.masker.background)[varied]
    for position, target in enumerate(batch.native_targets.tolist()):
        yield VariedCase(
            network=network,
            arguments=network.tensors(batch.cases[position : position + 1]),
            varied=varied,
            target=target,
            backgrounds=backgrounds,
        )


def variants_at_once(batch: Batch) -> int:
    """How many points of a path go through the network together, so that memory is bounded."""
    return batch.network().chunks(batch.cases)[0].stop


def as_values(attributions: Tensor) -> np.ndarray:
    """Those of a single case, without the axis of cases and summed over any channels."""
    (values,) = attributions
    if values.ndim > 1:
        values = values.sum(dim=0)
    return values.detach().float().cpu().numpy()
