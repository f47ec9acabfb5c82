"""Kinds of patient that the model explains in different ways."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, count, cross_count
from xaudit.evaluation.check import NotApplicable, Output, check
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
from xaudit.xai_validation import clustering
from xaudit.xai_validation.explained import Chosen
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import AllExplainers

_LEAST_CASES, _MOST_CASES, _LEAST_SUBJECTS = 50, 5000, 10
_FEATURES_PROFILED, _MAP_CELLS = 8, 24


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
def subgroups(everyone: AllExplainers, settings: Explanations, seed: int) -> Iterator[Output]:
    """One fold's model explains every case, or the clusters would be the folds.

    A subject counts once, or the clusters would be people.
    """
    if not (settings.subgroups and any(each.per_case for each in everyone.named)):
        raise NotApplicable("it was not asked for")
    chosen = everyone.chosen
    explainers = [
        each.explainer for each in everyone.scores if each.explainer.per_case and not each.spatial
    ]
    chosen = chosen.few(min(count(chosen.sample.predictions.subjects), _MOST_CASES), seed)
    if len(chosen) < _LEAST_CASES or not explainers:
        raise Undefined(f"it needs an explainer of tables and {_LEAST_CASES} explained subjects")
    batch = chosen.as_one_batch(chosen.sample.predictions.targets[-1])
    parts = {}
    for explainer in explainers:
        found = explainer.explain(batch)
        values = (
            found.values
            if found.by_class is None
            else found.by_class[:, :, 1:].reshape(len(chosen), -1)
        )
        parts[explainer.name] = values / (
            np.sqrt(values.var(axis=0).sum()) or 1
        )  # an equal say for each
    embeddings = {" + ".join(parts): np.hstack(list(parts.values()))} | parts

    for at, (name, embedding) in enumerate(chosen.track("subgroups", embeddings.items())):
        methods = ["k-means"] if at else list(clustering.METHODS)
        for method, result in clustering.discover(
            embedding, methods, seeds.derive(seed, "subgroups")
        ).items():
            findings = list(
                _quality(chosen, result, {"embedding": name, "clustering": method}, seed)
            )
            yield from findings
            if (at, method) == (0, "k-means"):
                yield findings[0].replace(where={})
                if (findings[0].value or 0) > 1:
                    yield from _profiles(
                        chosen, result, np.abs(parts[explainers[0].name]).mean(axis=0)
                    )


def _majority(clusters: Ints, labels: Ints) -> Floats:
    """Whether each case has its cluster's commonest label."""
    return 1.0 * (
        cross_count(clusters + 1, labels, labels.max() + 1).argmax(axis=1)[clusters + 1] == labels
    )


def _quality(
    chosen: Chosen, result: clustering.Clustering, where: Where, seed: int
) -> Iterator[Finding]:
    labels, random = chosen.sample.predictions.labels, seeds.generator(seed, "purity")
    sizes: dict[str, Any] = dict(
        zip(("cases", "subjects"), chosen.sample.predictions.sizes(), strict=True)
    )
    silhouette = chosen.scores(
        "silhouette", clustering.silhouettes(result.points, result.clusters), "signed"
    )
    p = permutation_p(silhouette.values.mean(), result.null)
    found = int(result.clusters.max()) + 1 if p <= 0.05 else 1
    note = None if found > 1 else "there are no subgroups: data without any cluster as well"
    yield Finding(
        metric="subgroups",
        where=where,
        value=found,
        p=p,
        control=1,
        method="uniform null",
        note=note,
        **sizes,
    )
    yield silhouette.finding(where, control=result.null.mean(), p=p)

    purity = chosen.scores("purity", _majority(result.clusters, labels), "rate")
    null = np.array(
        [_majority(result.clusters, random.permutation(labels)).mean() for _ in range(199)]
    )
    yield purity.finding(where, control=null.mean(), p=permutation_p(purity.values.mean(), null))
    stability = result.stability
    yield Finding(
        metric="cluster_stability",
        where=where,
        value=stability.mean(),
        low=stability.min(),
        high=stability.max(),
        control=result.null_stability,
        method=f"mean and range over {len(stability)} reruns",
        **sizes,
    )


def _profiles(
    chosen: Chosen, result: clustering.Clustering, importance: Floats
) -> Iterator[Output]:
    predictions = chosen.sample.predictions
    order = np.argsort(-importance.reshape(chosen.inputs.shape[1], -1).sum(axis=1))
    table = (
        chosen.inputs.iloc[:, order]
        .select_dtypes(["number", "bool"])
        .iloc[:, :_FEATURES_PROFILED]
        .astype(float)
    )
    scores = (table - table.mean()) / table.std().replace(0, 1)
    by_size = pd.Series(result.clusters).value_counts()
    numbers = np.zeros(len(chosen), int)
    for number, cluster in enumerate(by_size.index[by_size >= _LEAST_SUBJECTS], 1):
        members = result.clusters == cluster
        where: Where = {"subgroup": number}
        numbers[members] = number
        yield chosen.scores("subgroup_share", members, "rate").finding(where)
        for target in predictions.targets:
            ill = chosen.scores("subgroup_prevalence", predictions.labels == target, "rate")
            yield ill.take(members).finding(
                where | predictions.narrow(target), control=ill.values.mean()
            )
        for name, column in scores.items():
            yield (
                chosen.scores("subgroup_profile", column.to_numpy())
                .take(members)
                .finding(where | {"feature": name}, control=0.0)
            )
    cells = (
        _MAP_CELLS * (result.points - result.points.min(axis=0)) / np.ptp(result.points, axis=0)
    ).round()
    spots, counts = np.unique(np.column_stack([cells, numbers]), axis=0, return_counts=True)
    yield Curve(
        kind="subgroup_map",
        series=dict(
            zip(("x", "y", "subgroup", "count"), [*spots.T.tolist(), counts.tolist()], strict=True)
        ),
    )
