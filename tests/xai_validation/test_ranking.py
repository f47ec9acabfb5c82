import numpy as np
from scipy.ndimage import label

from xaudit.xai_validation.ranking import pixel_ranks, ranks, reversed_ranks


def test_ranks_follow_the_signed_relevance():
    order = ranks(np.array([0.2, -5, 3]), np.random.default_rng(0))
    assert order.tolist() == [1, 2, 0]
    assert reversed_ranks(order).tolist() == [1, 0, 2]


def test_no_position_wins_a_tie():
    order = ranks(np.ones((3000, 3)), np.random.default_rng(0))
    assert np.allclose(order.mean(axis=0), 1, atol=0.05)


def test_a_pixels_rank_is_the_share_of_pixels_that_are_more_relevant():
    order = pixel_ranks(np.array([[1.0, 4], [3, 2]]), np.random.default_rng(0))
    assert order.tolist() == [[0.75, 0], [0.25, 0.5]]


def test_tied_pixels_are_removed_in_a_few_patches():
    order = pixel_ranks(np.zeros((64, 64)), np.random.default_rng(0))
    _, patches = label(order < 0.25)
    assert patches < 10  # scattered pixels would make about 500
