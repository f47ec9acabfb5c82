"""Several backbones under one head."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from xaudit.data.arrays import Floats
from xaudit.models.nn.seeding import seeded


class Fused(nn.Module):
    """Any other inputs, then each backbone's features, side by side under one head."""

    def __init__(self, branches: Mapping[str, nn.Module], head: nn.Module) -> None:
        super().__init__()
        self.names = list(branches)
        for name, branch in branches.items():
            self.add_module(name, branch)  # so that Grad-CAM's layer is "NAME.grid"
        self.head = head

    def forward(self, pixels: Tensor, *others: Tensor) -> Tensor:
        embeddings = [self.get_submodule(name)(pixels) for name in self.names]
        return self.head(torch.cat([*others, *embeddings], dim=1))


def linear_head(weights: Floats, bias: Floats) -> nn.Linear:
    """A layer with these weights, which are outputs × inputs."""
    outputs, inputs = weights.shape
    with seeded(0):  # the weights that it draws are replaced, and must cost no one a draw
        layer = nn.Linear(inputs, outputs)
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(bias)})
    return layer
