"""The checks of explanations, each under the metric that reports its failure."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from xaudit.xai_validation.checks import (
    faithfulness,
    importance,
    localisation,
    mdmc,
    modality,
    stability,
)
from xaudit.xai_validation.checks import heatmap_faithfulness as map_faithfulness
from xaudit.xai_validation.explained import Explained
from xaudit.xai_validation.settings import Explanations, quantus_name

Checks = dict[str, Callable[..., Iterable[Any]]]

# check(chosen, settings, seed), once for each model
MODEL_CHECKS: Checks = {
    "modality_share": modality.modality_share,
    "stand_in_agreement": modality.stand_in_agreement,
}

# check(explained, settings, seed), for each explainer
TABLE_CHECKS: Checks = {
    "importance": importance.importance,
    "faithfulness": faithfulness.faithfulness,
    "mdmc": mdmc.masked,
    "mdmc_refit": mdmc.refitted,
    "error_attribution": importance.mistakes,
    "attention": importance.attention_pairs,
}
MAP_CHECKS: Checks = {
    "faithfulness": map_faithfulness.faithfulness,
    "iou": localisation.localisation,
    "relevance_mass": localisation.structures,
}
SHARED_CHECKS: Checks = {
    "attribution_error": importance.own_errors,
    "stability": stability.stability,
    "fold_consistency": stability.consistency,
    "randomisation": stability.randomisation,
}


def checks_for(explained: Explained, settings: Explanations) -> Checks:
    if not explained.explainer.per_case:
        return {name: TABLE_CHECKS[name] for name in ("importance", "mdmc", "mdmc_refit")}
    checks = (MAP_CHECKS if explained.spatial else TABLE_CHECKS) | SHARED_CHECKS
    for name in settings.quantus:
        from xaudit.xai_validation import quantus_metrics

        checks[quantus_name(name)] = partial(quantus_metrics.check, name)
    return checks
