"""Do two explainers name the same features? That is consistency, and no proof of either."""

from collections.abc import Iterator

import numpy as np

from xaudit.evaluation.check import check
from xaudit.evaluation.intervals import BOOTSTRAP, from_resamples
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.agreement import (
    KENDALL,
    RANK_AGREEMENT,
    SIGN_AGREEMENT,
    SIGNED_RANK_AGREEMENT,
    SPEARMAN,
    TOP_K_OVERLAP,
)
from xaudit.record.measures.measure import Measure
from xaudit.xai_validation.correlation import of_other_cases, rank_correlations
from xaudit.xai_validation.explained import Explained
from xaudit.xai_validation.rank_agreement import DIGITS, Agreement, agreements
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import ExplainerPair

_CORRELATIONS = (SPEARMAN, KENDALL)
_SHARES = (TOP_K_OVERLAP, RANK_AGREEMENT, SIGN_AGREEMENT, SIGNED_RANK_AGREEMENT)
_RESAMPLES = 200  # of the overall ranking, each of which costs a Kendall's tau
_CASE_BY_CASE: Where = {"scope": "case"}


@check(of=ExplainerPair, measures=[*_CORRELATIONS, *_SHARES])
def explainer_agreement(
    pair: ExplainerPair, settings: Explanations, seed: int
) -> Iterator[Finding]:
    """Measures how far two explainers rank the same features, or pixels, highest."""
    if pair.first.spatial:
        yield _of_heatmaps(pair.first, pair.second)
        return
    yield from _overall(pair.first, pair.second, seed)
    if pair.first.explainer.per_case and pair.second.explainer.per_case:
        yield from _case_by_case(pair.first, pair.second, seed)


def _of_heatmaps(first: Explained, second: Explained) -> Finding:
    scores = first.scores(SPEARMAN, rank_correlations(first.values, second.values), "signed")
    unrelated = rank_correlations(first.values, of_other_cases(second.values))
    where = first.where(versus=second.explainer.name) | _CASE_BY_CASE
    return scores.finding(where, control=unrelated.mean())


def _overall(first: Explained, second: Explained, seed: int) -> Iterator[Finding]:
    """Of the two rankings by importance. The first row is the estimate, and the rest resamples."""
    weights = first.sample.weights
    case_weights = weights.matrix[weights.units, : 1 + _RESAMPLES].T.astype(float)
    first_sizes = case_weights @ np.abs(first.values)
    second_sizes = case_weights @ np.abs(second.values)
    for agreement in agreements(
        first_sizes, second_sizes, signed=False, tested=slice(1), seed=seed
    ):
        estimate = from_resamples(agreement.values, "linear", first.sample.predictions.sizes())
        finding = estimate.finding(
            agreement.measure,
            where=first.where(versus=second.explainer.name) | _top(agreement),
            control=agreement.chance,
            p=agreement.p,
            method=f"{BOOTSTRAP}, features permuted",
        )
        yield _within_range(finding, agreement.measure)


def _case_by_case(first: Explained, second: Explained, seed: int) -> Iterator[Finding]:
    signed = first.explainer.signed and second.explainer.signed
    for agreement in agreements(
        first.values, second.values, signed=signed, tested=slice(None), seed=seed
    ):
        where = first.where(versus=second.explainer.name) | _CASE_BY_CASE | _top(agreement)
        scores = first.scores(agreement.measure, agreement.values)
        finding = scores.finding(where, control=agreement.chance, p=agreement.p)
        yield _within_range(finding, agreement.measure)


def _top(agreement: Agreement) -> Where:
    return {} if agreement.k is None else {"k": agreement.k}


def _within_range(finding: Finding, measure: Measure) -> Finding:
    """With the interval cut at the measure's ends, and without rounding error in the value."""
    if finding.value is None or finding.low is None or finding.high is None:
        return finding
    least = -1 if measure in _CORRELATIONS else 0
    return finding.replace(
        value=round(finding.value, DIGITS), low=max(finding.low, least), high=min(finding.high, 1)
    )
