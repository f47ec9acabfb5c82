"""Maps that ignore the model, which a heatmap has to beat."""

from functools import reduce

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.xai_validation.attribution import Batch

_SIGMA = 0.17  # of each side
_REGIONS_AVERAGED = 200
_DARKEST_AND_BRIGHTEST = (0.01, 0.99)  # quantiles, which a few stray pixels do not move
_TISSUE_LEVEL = 0.1  # of the way from the one to the other


def central_blob(size: tuple[int, ...]) -> Floats:
    """A Gaussian in the middle of a plane or volume."""
    profiles = []
    for side in size:
        pixel_centres = (np.arange(side) + 0.5) / side
        distances = (pixel_centres - 0.5) / _SIGMA
        profiles.append(np.exp(-(distances**2) / 2))
    return reduce(np.multiply.outer, profiles)


def whole_brain(pixels: np.ndarray) -> Floats:
    """1 for all that is brighter than the background or enclosed by that, and 0 elsewhere."""
    from scipy.ndimage import binary_fill_holes

    grey = pixels.mean(axis=0)
    dark, bright = np.quantile(grey, _DARKEST_AND_BRIGHTEST)
    tissue = grey > dark + _TISSUE_LEVEL * (bright - dark)
    return binary_fill_holes(tissue).astype(float)


def usual_region(cohort: Cohort, batch: Batch) -> Floats:
    """The sum of the regions of the training cases or, if none has one, of the tested cases."""
    assert cohort.regions is not None and cohort.scans is not None
    fold = batch.fit.fold
    cases = [case for case in fold.train if cohort.regions[case]]
    if not cases:
        cases = [case for case in fold.test if cohort.regions[case]]
    total = np.zeros(batch.model.size)
    for case in seeds.generator(batch.seed, "regions").permutation(cases)[:_REGIONS_AVERAGED]:
        total += batch.model.image.mask(cohort.regions[case], cohort.scans[case])
    return total
