"""What an explanation should survive, and what it should not. Each check explains a sample again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from xaudit import seeds
from xaudit.data.cohort import Floats
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.noise import add_image_noise, add_noise
from xaudit.record.finding import Finding
from xaudit.record.measures.explanations import FOLD_CONSISTENCY, RANDOMISATION, STABILITY
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations

Outputs = Iterator[Output | CaseScores]


def correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's, case by case. Two constant explanations score 1, and one constant one 0."""
    first, second = (each.reshape(len(each), -1).astype(float) for each in (first, second))
    flat = [np.ptp(each, axis=1) == 0 for each in (first, second)]
    first, second = (each - each.mean(axis=1, keepdims=True) for each in (first, second))
    scale = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    either = flat[0] | flat[1]
    return np.where(
        either, flat[0] & flat[1], (first * second).sum(axis=1) / np.where(either, 1, scale)
    )


def rank_correlations(first: Floats, second: Floats) -> Floats:
    return correlations(
        *(rankdata(each.reshape(len(each), -1), axis=1) for each in (first, second))
    )


def _not_run(metric: str, explained: Explained, reason: str) -> Finding:
    return Finding(metric=metric, where=explained.where(), status="not_run", reason=reason)


def _similarity(metric: str, few: Explained, batches: list[Batch]) -> Outputs:
    """The control is how like another case's explanation each one is."""
    again = np.concatenate(
        [few.explainer.explain(batch).values for batch in few.track(metric, batches)]
    )
    scores = few.scores(metric, correlations(few.values, again), "signed")
    yield scores.finding(
        control=correlations(few.values, np.roll(again, len(again) // 2, axis=0)).mean()
    )
    yield scores


@check(of=Explained, measures=[STABILITY])
def stability(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    if explained.explainer.reads == "nothing":
        yield _not_run("stability", explained, "attributions in a file cannot be recomputed")
        return
    few, batches = explained.few(settings.costly, seed), []
    for batch in few.batches:
        if few.spatial:
            noisy = add_image_noise(batch.cases, batch.model.size, settings.noise, batch.seed)
        else:
            noisy = add_noise(
                batch.cases, batch.fit.reference()[batch.cases.columns], settings.noise, batch.seed
            )
        batches.append(batch.on(noisy))
    yield from _similarity("stability", few, batches)


@check(of=Explained, measures=[FOLD_CONSISTENCY])
def consistency(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """The same cases, explained by the model of the next fold."""
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    fits = list(explained.trial.fits)
    if len(fits) > 1 and explained.explainer.reads != "nothing":
        few, batches = explained.few(settings.costly, seed), []
        for batch in few.batches:
            other = fits[(fits.index(batch.fit) + 1) % len(fits)]
            batches.append(replace(batch.on(batch.cases, other.model), fit=other))
        yield from _similarity("fold_consistency", few, batches)


@check(of=Explained, measures=[RANDOMISATION])
def randomisation(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Rank correlation of the attributions' sizes, before and after the weights are scrambled."""
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    network, reads = explained.batches[0].model.network, explained.explainer.reads
    if not explained.spatial and (network is None or network.stand_in):
        return
    reachable = network and network.differentiable and (reads == "network" or not network.stand_in)
    if reads == "nothing" or not (network and reachable and list(network.module.parameters())):
        yield _not_run(
            "randomisation", explained, "the explainer reads no weights that can be scrambled"
        )
        return
    from xaudit.xai_validation.perturbation.weight_scrambling import scrambled_attributions

    few, folds = explained.few(settings.costly, seed), []
    for batch, attribution in few.track("randomisation", few.folds):
        shares, stages = scrambled_attributions(
            few.explainer, batch, attribution.layers, seeds.derive(seed, "scramble")
        )
        folds.append(
            [
                rank_correlations(np.abs(attribution.values), np.abs(np.nan_to_num(each)))
                for each in stages
            ]
        )
    for share, values in zip(shares, np.hstack(folds), strict=True):
        scores = few.scores("randomisation", values, "signed")
        yield scores.finding({"scrambled": round(float(share), 2)}, control=0.0)
    yield scores.finding(control=0.0)
    yield scores
