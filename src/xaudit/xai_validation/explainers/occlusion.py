"""A map that needs no gradients: what filling in each patch costs the predicted class."""

import numpy as np

from xaudit.data.images.pictures import resize
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.perturbation.inpainting import log_odds_without

_CELLS = {2: 8, 3: 5}  # along each axis, of a plane and of a volume


def occlusion(batch: Batch) -> Attribution:
    """Patches are two cells wide and overlap by one (after Zeiler and Fergus 2014)."""
    if batch.model.view is None:
        raise Undefined("the model takes no images")
    size = batch.model.size
    grid = tuple(min(_CELLS[len(size)], side) for side in size)
    corners = np.ndindex(*(max(cells - 1, 1) for cells in grid))
    patches = []
    for corner in corners:
        patches.append(np.zeros(grid, bool))
        patches[-1][tuple(slice(start, start + 2) for start in corner)] = True
    cell_of = np.ix_(
        *(np.arange(side) * cells // side for side, cells in zip(size, grid, strict=True))
    )
    keep = np.array([np.ones(size, bool), *(~patch[cell_of] for patch in patches)])
    maps = []
    for at in range(len(batch.cases)):
        whole, *occluded = log_odds_without(batch, at, keep)
        losses = np.tensordot(whole - np.array(occluded), patches, 1) / np.sum(patches, axis=0)
        maps.append(resize(losses, size))
    return Attribution(np.array(maps))
