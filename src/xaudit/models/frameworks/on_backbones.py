"""What the frameworks that read scans through pretrained backbones share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.data.images.scan import IMAGE
from xaudit.models.frameworks.base import Framework
from xaudit.models.nn.augmentation import PLAIN
from xaudit.models.nn.backbones import Backbone
from xaudit.models.view.image_spec import ImageSpec

if TYPE_CHECKING:
    from torch import nn

    from xaudit.models.nn.network import Network


class OnBackbones(Framework):
    """The column `image` of its `X` holds paths or arrays."""

    size: Sequence[int]

    def _backbones(self) -> list[Backbone]:
        raise NotImplementedError

    @property
    def libraries(self) -> list[str]:
        needed = ["torch"]
        for backbone in self._backbones():
            needed += backbone.libraries
        return list(dict.fromkeys(needed))

    @property
    def view(self) -> ImageSpec:
        """The size and channels in which it takes images."""
        return ImageSpec(size=tuple(self.size), channels=3)

    def weight_files(self) -> list[Path | None]:
        """The file of each backbone's weights, or None for one that is untrained."""
        return [backbone.file() for backbone in self._backbones()]

    def _embed(self, X: pd.DataFrame, view: str = PLAIN) -> Floats:
        """The features of each backbone, side by side and in double precision."""
        embeddings = [backbone.embed(X[IMAGE], view) for backbone in self._backbones()]
        if not embeddings:
            return np.empty((len(X), 0))
        return np.hstack(embeddings, dtype=float)

    def _backbones_under(self, head: "nn.Module") -> "Network":
        """Fresh copies of the backbones and this head as one network, with Grad-CAM's layers."""
        from xaudit.models.nn.fused import Fused
        from xaudit.models.nn.network import Network

        branches = {backbone.label: backbone.module() for backbone in self._backbones()}
        layers = [f"{label}.grid" for label in branches]
        return Network(Fused(branches, head), self.view, layers=layers)
