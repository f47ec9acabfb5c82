"""Coarse maps at the size of their images."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional


def stretch(maps: Tensor, size: Sequence[int]) -> Tensor:
    """Cases × channels × `size`, by linear interpolation of planes or of volumes."""
    mode = "bilinear" if len(size) == 2 else "trilinear"
    return functional.interpolate(maps, tuple(size), mode=mode)
