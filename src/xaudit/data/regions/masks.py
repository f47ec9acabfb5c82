"""Regions that are painted on a scan's grid: masks, and the structures of an atlas."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from xaudit.data.images.scan import Scan
from xaudit.data.regions.region import Painted, Region
from xaudit.errors import InputError


def read_mask(path: Path) -> Region:
    """A mask in any image format. Like a scan, it is decoded only when it is needed."""
    return (Painted(path),)


def mask_in_cell(cell: ArrayLike) -> Region:
    """A mask that a table holds as an array. An empty cell is no region."""
    array = np.asarray(cell)
    if array.ndim == 0:
        return ()
    return (Painted(array.squeeze()),)


def read_atlas(
    path: Path, structures: Mapping[str, Sequence[int]], scan: Scan
) -> dict[str, Region]:
    """A region for each structure, from its labels. `scan` is one on the atlas's grid."""
    grid = scan.raw().shape[1:]
    regions: dict[str, Region] = {}
    for name, labels in structures.items():
        structure = Painted(path, tuple(labels))
        if not structure.mask(scan, grid).any():
            raise InputError(
                f"{path} has no voxel with the labels of '{name}'. Check `structures`."
            )
        regions[name] = (structure,)
    return regions
