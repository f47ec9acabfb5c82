"""Kinds of patient that the model explains in different ways."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, Mask, count, cross_count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.intervals import Undefined, permutation_p
from xaudit.record.finding import Curve, Finding, Where
from xaudit.record.measures.subgroups import (
    CLUSTER_STABILITY,
    PURITY,
    SILHOUETTE,
    SUBGROUP_PREVALENCE,
    SUBGROUP_PROFILE,
    SUBGROUP_SHARE,
    SUBGROUPS,
)
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explained import Chosen, Outputs
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import AllExplainers

if TYPE_CHECKING:
    from xaudit.xai_validation.clustering import Clustering

_FEWEST_CASES = 50
_MOST_CASES = 5000
_ALPHA = 0.05
_LABEL_SHUFFLES = 199
_FEATURES_PROFILED = 8
_MAP_CELLS = 24  # along each axis


@check(
    of=AllExplainers,
    measures=[
        SUBGROUPS,
        SILHOUETTE,
        PURITY,
        CLUSTER_STABILITY,
        SUBGROUP_SHARE,
        SUBGROUP_PREVALENCE,
        SUBGROUP_PROFILE,
    ],
)
def attribution_subgroups(explainers: AllExplainers, settings: Explanations, seed: int) -> Outputs:
    """Looks for clusters of patients whose predictions are explained in different ways.

    One fold's model explains every case, or the clusters would be the folds. A subject counts
    once, or the clusters would be people.
    """
    if not settings.subgroups:
        raise NotApplicable("it was not asked for")
    if not any(explainer.per_case for explainer in explainers.named):
        raise NotApplicable("no explainer gives each case its own attributions")
    usable = [
        explained.explainer
        for explained in explainers.scores
        if explained.explainer.per_case and not explained.spatial
    ]
    subjects = count(explainers.chosen.sample.predictions.subjects)
    chosen = explainers.chosen.few(min(subjects, _MOST_CASES), seed)
    if len(chosen) < _FEWEST_CASES or not usable:
        raise Undefined(f"it needs an explainer of tables and {_FEWEST_CASES} explained subjects")

    from xaudit.xai_validation.clustering import K_MEANS, METHODS, discover

    by_explainer = _embeddings(chosen, usable)
    joint = " + ".join(by_explainer)
    embeddings = {joint: np.hstack(list(by_explainer.values()))} | by_explainer
    for name, embedding in chosen.track(SUBGROUPS.name, embeddings.items()):
        methods = list(METHODS) if name == joint else [K_MEANS]
        clusterings = discover(embedding, methods, seeds.derive(seed, "subgroups"))
        for method, clustering in clusterings.items():
            where: Where = {"embedding": name, "clustering": method}
            yield _subgroup_count(chosen, clustering, where)
            yield from _quality(chosen, clustering, where, seed)
            if name == joint and method == K_MEANS:
                yield from _headline(chosen, clustering, by_explainer[usable[0].name])


def _embeddings(chosen: Chosen, explainers: Sequence[Explainer]) -> dict[str, Floats]:
    """Each explainer's attributions toward the same class, scaled to an equal say."""
    batch = chosen.as_one_batch(chosen.sample.predictions.targets[-1])
    embeddings = {}
    for explainer in explainers:
        attribution = explainer.explain(batch)
        values = attribution.values
        if attribution.by_class is not None:
            # The classes' values sum to 0, so those of the first add nothing.
            values = attribution.by_class[:, :, 1:].reshape(len(chosen), -1)
        spread = np.sqrt(values.var(axis=0).sum())
        embeddings[explainer.name] = values / spread if spread > 0 else values
    return embeddings


def _p_of_clusters(clustering: "Clustering") -> float:
    return permutation_p(clustering.silhouettes.mean(), clustering.null_silhouettes)


def _real_clusters(clustering: "Clustering") -> int:
    """Their number, or 1 if data without any do as well."""
    if _p_of_clusters(clustering) > _ALPHA:
        return 1
    return int(clustering.clusters.max()) + 1


def _subgroup_count(chosen: Chosen, clustering: "Clustering", where: Where) -> Finding:
    cases, subjects = chosen.sample.predictions.sizes()
    clusters = _real_clusters(clustering)
    return Finding(
        metric=SUBGROUPS.name,
        where=where,
        value=clusters,
        p=_p_of_clusters(clustering),
        control=1,
        method="uniform null",
        note=None if clusters > 1 else "there are no subgroups: data without any cluster as well",
        cases=cases,
        subjects=subjects,
    )


