"""Do two explainers name the same features? That is consistency, and no proof that either is right.

Beside the rank correlations, the measures are those of Krishna et al. (2022).
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.stats import kendalltau, rankdata

from xaudit import seeds
from xaudit.data.cohort import Floats
from xaudit.evaluation.check import check
from xaudit.evaluation.intervals import from_resamples, permutation_p
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.agreement import (
    CONSENSUS_RANK,
    KENDALL,
    RANK_AGREEMENT,
    SIGN_AGREEMENT,
    SIGNED_RANK_AGREEMENT,
    SPEARMAN,
    TOP_K_OVERLAP,
)
from xaudit.xai_validation.checks.faithfulness import ranks
from xaudit.xai_validation.checks.stability import rank_correlations
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import ExplainerPair

TOPS = (5, 10)
_RESAMPLES, _PERMUTATIONS = 200, 999
Key = tuple[str, int | None]  # a measure, and its k


def _codes(values: Floats, signed: bool, random: np.random.Generator) -> dict[Key, Floats]:
    """For each measure, cases × features × codes: the measure is the dot product of two of these."""
    sizes = np.abs(values)
    centred = rankdata(sizes, axis=1) - (values.shape[1] + 1) / 2
    codes: dict[Key, Floats] = {
        ("spearman", None): (centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12))[
            ..., None
        ]
    }
    order, signs = ranks(sizes, random)[..., None], np.stack([values > 0, values < 0], axis=-1)
    for k in (k for k in TOPS if k < values.shape[1]):
        top, place = (order < k) / k**0.5, (order == np.arange(k)) / k**0.5
        codes |= {("top_k_overlap", k): top, ("rank_agreement", k): place}
        if signed:
            both = (place[..., None] * signs[:, :, None]).reshape(*values.shape, -1)
            codes |= {("sign_agreement", k): top * signs, ("signed_rank_agreement", k): both}
    return codes


def _measures(
    first: Floats, second: Floats, signed: bool, tested: slice, seed: int
) -> Iterator[tuple[Key, Floats, dict[str, float]]]:
    """Each measure for each row; and for the `tested` rows' mean, its chance level and p."""
    random, features = seeds.generator(seed, "agreement"), first.shape[1]
    shuffles = random.permuted(np.tile(np.arange(features), (_PERMUTATIONS, 1)), axis=1)
    one, other = _codes(first, signed, random), _codes(second, signed, random)
    for key in one:
        a, b = one[key][tested], other[key][tested]
        matches = np.tensordot(a, b, ([0, 2], [0, 2])) / len(a)  # of each feature with each
        p = permutation_p(np.trace(matches), matches[np.arange(features), shuffles].sum(axis=1))
        yield (
            key,
            (one[key] * other[key]).sum(axis=(1, 2)).round(12),
            {"control": round(matches.sum() / features, 12), "p": p},
        )
    taus = [
        kendalltau(a, b, alternative="greater")
        for a, b in zip(np.abs(first), np.abs(second), strict=True)
    ]
    test = {"p": np.nan_to_num(taus[0].pvalue, nan=1)} if len(first[tested]) == 1 else {}
    yield (
        ("kendall", None),
        np.nan_to_num([each.statistic for each in taus]),
        {"control": 0.0, **test},
    )


def _bounded(found: Finding) -> Finding:
    least = -1 if found.metric in ("spearman", "kendall") else 0
    found = found.replace(value=found.value and round(found.value, 12))
    return (
        found
        if found.low is None
        else found.replace(low=max(found.low, least), high=min(found.high or 0, 1))
    )


@check(
    of=ExplainerPair,
    measures=[
        SPEARMAN,
        KENDALL,
        TOP_K_OVERLAP,
        RANK_AGREEMENT,
        SIGN_AGREEMENT,
        SIGNED_RANK_AGREEMENT,
    ],
)
def agreement(pair: ExplainerPair, settings: Explanations, seed: int) -> Iterator[Finding]:
    first, second = pair.first, pair.second

    def where(k: int | None, **scope: str) -> Where:
        return first.where(versus=second.explainer.name, **scope) | ({"k": k} if k else {})

    if first.spatial:
        scores = first.scores("spearman", rank_correlations(first.values, second.values), "signed")
        unrelated = rank_correlations(first.values, np.roll(second.values, len(first) // 2, axis=0))
        yield scores.finding(where(None, scope="case"), control=unrelated.mean())
        return
    weights = first.sample.weights
    means: list[np.ndarray] = [
        weights.matrix[weights.units, : 1 + _RESAMPLES].T @ np.abs(each.values)
        for each in (first, second)
    ]
    for (name, k), values, test in _measures(means[0], means[1], False, slice(1), seed):
        found = from_resamples(values, "linear", first.sample.predictions.sizes())
        yield _bounded(
            replace(found, method="subject bootstrap, features permuted").finding(
                name, where=where(k), **test
            )
        )
    if first.explainer.per_case and second.explainer.per_case:
        signed = first.explainer.signed and second.explainer.signed
        for (name, k), values, test in _measures(
            first.values, second.values, signed, slice(None), seed
        ):
            yield _bounded(first.scores(name, values).finding(where(k, scope="case"), **test))


@check(of=ModelsOnCohort, measures=[CONSENSUS_RANK])
def consensus(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Each feature's mean rank over the tree importances of several models, with their range."""
    findings = [
        f
        for f in models.findings
        if f.where.get("explainer") == "tree-importance"
        and f.metric == "importance"
        and f.status == "ok"
    ]
    by_model: dict[str | None, list[str]] = {}
    for each in findings:  # which come from the most important down
        by_model.setdefault(each.model, []).append(str(each.where["feature"]))
    if len(by_model) < 2:
        return
    shared = [
        name
        for name in next(iter(by_model.values()))
        if all(name in own for own in by_model.values())
    ]
    places = {name: [own.index(name) + 1 for own in by_model.values()] for name in shared}
    for name, own in sorted(places.items(), key=lambda pair: sum(pair[1])):
        yield Finding(
            metric="consensus_rank", where={"feature": name}, value=np.mean(own), low=min(own), high=max(own),
            control=(len(places) + 1) / 2, method=f"mean and range over {len(own)} models",
            cases=findings[0].cases, subjects=findings[0].subjects,
        )  # fmt: skip
