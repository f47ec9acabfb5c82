"""A map that survives scrambled weights explains nothing (Adebayo et al. 2018)."""

from typing import TYPE_CHECKING

import numpy as np

from xaudit import seeds
from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.measures.explanations import RANDOMISATION
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.correlation import rank_correlations
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network


@check(of=Explained, measures=[RANDOMISATION])
def weight_randomisation(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Tests whether explanations change when the network's weights are replaced by noise.

    The headline figure is that of the last stage, where every layer is scrambled.
    """
    explained.require_per_case()
    network = explained.first_model.network
    if not explained.spatial and (network is None or network.stand_in):
        raise NotApplicable("the model is not a network")
    if explained.explainer.reads == "network":
        network = explained.batches[0].network()  # which for an ONNX file is its twin on torch
    if network is None or not _reads_weights(explained.explainer, network):
        reason = "the explainer reads no weights that can be scrambled"
        yield explained.not_run(RANDOMISATION, reason)
        return

    from xaudit.xai_validation.perturbation.weight_scrambling import scrambled_attributions

    few = explained.few(settings.costly, seed)
    scramble_seed = seeds.derive(seed, "scramble")
    by_fold = []
    for batch, attribution in few.track(RANDOMISATION.name, few.folds):
        before = np.abs(attribution.values)
        # Only our own Grad-CAM makes the single pass that can be replayed.
        layers = attribution.layers if few.explainer.reads == "network" else ()
        stages = scrambled_attributions(few.explainer, batch, layers, scramble_seed)
        # Random weights can overflow.
        afterwards = [np.abs(np.nan_to_num(values)) for values in stages.values()]
        by_fold.append([rank_correlations(before, after) for after in afterwards])

    # The folds' networks can differ by a few layers. The last one's shares name the stages.
    by_stage = [few.scores(RANDOMISATION, values, "signed") for values in np.hstack(by_fold)]
    for share, scores in zip(stages, by_stage, strict=True):
        yield scores.finding({"scrambled": round(share, 2)}, control=0.0)
    all_scrambled = by_stage[-1]
    yield all_scrambled.finding(control=0.0)
    yield all_scrambled


def _reads_weights(explainer: Explainer, network: "Network") -> bool:
    if explainer.reads == "nothing" or not network.differentiable:
        return False
    if network.stand_in and explainer.reads != "network":
        return False  # it asks the model that decides, whose weights are not these
    return next(network.module.parameters(), None) is not None