def _quality(
    chosen: Chosen, clustering: "Clustering", where: Where, seed: int
) -> Iterator[Finding]:
    """How distinct the clusters are, how well they follow the label, and how stable they are."""
    silhouettes = chosen.scores(SILHOUETTE, clustering.silhouettes, "signed")
    by_chance = clustering.null_silhouettes.mean()
    yield silhouettes.finding(where, control=by_chance, p=_p_of_clusters(clustering))

    labels = chosen.sample.predictions.labels
    rng = seeds.generator(seed, "purity")
    purity = chosen.scores(PURITY, _has_commonest_label(clustering.clusters, labels), "rate")
    shuffles = [rng.permutation(labels) for _ in range(_LABEL_SHUFFLES)]
    null = np.mean([_has_commonest_label(clustering.clusters, shuffle) for shuffle in shuffles], 1)
    yield purity.finding(where, control=null.mean(), p=permutation_p(purity.values.mean(), null))

    cases, subjects = chosen.sample.predictions.sizes()
    yield Finding(
        metric=CLUSTER_STABILITY.name,
        where=where,
        value=clustering.stability.mean(),
        low=clustering.stability.min(),
        high=clustering.stability.max(),
        control=clustering.null_stability,
        method=f"mean and range over {len(clustering.stability)} reruns",
        cases=cases,
        subjects=subjects,
    )


def _has_commonest_label(clusters: Ints, labels: Ints) -> Mask:
    """Whether each case has that of its cluster."""
    codes = clusters + 1  # the cases in no cluster, at -1, count as one more
    commonest = cross_count(codes, labels, labels.max() + 1).argmax(axis=1)
    return commonest[codes] == labels


def _headline(chosen: Chosen, clustering: "Clustering", embedding: Floats) -> Outputs:
    """The number of subgroups and, if there are any, who is in them. The largest is number 1."""
    yield _subgroup_count(chosen, clustering, where={})
    if _real_clusters(clustering) <= 1:
        return
    subjects = chosen.sample.predictions.subjects
    largest_first = pd.Series(clustering.clusters).value_counts().index
    clusters = [clustering.clusters == cluster for cluster in largest_first]
    shown = [members for members in clusters if count(subjects[members]) >= SUBJECTS_PER_SUMMARY]

    z_scores = _main_features(chosen.inputs, embedding)
    numbers = np.zeros(len(chosen), int)  # 0 for a case whose cluster is too small to be shown
    for number, members in enumerate(shown, start=1):
        numbers[members] = number
        yield from _profile(chosen, members, z_scores, where={"subgroup": number})
    yield _map(clustering.points, numbers)


def _main_features(inputs: pd.DataFrame, embedding: Floats) -> pd.DataFrame:
    """The numeric features with the largest attributions, as z-scores."""
    by_feature_and_class = np.abs(embedding).mean(axis=0).reshape(inputs.shape[1], -1)
    most_important_first = inputs.iloc[:, np.argsort(-by_feature_and_class.sum(axis=1))]
    numeric = most_important_first.select_dtypes(["number", "bool"])
    table = numeric.iloc[:, :_FEATURES_PROFILED].astype(float)
    return (table - table.mean()) / table.std().replace(0, 1)


def _profile(
    chosen: Chosen, members: Mask, z_scores: pd.DataFrame, where: Where
) -> Iterator[Finding]:
    """One subgroup's size, prevalence and mean features."""
    predictions = chosen.sample.predictions
    yield chosen.scores(SUBGROUP_SHARE, members, "rate").finding(where)
    for target in predictions.targets:
        has_class = predictions.labels == target
        scores = chosen.scores(SUBGROUP_PREVALENCE, has_class, "rate").take(members)
        yield scores.finding(where | predictions.narrow(target), control=has_class.mean())
    too_few = Undefined(f"fewer than {SUBJECTS_PER_SUMMARY} of its subjects have a value")
    for feature, column in z_scores.items():
        scores = chosen.scores(SUBGROUP_PROFILE, column).take(members)
        if scores.subject_count() < SUBJECTS_PER_SUMMARY:
            yield too_few.finding(SUBGROUP_PROFILE, where=where | {"feature": feature})
        else:
            yield scores.finding(where | {"feature": feature}, control=0.0)


def _map(points: Floats, numbers: Ints) -> Curve:
    """How many cases of each subgroup lie in each cell of a grid over the projection."""
    cells = (_MAP_CELLS * (points - points.min(axis=0)) / np.ptp(points, axis=0)).round()
    spots, counts = np.unique(np.column_stack([cells, numbers]), axis=0, return_counts=True)
    x, y, subgroup = spots.T.tolist()
    series = {"x": x, "y": y, "subgroup": subgroup, "count": counts.tolist()}
    return Curve(kind="subgroup_map", series=series)
