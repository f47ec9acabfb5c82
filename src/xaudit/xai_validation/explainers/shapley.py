"""Interventional Shapley values of any model's probabilities, by original column.

Each background row gets its own regression over paired coalitions whose sizes are uniform
(Leverage SHAP, Musco and Witter 2025). A design does not depend on the case, so it is solved
once and applied to all cases. With few features no pair is drawn twice, so that the values become
exact once there are pairs enough.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import comb

from xaudit import seeds
from xaudit.data.cohort import Floats, Mask
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.perturbation.table_masking import Masker

MAX_FEATURES = 2000
MAX_PAIRS = 16_384
_FEW_FEATURES = 15  # whose pairs of coalitions can all be listed


def explain(batch: Batch) -> Attribution:
    if batch.cases.shape[1] > MAX_FEATURES:
        raise Undefined(f"SHAP is limited to {MAX_FEATURES:,} features")
    values, errors = to_precision(batch.masker, batch.explainer_seed, batch.settings.shap_error)
    cases = np.arange(len(values))
    return Attribution(values[cases, :, batch.targets], errors[cases, :, batch.targets], values)


def to_precision(masker: Masker, seed: int, wanted: float | None) -> tuple[Floats, Floats]:
    """Samples more until the standard errors are at most `wanted`, as a share of the values' size."""
    pairs = default_pairs(masker.cases.shape[1])
    while True:
        values, errors = shapley_values(masker, seed, pairs)
        excess = np.linalg.norm(errors) / (wanted * np.linalg.norm(values) or 1) if wanted else 0
        if excess <= 1 or pairs >= MAX_PAIRS:
            return values, errors
        pairs = min(int(1.1 * pairs * excess**2), MAX_PAIRS)


def default_pairs(features: int) -> int:
    return max(64, 2 * features)


def shapley_values(masker: Masker, seed: int, pairs: int | None = None) -> tuple[Floats, Floats]:
    """Values and their standard errors given the background, each cases × features × classes."""
    features = masker.cases.shape[1]
    pairs = pairs or default_pairs(features)
    whole = masker.model.predict(masker.cases)
    starts = masker.model.predict(masker.background)
    if features == 1:
        return (whole - starts.mean(axis=0))[:, None], np.zeros_like(whole)[:, None]
    draw = _distinct_pairs if features <= _FEW_FEATURES else _independent_pairs

    def against(row: int) -> Floats:
        keep, weights, chances = draw(features, pairs, seeds.generator(seed, "coalitions", row))
        shares = keep.mean(axis=1, keepdims=True)
        design = keep - shares
        # The values must sum to the total, so only their departures from an even split are fitted.
        weighted = design.T * weights / weights.sum()
        solver = np.linalg.solve(weighted @ design + 1 / features, weighted)

        total = (whole - starts[row])[:, None]
        kept, swapped = np.split(masker.predict(np.vstack([keep, ~keep]), row), 2, axis=1)
        contrasts = (kept - swapped - total * (2 * shares - 1)) / 2
        departures = solver @ contrasts
        leverage = np.einsum("mf,fm->m", design, solver)
        # A pair that was sure to be drawn adds no sampling error.
        spread = solver**2 * (1 - chances) / (1 - leverage).clip(0.01)
        variances = spread @ (contrasts - design @ departures) ** 2
        return np.array([total / features + departures, variances])

    values, variances = np.asarray(sum(masker.each_background(against)))
    return values / len(starts), np.sqrt(variances) / len(starts)


@lru_cache(maxsize=4)
def _listed(features: int, pairs: int) -> tuple[Mask, Floats, Floats]:
    """Every pair, with its Shapley weight and its chance of being among those drawn."""
    keep = (np.arange(1, 2 ** (features - 1))[:, None] >> np.arange(features) & 1).astype(bool)
    sizes = keep.sum(axis=1)
    rarity = 1 / comb(features, sizes)
    chances = np.ones(len(keep))
    if pairs < len(keep):
        scale = brentq(lambda by: np.minimum(by * rarity, 1).sum() - pairs, 0, 2**features)
        chances = np.minimum(scale * rarity, 1)
    return keep, rarity / (sizes * (features - sizes)), chances


def _distinct_pairs(
    features: int, pairs: int, random: np.random.Generator
) -> tuple[Mask, Floats, Floats]:
    """A systematic sample, by size and then by lot."""
    keep, weights, chances = _listed(features, pairs)
    order = np.lexsort([random.random(len(keep)), chances])
    marks = np.arange(min(pairs, len(keep))) + random.random()
    drawn = order[np.searchsorted(np.cumsum(chances[order])[:-1], marks, side="right")]
    return keep[drawn], weights[drawn] / chances[drawn], chances[drawn]


def _independent_pairs(
    features: int, pairs: int, random: np.random.Generator
) -> tuple[Mask, Floats, Floats]:
    sizes = 1 + ((np.arange(pairs) + random.random()) / pairs * (features - 1)).astype(int)
    keep = random.permuted(np.arange(features) < sizes[:, None], axis=1)
    return keep, 1 / (sizes * (features - sizes)), np.zeros(pairs)
