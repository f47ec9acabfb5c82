"""A network as the libraries take one: a module from a tensor to a score for each class."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from xaudit.data.images.scan import IMAGE
from xaudit.errors import ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.fast_copy import plain_copy
from xaudit.models.nn.layers import named_layers
from xaudit.models.nn.lending import lent
from xaudit.models.nn.network import Network
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.nn.layer_choice import Reading, readings_of


class Classifier(nn.Module):
    """A copy of the user's network, which a library may hook into or rewire.

    It is as the user built it: folded batch norms would change what LRP and FullGrad give. It takes
    the explained input with its channels first, and holds any other input fixed.
    """

    def __init__(self, network: Network, batch: Batch) -> None:
        super().__init__()
        self.module = network.module
        if network.differentiable:
            example = network.as_taken(network.tensors(batch.cases[:1]))
            self.module = plain_copy(network.module, example).requires_grad_()
            for layer in self.module.modules():
                if getattr(layer, "inplace", False):  # which backward hooks cannot follow
                    layer.inplace = False
        self.network = replace(network, module=self.module, fast=self.module)
        self.explained = explained_input(network)
        self.held: Sequence[Tensor] = ()
        self.training = False

    def forward(self, variants: Tensor) -> Tensor:
        arguments = [held[:1].expand(len(variants), *held.shape[1:]) for held in self.held]
        arguments[self.explained] = variants.clone()  # a network may change its input in place
        return self.network.scores(*arguments)

    def parts(self, batch: Batch) -> Iterator[tuple[Batch, Tensor]]:
        """Some of the cases at a time, with their explained input."""
        chunks = self.network.chunks(batch.cases)
        if len(self.network.inputs) > 1:  # the other inputs are those of one case
            chunks = [slice(case, case + 1) for case in range(len(batch))]
        for rows in chunks:
            part = batch.take(rows)
            self.held = self.network.tensors(part.cases)
            yield part, self.held[self.explained]

    def backgrounds(self, batch: Batch) -> Tensor:
        """The explained input of each background case."""
        return self.network.tensors(batch.masker.background)[self.explained]

    def layer(self, reading: Reading) -> nn.Module:
        layers = named_layers(self.module)
        if reading.site.name not in layers:
            raise Undefined("the network's features are the output of no layer; use `grad-cam`")
        return layers[reading.site.name]


def explained_input(network: Network) -> int:
    """The position of the image among its arguments or, without one, of the table."""
    return network.inputs.index(IMAGE if IMAGE in network.inputs else "table")


def layers_to_read(batch: Batch, named: Sequence[str]) -> list[Reading]:
    """Those that are `named`, or that the model names, or else those of `grad-cam`."""
    batch.require_images()
    network = batch.network()
    with network.with_gradients(batch.cases):
        readings = readings_of(network, named or network.layers, batch.cases)
    return list({reading.site.name: reading for reading in readings}.values())


def name_of_layer(batch: Batch, layer: object) -> str:
    for name, each in named_layers(batch.network().module).items():
        if each is layer:
            return name
    raise ModelError("the explainer's layer is none of the audited network's")


def has_channels_first(reading: Reading) -> bool:
    """Whether a layer's output is laid out like the image, as the libraries assume."""
    grid = reading.grid
    is_upright = list(grid.order) == sorted(grid.order) and not grid.mirrored
    return is_upright and grid.shape[2:] == grid.cells and grid.channel_axis in (1, None)


def users_arguments(batch: Batch, network: Network, rows: slice) -> tuple[Tensor, ...]:
    """For the user's own module, which may be on another device and of another type than ours."""
    weight = next(network.module.parameters(), None) if network.differentiable else None
    like: Any = "cpu" if weight is None else weight
    return network.as_taken([each.to(like) for each in network.tensors(batch.cases[rows])])


@contextmanager
def running(batch: Batch) -> Iterator[None]:
    """Gradients flow and draws are seeded inside, and the user's module is left as it was."""
    network = batch.model.network
    with lent(network and network.module), seeded(batch.explainer_seed):
        if network is None or not network.differentiable:
            yield
            return
        with network.with_gradients(batch.cases):
            yield


def as_array(values: Any) -> Any:
    return values.detach().float().cpu().numpy() if torch.is_tensor(values) else values
