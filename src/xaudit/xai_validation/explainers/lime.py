"""LIME (Ribeiro et al. 2016): a weighted ridge regression on which features are kept."""

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.xai_validation.attribution import Attribution, Batch, explainer

_FEWEST_MASKS = 64  # for each background row
_MASKS_PER_FEATURE = 2
_CHANCE_OF_KEEPING = 0.5
# These two are the defaults of the `lime` package.
_KERNEL_WIDTH = 0.75  # times the root of the number of features
_PENALTY = 1.0


@explainer("lime", "LIME on which features are kept")
def lime(batch: Batch) -> Attribution:
    """A feature that is not kept takes a background row's value. All cases share the masks."""
    masker = batch.masker
    features = batch.cases.shape[1]
    masks = max(_FEWEST_MASKS, _MASKS_PER_FEATURE * features)
    rng = seeds.generator(batch.explainer_seed, "lime")
    keep = rng.random((len(masker.background), masks, features)) < _CHANCE_OF_KEEPING

    def against(row: int) -> Floats:
        return batch.toward_targets(masker.predict(keep[row], row))

    probabilities = np.hstack(list(masker.each_background(against)))  # cases × all masks
    design = keep.reshape(-1, features).astype(float)
    # A Gaussian kernel. The squared distance from the case is the number of features removed.
    removed = (1 - design).sum(axis=1)
    weights = np.exp(-removed / (2 * _KERNEL_WIDTH**2 * features))
    design -= np.average(design, axis=0, weights=weights)  # which leaves the intercept free
    # Ridge regression: (XᵀWX + λI) β = XᵀWy, with a column of y for each case.
    weighted = design.T * weights
    gram = weighted @ design + _PENALTY * np.eye(features)
    return Attribution(np.linalg.solve(gram, weighted @ probabilities.T).T)
