"""Occlusion (after Zeiler and Fergus 2014): a heatmap that needs no gradients."""

import numpy as np

from xaudit.data.arrays import Mask
from xaudit.data.images.resizing import resize
from xaudit.xai_validation.attribution import Attribution, Batch, explainer

_CELLS_OF_A_PLANE = 8  # along each axis
_CELLS_OF_A_VOLUME = 5
_PATCH_SIDE = 2  # in cells, so that neighbouring patches overlap by one


@explainer("occlusion", "the log-odds lost when each patch is filled in", libraries=["torch"])
def occlusion(batch: Batch) -> Attribution:
    """Each cell of a coarse grid gets the mean loss of the patches that cover it."""
    from xaudit.xai_validation.perturbation.inpainting import log_odds_without

    batch.require_images()
    size = batch.model.size
    patches = _patches(size)
    everything = np.ones((1, *size), bool)
    keep = np.concatenate([everything, ~_in_pixels(patches, size)])
    heatmaps = []
    for position in range(len(batch)):
        log_odds = log_odds_without(batch, position, keep)
        losses = log_odds[0] - log_odds[1:]
        by_cell = np.tensordot(losses, patches, 1) / patches.sum(axis=0)
        heatmaps.append(resize(by_cell, size))
    return Attribution(np.array(heatmaps))


def _patches(size: tuple[int, ...]) -> Mask:
    """Patches × grid: the cells that each patch covers."""
    most_cells = _CELLS_OF_A_PLANE if len(size) == 2 else _CELLS_OF_A_VOLUME
    grid = tuple(min(most_cells, side) for side in size)
    places = tuple(max(cells - _PATCH_SIDE + 1, 1) for cells in grid)
    patches = []
    for corner in np.ndindex(places):
        patch = np.zeros(grid, bool)
        patch[tuple(slice(start, start + _PATCH_SIDE) for start in corner)] = True
        patches.append(patch)
    return np.array(patches)


def _in_pixels(patches: Mask, size: tuple[int, ...]) -> Mask:
    """Patches × size: the pixels that each patch covers."""
    for axis, side in enumerate(size, start=1):
        cell_of_pixel = np.arange(side) * patches.shape[axis] // side
        patches = patches.take(cell_of_pixel, axis=axis)
    return patches
