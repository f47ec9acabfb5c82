"""Interventional Shapley values of any model's probabilities, by original column.

Each background row gets its own regression over paired coalitions whose sizes are uniform
(Leverage SHAP, Musco and Witter 2025). A design does not depend on the case, so it is solved
once and applied to all cases. With few features no pair is drawn twice, so that the values become
exact once there are pairs enough.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import comb

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch, explainer
from xaudit.xai_validation.perturbation.table_masking import Masker

MAX_FEATURES = 2000
MAX_PAIRS = 16_384

_FEWEST_PAIRS = 64  # which are all the pairs of 7 features
_PAIRS_PER_FEATURE = 2
_FEW_FEATURES = 15  # whose pairs of coalitions can all be listed
_OVERSHOOT = 1.1  # so that a further round of sampling is likely to be the last
_LEAST_RESIDUAL_SHARE = 0.01


@explainer("shap", "interventional Shapley values of the predicted probability")
def shapley(batch: Batch) -> Attribution:
    """With their standard errors, and with the values of every class."""
    if batch.cases.shape[1] > MAX_FEATURES:
        raise Undefined(f"SHAP is limited to {MAX_FEATURES:,} features")
    values, errors = to_precision(batch.masker, batch.explainer_seed, batch.settings.shap_error)
    return Attribution(
        batch.toward_targets(values), standard_errors=batch.toward_targets(errors), by_class=values
    )


def to_precision(masker: Masker, seed: int, wanted: float | None) -> tuple[Floats, Floats]:
    """As `shapley_values`, with pairs added until the errors are `wanted` of the values' size."""
    pairs = default_pairs(masker.cases.shape[1])
    values, errors = shapley_values(masker, seed, pairs)
    while wanted and pairs < MAX_PAIRS:
        error = np.linalg.norm(errors)
        allowed = wanted * np.linalg.norm(values)
        if error <= allowed or allowed == 0:
            break
        # A standard error falls with the root of the number of pairs.
        pairs = min(int(_OVERSHOOT * pairs * (error / allowed) ** 2), MAX_PAIRS)
        values, errors = shapley_values(masker, seed, pairs)
    return values, errors


def default_pairs(features: int) -> int:
    """How many pairs of coalitions each background row gets, where no precision is asked for."""
    return max(_FEWEST_PAIRS, _PAIRS_PER_FEATURE * features)


