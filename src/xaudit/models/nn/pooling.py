"""The torch side of the backbones: pooled features, and several of them under one head."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from xaudit.models.nn.training import seeded


class Pooled(nn.Module):
    """The global average of a timm model's last grid of features. Grad-CAM reads `grid`."""

    mean: Tensor
    std: Tensor

    def __init__(self, architecture: str, weights: Path | None, stretch: bool) -> None:
        super().__init__()
        overlay = {"file": str(weights)} if weights else None
        with seeded(0):
            trunk: Any = timm.create_model(
                architecture, bool(weights), pretrained_cfg_overlay=overlay, num_classes=0
            )
        self.trunk = trunk
        if hasattr(trunk, "pre_logits"):
            trunk.pre_logits = nn.Identity()  # VGG's dense layers, which hold most of its size
        self.grid, self.stretch = nn.Identity(), stretch
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(trunk.pretrained_cfg[name]).reshape(-1, 1, 1))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        if self.stretch:
            pixels = pixels - pixels.amin(dim=(1, 2, 3), keepdim=True)
            pixels = pixels / pixels.amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-6)
        return self.pool(self.trunk.forward_features((pixels - self.mean) / self.std))

    def pool(self, features: Tensor) -> Tensor:
        if getattr(self.trunk, "output_fmt", None) == "NHWC":
            features = features.movedim(-1, 1)
        return self.grid(features).mean(dim=1 if features.ndim == 3 else (2, 3))


class Fused(nn.Module):
    """Any other inputs, then each backbone's features, side by side under one head."""

    def __init__(self, branches: Mapping[str, nn.Module], head: nn.Module) -> None:
        super().__init__()
        self.names = list(branches)
        for name, branch in branches.items():
            self.add_module(name, branch)
        self.head = head

    def forward(self, pixels: Tensor, *others: Tensor) -> Tensor:
        return self.head(
            torch.cat([*others, *(getattr(self, name)(pixels) for name in self.names)], dim=1)
        )


def linear(weights: object, bias: object) -> nn.Linear:
    state = {"weight": torch.tensor(weights), "bias": torch.tensor(bias)}
    with seeded(0):
        layer = nn.Linear(*state["weight"].shape[::-1])
    layer.load_state_dict(state)
    return layer
