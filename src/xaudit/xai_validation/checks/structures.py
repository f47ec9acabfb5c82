"""Which anatomical structures the heatmaps lie on."""

import numpy as np

from xaudit.data.images.scan import IMAGE
from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.measures.explanations import RELEVANCE_MASS
from xaudit.xai_validation.control_maps import whole_brain
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.overlap import share_inside
from xaudit.xai_validation.settings import Explanations


@check(of=Explained, measures=[RELEVANCE_MASS])
def relevance_by_structure(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Compares each atlas structure's share of the relevance with its share of the brain."""
    explained.require_heatmaps()
    structures = explained.trial.cohort.structures
    if not structures:
        raise NotApplicable("no atlas was given")
    for name, structure in structures.items():
        # A slice that misses the structure keeps NaN, and is left out.
        of_relevance = np.full(len(explained), np.nan)
        of_brain = []
        for row, (batch, position, heatmap) in enumerate(explained.each_case(name)):
            inside = batch.model.image.mask(structure, batch.cases[IMAGE][position])
            if inside.any():
                of_relevance[row] = share_inside(heatmap.clip(0), inside)
                of_brain.append(share_inside(whole_brain(batch.pixels(position)), inside))
        control = np.mean(of_brain) if of_brain else None
        scores = explained.scores(RELEVANCE_MASS, of_relevance, "share")
        yield scores.finding({"structure": name}, control=control)
