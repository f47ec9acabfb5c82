"""Clusters in a UMAP projection, judged against data of the same spread that have none.

UMAP draws islands from noise, so a silhouette means little until it beats that null.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from xaudit.data.arrays import Floats, Ints

K_MEANS = "k-means"

_NULL_DRAWS = 19  # the fewest with which p can reach 0.05
_RERUNS = 3
_MOST_CLUSTERS = 8
_UMAP_EPOCHS = 200
_STARTS = 2  # of k-means, from different centres
_SMALLEST_DENSE_CLUSTER = 10
_MOST_DENSE_CLUSTERS = 20

# method(points, seed) gives each point's cluster, from 0, or -1 for a point in none.
Method = Callable[[Floats, int], Ints]


def project(embedding: Floats, seed: int) -> Floats:
    """Cases × 2, by UMAP (McInnes et al. 2018)."""
    from umap import UMAP

    with warnings.catch_warnings(action="ignore"):
        umap = UMAP(n_epochs=_UMAP_EPOCHS, random_state=seed)
        return umap.fit_transform(embedding).astype(float)


def silhouettes(points: Floats, clusters: Ints) -> Floats:
    """Each point's silhouette: 0 for one in no cluster, and for all where there is only one."""
    values = np.zeros(len(points))
    clustered = clusters >= 0
    if len(np.unique(clusters[clustered])) > 1:
        values[clustered] = silhouette_samples(points[clustered], clusters[clustered])
    return values


def k_means(points: Floats, seed: int) -> Ints:
    """With the number of clusters that has the best silhouette."""
    candidates = [
        KMeans(k, n_init=_STARTS, random_state=seed).fit_predict(points)
        for k in range(2, _MOST_CLUSTERS + 1)
    ]
    return max(candidates, key=lambda clusters: silhouettes(points, clusters).mean())


def hdbscan(points: Floats, seed: int) -> Ints:
    """By density, which needs no seed and can leave points out."""
    smallest = max(_SMALLEST_DENSE_CLUSTER, len(points) // _MOST_DENSE_CLUSTERS)
    return HDBSCAN(min_cluster_size=smallest, copy=True).fit_predict(points)


def spectral(points: Floats, seed: int) -> Ints:
    """An RBF kernel as wide as the median distance, and as many clusters as k-means finds."""
    gamma = 1 / (2 * np.median(pdist(points)) ** 2)
    k = k_means(points, seed).max() + 1
    return SpectralClustering(k, gamma=gamma, n_init=_STARTS, random_state=seed).fit_predict(points)


METHODS: dict[str, Method] = {K_MEANS: k_means, "hdbscan": hdbscan, "spectral": spectral}


@dataclass(frozen=True, eq=False)
class Clustering:
    """What one method finds in a projection, and what it finds where there is nothing.

    Attributes:
        points: Each case's place in the projection.
        clusters: Each case's cluster.
        silhouettes: Each case's silhouette.
        null_silhouettes: The mean silhouette of each cloud without clusters.
        stability: The adjusted Rand index of each rerun on four fifths of the cases.
        null_stability: Its mean for one of those clouds.
    """

    points: Floats
    clusters: Ints
    silhouettes: Floats
    null_silhouettes: Floats
    stability: Floats
    null_stability: float


def discover(embedding: Floats, methods: Iterable[str], seed: int) -> dict[str, Clustering]:
    """Cluster the projection of cases × attributions by each of the named `METHODS`."""
    rng = np.random.default_rng(seed)
    cases = len(embedding)
    clouds = _uniform_clouds(embedding, rng)
    subsets = [rng.permutation(cases)[: cases * 4 // 5] for _ in range(_RERUNS)]

    # Projections are the slow part, and so every method works on the same ones.
    points = project(embedding, seed)
    null_points = [project(cloud, seed) for cloud in clouds]
    reruns = [project(embedding[rows], seed + 1) for rows in subsets]
    null_reruns = [project(clouds[0][rows], seed + 1) for rows in subsets]

    def stability(method: Method, clusters: Ints, projections: list[Floats]) -> Floats:
        indices = [
            adjusted_rand_score(clusters[rows], method(projection, seed))
            for rows, projection in zip(subsets, projections, strict=True)
        ]
        return np.array(indices)

    def judge(method: Method) -> Clustering:
        clusters = method(points, seed)
        null_clusters = [method(projection, seed) for projection in null_points]
        null_silhouettes = np.array(list(map(silhouettes, null_points, null_clusters)))
        return Clustering(
            points=points,
            clusters=clusters,
            silhouettes=silhouettes(points, clusters),
            null_silhouettes=null_silhouettes.mean(axis=1),
            stability=stability(method, clusters, reruns),
            null_stability=float(stability(method, null_clusters[0], null_reruns).mean()),
        )

    return {name: judge(METHODS[name]) for name in methods}


def _uniform_clouds(embedding: Floats, rng: np.random.Generator) -> list[Floats]:
    """Uniform along each principal axis, as in the gap statistic (Tibshirani et al. 2001).

    Of all shapes with a single peak, that is the one that looks most clustered.
    """
    spreads = np.linalg.svd(embedding - embedding.mean(axis=0), compute_uv=False)
    shape = (len(embedding), len(spreads))
    return [rng.uniform(-1, 1, shape) * spreads for _ in range(_NULL_DRAWS)]
