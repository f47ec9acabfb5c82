import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from xaudit.xai_validation import clustering


def test_structureless_data_has_no_subgroups():
    noise = np.random.default_rng(0).normal(size=(150, 5))
    result = clustering.discover(noise, ["k-means"], seed=0)["k-means"]
    assert result.silhouettes.mean() < result.null_silhouettes.max()


@pytest.mark.parametrize("method", clustering.METHODS)
def test_each_method_finds_three_planted_clusters(method):
    kinds = np.arange(60) % 3
    centres = np.array([[0, 0], [30, 0], [0, 30]])
    points = centres[kinds] + np.random.default_rng(0).normal(size=(60, 2))
    assert adjusted_rand_score(kinds, clustering.METHODS[method](points, 0)) == 1


def test_a_point_in_no_cluster_has_a_silhouette_of_zero():
    points = np.array([[0.0], [0], [4], [4], [99]])
    assert clustering.silhouettes(points, np.array([0, 0, 1, 1, -1])).tolist() == [1, 1, 1, 1, 0]
    assert clustering.silhouettes(points, np.zeros(5, int)).tolist() == [0] * 5
