"""A timm backbone as a torch module, from pixels to pooled features."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from xaudit.models.nn.seeding import seeded

_WHOLE_IMAGE = (1, 2, 3)  # the axes of one image in a batch
_LEAST_RANGE = 1e-6


class Pooled(nn.Module):
    """The global average of a timm model's last grid of features. Grad-CAM reads `grid`.

    Args:
        architecture: Its name in timm.
        weights: A file, or None for random weights that are the same every time.
        stretch: Whether each image's own range first becomes 0..1.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, architecture: str, weights: Path | None, stretch: bool) -> None:
        super().__init__()
        overlay = None if weights is None else {"file": str(weights)}
        with seeded(0):
            trunk: Any = timm.create_model(
                architecture,
                pretrained=weights is not None,
                pretrained_cfg_overlay=overlay,
                num_classes=0,
            )
        if hasattr(trunk, "pre_logits"):
            trunk.pre_logits = nn.Identity()  # VGG's dense layers, which hold most of its size
        self.trunk = trunk
        self.grid = nn.Identity()
        self.stretch = stretch
        for name in ("mean", "std"):
            by_channel = torch.tensor(trunk.pretrained_cfg[name]).reshape(-1, 1, 1)
            self.register_buffer(name, by_channel)
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        if self.stretch:
            pixels = pixels - pixels.amin(dim=_WHOLE_IMAGE, keepdim=True)
            pixels = pixels / pixels.amax(dim=_WHOLE_IMAGE, keepdim=True).clamp(min=_LEAST_RANGE)
        normalised = (pixels - self.mean) / self.std
        return self.pool(self.trunk.forward_features(normalised))

    def pool(self, features: Tensor) -> Tensor:
        """Cases × channels, from the trunk's grid or from a transformer's tokens."""
        if getattr(self.trunk, "output_fmt", None) == "NHWC":
            features = features.movedim(-1, 1)
        features = self.grid(features)
        are_tokens = features.ndim == 3
        return features.mean(dim=1 if are_tokens else (2, 3))
