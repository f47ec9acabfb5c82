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
from xaudit.data.cohort import Floats, Mask
from xaudit.data.images.scan import IMAGE, Scan, column_of
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.checks.faithfulness import log_odds
from xaudit.xai_validation.explainers.grad_cam import stretch

NOISE = 0.01  # of the scan's range
_PIXELS_PER_CALL = 4_000_000


def fill(pixels: Tensor, keep: Tensor) -> Tensor:
    """`keep` is cases × 1 × size, from 0 (a hole) to 1."""
    size = pixels.shape[2:]
    if max(size) == 1:
        return pixels
    pool = functional.avg_pool2d if len(size) == 2 else functional.avg_pool3d
    window = [min(2, side) for side in size]
    known = pool(keep, window, ceil_mode=True)
    coarse = pool(pixels * keep, window, ceil_mode=True) / known.clamp(min=1e-12)
    return torch.lerp(stretch(fill(coarse, (4 * known).clamp(max=1)), size), pixels, keep)


def log_odds_without(batch: Batch, at: int, keep: Mask) -> Floats:
    """Of one case's target, under each of the masks. Always from the model that decides."""
    pixels = torch.tensor(batch.pixels(at))
    random = seeds.generator(batch.seed, "filling")
    noise = torch.from_numpy(random.standard_normal(pixels.shape, np.float32))
    noise *= NOISE * (pixels.max() - pixels.min())
    outputs = []
    for masks in torch.from_numpy(keep)[:, None].split(max(1, _PIXELS_PER_CALL // keep[0].size)):
        filled = fill(pixels[None], masks.float())
        filled[~masks.flatten(1).any(dim=1)] = pixels.mean()
        filled = torch.where(masks, pixels, (filled + noise).clamp(pixels.min(), pixels.max()))
        rows = batch.cases.iloc[[at] * len(masks)].assign(
            **{IMAGE: column_of(map(Scan, filled.numpy()))}
        )
        outputs.append(batch.model.predict(rows))
    return log_odds(np.concatenate(outputs)[None], batch.targets[[at]], batch.model.floor)[0]