def shapley_values(masker: Masker, seed: int, pairs: int) -> tuple[Floats, Floats]:
    """Values and their standard errors given the background, each cases × features × classes."""
    features = masker.cases.shape[1]
    of_cases = masker.model.predict(masker.cases)
    of_background = masker.model.predict(masker.background)
    if features == 1:
        values = (of_cases - of_background.mean(axis=0))[:, None]
        return values, np.zeros_like(values)
    draw = _distinct_pairs if features <= _FEW_FEATURES else _independent_pairs

    def against(row: int) -> Floats:
        coalitions = draw(features, pairs, seeds.generator(seed, "coalitions", row))
        worth = masker.predict(np.vstack([coalitions.keep, ~coalitions.keep]), row)
        of_coalitions, of_complements = np.split(worth, 2, axis=1)
        total = (of_cases - of_background[row])[:, None]
        return np.array(_regress(coalitions, of_coalitions - of_complements, total))

    # The rows are sampled independently, so their variances add.
    values, variances = np.asarray(sum(masker.each_background(against)))
    rows = len(masker.background)
    return values / rows, np.sqrt(variances) / rows


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Coalitions of features, of which each is paired with its complement.

    Attributes:
        keep: Pairs × features, the members of the coalition.
        weights: Each pair's weight in the regression.
        chances: Its chance of being drawn, or 0 where pairs are drawn with replacement.
    """

    keep: Mask
    weights: Floats
    chances: Floats


def _regress(pairs: _Pairs, gaps: Floats, total: Floats) -> tuple[Floats, Floats]:
    """Shapley values against one background row, and their variances.

    The values must sum to the total t. So each of the n is written as t / n + d, where the
    departures d sum to 0. A coalition S that holds the share s of the features then has

        v(S) - v(not S) = t (2 s - 1) + 2 Σ d over S,

    and d is fitted to that by weighted least squares.

    Args:
        pairs: The coalitions.
        gaps: Cases × pairs × classes, v(S) - v(not S).
        total: Cases × 1 × classes, the case's probability less that of the background row.
    """
    features = pairs.keep.shape[1]
    shares = pairs.keep.mean(axis=1, keepdims=True)
    design = pairs.keep - shares
    responses = (gaps - total * (2 * shares - 1)) / 2
    weighted = design.T * pairs.weights / pairs.weights.sum()
    # The design's rows sum to 0, so it cannot see a constant added to d. Adding 1 / n to each
    # cell of its Gram matrix sets that constant to 0, and changes nothing else.
    solver = np.linalg.solve(weighted @ design + 1 / features, weighted)
    departures = solver @ responses

    # The sandwich estimate HC2 (MacKinnon and White 1985): a fit keeps only 1 - leverage of a
    # pair's variance in its residual. A pair that was sure to be drawn adds no sampling error.
    residuals = responses - design @ departures
    leverage = np.einsum("pf,fp->p", design, solver)
    influence = solver**2 * (1 - pairs.chances) / (1 - leverage).clip(_LEAST_RESIDUAL_SHARE)
    return total / features + departures, influence @ residuals**2


def _size_weights(sizes: Ints, features: int) -> Floats:
    """The Shapley kernel's weight of all coalitions of a size together (Lundberg and Lee 2017)."""
    return 1 / (sizes * (features - sizes))


@lru_cache(maxsize=4)
def _all_pairs(features: int, draws: int) -> _Pairs:
    """Every pair, with its Shapley weight and its chance of being among so many draws."""
    from scipy.optimize import brentq

    # A coalition is the bits of a number. Leaving the last feature out names each pair once.
    numbers = np.arange(1, 2 ** (features - 1))
    keep = ((numbers[:, None] >> np.arange(features)) & 1).astype(bool)
    sizes = keep.sum(axis=1)
    share_of_size = 1 / comb(features, sizes)

    # Each size gets the same number of draws, except that no chance can be more than 1.
    def chances_at(scale: float) -> Floats:
        return np.minimum(scale * share_of_size, 1)

    chances: Floats = np.ones(len(keep))
    if draws < len(keep):
        scale = brentq(lambda scale: chances_at(scale).sum() - draws, 0, 2**features)
        chances = chances_at(scale)
    return _Pairs(keep, share_of_size * _size_weights(sizes, features), chances)


def _distinct_pairs(features: int, draws: int, rng: np.random.Generator) -> _Pairs:
    """A systematic sample (Madow 1949): the chances are laid end to end, and cut at steps of 1."""
    listed = _all_pairs(features, draws)
    tie_breaks = rng.random(len(listed.keep))
    order = np.lexsort([tie_breaks, listed.chances])
    ends = np.cumsum(listed.chances[order])
    cuts = np.arange(min(draws, len(listed.keep))) + rng.random()
    drawn = order[np.searchsorted(ends[:-1], cuts, side="right")]
    chances = listed.chances[drawn]
    # A drawn pair stands for 1 / chance others (Horvitz and Thompson 1952).
    return _Pairs(listed.keep[drawn], listed.weights[drawn] / chances, chances)


def _independent_pairs(features: int, draws: int, rng: np.random.Generator) -> _Pairs:
    """Sizes spread evenly from 1 to all but one, each with random members."""
    quantiles = (np.arange(draws) + rng.random()) / draws
    sizes = 1 + (quantiles * (features - 1)).astype(int)
    keep = rng.permuted(np.arange(features) < sizes[:, None], axis=1)
    return _Pairs(keep, _size_weights(sizes, features), chances=np.zeros(draws))
