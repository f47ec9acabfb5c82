"""A model's output when parts of a scan are removed.

Zero is an MRI's background, and a mask's shape can give the class away. As in ROAD (Rong et al.
2022), a hole is filled smoothly from its surroundings, with a little noise. The filling comes
from an image pyramid, not from ROAD's linear system.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from xaudit import seeds
from xaudit.data.arrays import Floats, Mask, column_of
from xaudit.data.images.scan import IMAGE, prepared
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.nn.stretch import stretch
from xaudit.xai_validation.removal import log_odds

_NOISE = 0.01  # of the scan's range
_PIXELS_PER_CALL = 4_000_000
_ENOUGH_KNOWN = 0.25  # a coarse pixel counts in full once this share of it is known
_TINY = 1e-12


def fill(pixels: Tensor, keep: Tensor) -> Tensor:
    """Fill holes by push and pull (Gortler et al. 1996).

    The known pixels are averaged to half the size, the holes that remain there are filled in the
    same way, and the result is stretched back into the holes.

    Args:
        pixels: Cases × channels × size.
        keep: Cases × 1 × size, from 0 for a hole to 1 for a known pixel.
    """
    size = pixels.shape[2:]
    if max(size) == 1:
        return pixels
    pool = functional.avg_pool2d if len(size) == 2 else functional.avg_pool3d
    window = [min(2, side) for side in size]
    known = pool(keep, window, ceil_mode=True)
    coarse = pool(pixels * keep, window, ceil_mode=True) / known.clamp(min=_TINY)
    coarse = fill(coarse, keep=(known / _ENOUGH_KNOWN).clamp(max=1))
    return torch.lerp(stretch(coarse, size), pixels, keep)


def log_odds_without(batch: Batch, position: int, keep: Mask) -> Floats:
    """Those of one case's target, under each of the masks × size of pixels to keep.

    They come from the model that decides, and never from its stand-in.
    """
    pixels = torch.tensor(batch.pixels(position))
    rng = seeds.generator(batch.seed, "filling")
    noise = torch.from_numpy(rng.standard_normal(pixels.shape, np.float32))
    noise *= _NOISE * (pixels.max() - pixels.min())

    masks_per_call = max(1, _PIXELS_PER_CALL // keep[0].size)
    outputs = []
    for masks in torch.from_numpy(keep)[:, None].split(masks_per_call):
        scans = column_of(map(prepared, _inpainted(pixels, masks, noise).numpy()))
        copies = batch.cases.iloc[[position] * len(masks)]
        outputs.append(batch.model.predict(copies.assign(**{IMAGE: scans})))
    probabilities = np.concatenate(outputs)
    return log_odds(probabilities[None], batch.targets[[position]], batch.model.floor)[0]


def _inpainted(pixels: Tensor, masks: Tensor, noise: Tensor) -> Tensor:
    """One scan under each mask. With nothing left to fill from, it becomes its mean."""
    filled = fill(pixels[None], masks.float())
    keeps_nothing = ~masks.flatten(1).any(dim=1)
    filled[keeps_nothing] = pixels.mean()
    noisy = (filled + noise).clamp(pixels.min(), pixels.max())
    return torch.where(masks, pixels, noisy)
