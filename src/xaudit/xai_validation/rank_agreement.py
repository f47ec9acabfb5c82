"""How far two rankings of the same features agree, and how far they would by chance.

Beside the rank correlations, the measures are those of Krishna et al. (2022).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.evaluation.intervals import permutation_p
from xaudit.record.measures.agreement import (
    KENDALL,
    RANK_AGREEMENT,
    SIGN_AGREEMENT,
    SIGNED_RANK_AGREEMENT,
    SPEARMAN,
    TOP_K_OVERLAP,
)
from xaudit.record.measures.measure import Measure
from xaudit.xai_validation.ranking import ranks

DIGITS = 12  # beyond these, a sum of codes is rounding error

_TOP_SIZES = (5, 10)
_PERMUTATIONS = 999
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Agreement:
    """One measure of agreement, row by row.

    Attributes:
        measure: The measure.
        k: How many of the largest features it looks at, or None for all.
        values: Its value in each row.
        chance: The mean of the tested rows that is expected when the features are shuffled.
        p: The p-value of their mean against that.
    """

    measure: Measure
    k: int | None
    values: Floats
    chance: float
    p: float | None


def agreements(
    first: Floats, second: Floats, *, signed: bool, tested: slice, seed: int
) -> Iterator[Agreement]:
    """Every measure that applies to two explainers' attributions, each rows × features.

    Args:
        first: One explainer's attributions. Features are ranked by their absolute value.
        second: The other's.
        signed: Whether the signs of both mean something.
        tested: The rows whose mean is tested against chance.
        seed: Fixes the shuffles, and how ties are broken.
    """
    rng = seeds.generator(seed, "agreement")
    features = np.arange(first.shape[1])
    shuffles = rng.permuted(np.tile(features, (_PERMUTATIONS, 1)), axis=1)
    first_codes = _codes(first, signed, rng)
    second_codes = _codes(second, signed, rng)
    for measure, k in first_codes:
        one = first_codes[measure, k]
        other = second_codes[measure, k]
        # What each feature of the first would add to the mean, if it met each one of the second.
        # The true mean is the trace, and a shuffle picks one other cell from each row.
        matches = np.tensordot(one[tested], other[tested], ([0, 2], [0, 2])) / len(one[tested])
        shuffled = matches[features, shuffles].sum(axis=1)
        yield Agreement(
            measure=measure,
            k=k,
            values=(one * other).sum(axis=(1, 2)).round(DIGITS),
            chance=round(matches.sum() / len(features), DIGITS),
            p=permutation_p(np.trace(matches), shuffled),
        )
    yield _kendall(first, second, tested)


def _codes(
    values: Floats, signed: bool, rng: np.random.Generator
) -> dict[tuple[Measure, int | None], Floats]:
    """For each measure and k, rows × features × codes.

    The codes are chosen so that the measure is the dot product of two explainers' codes. Shuffled
    features then need no new ranking, which makes the permutation test cheap.
    """
    from scipy.stats import rankdata

    rows, features = values.shape
    sizes = np.abs(values)
    # A correlation is the dot product of two centred vectors of length 1.
    centred = rankdata(sizes, axis=1) - (features + 1) / 2
    lengths = np.linalg.norm(centred, axis=1, keepdims=True).clip(_TINY)
    codes: dict[tuple[Measure, int | None], Floats] = {}
    codes[SPEARMAN, None] = (centred / lengths)[..., None]

    order = ranks(sizes, rng)[..., None]
    signs = np.stack([values > 0, values < 0], axis=-1)
    for k in _TOP_SIZES:
        if k >= features:
            continue
        # The others count matches. Two codes of 1 / √k that meet add 1 / k to the product.
        in_top = np.where(order < k, 1 / k**0.5, 0)
        in_place = np.where(order == np.arange(k), 1 / k**0.5, 0)
        codes[TOP_K_OVERLAP, k] = in_top
        codes[RANK_AGREEMENT, k] = in_place
        if signed:
            by_place_and_sign = np.where(signs[:, :, None], in_place[..., None], 0)
            codes[SIGN_AGREEMENT, k] = np.where(signs, in_top, 0)
            codes[SIGNED_RANK_AGREEMENT, k] = by_place_and_sign.reshape(rows, features, -1)
    return codes


def _kendall(first: Floats, second: Floats, tested: slice) -> Agreement:
    """A constant row scores 0. SciPy tests a single row, so a mean of several gets no p-value."""
    from scipy.stats import kendalltau

    results = [
        kendalltau(one, other, alternative="greater")
        for one, other in zip(np.abs(first), np.abs(second), strict=True)
    ]
    p = None
    if len(results[tested]) == 1:
        p = float(np.nan_to_num(results[tested][0].pvalue, nan=1))
    values = np.nan_to_num([result.statistic for result in results])
    return Agreement(measure=KENDALL, k=None, values=values, chance=0.0, p=p)
