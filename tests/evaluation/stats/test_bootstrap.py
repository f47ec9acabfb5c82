"""The subject bootstrap and its weights."""

import numpy as np
import pytest

from xaudit import seeds
from xaudit.evaluation.stats.bootstrap import Weights, bootstrap, ratio, unweighted
from xaudit.evaluation.stats.kernels import draw_counts

# Four cases of three subjects, under the estimate's weights and two resamples.
WEIGHTS = Weights(np.array([[1, 2, 0], [1, 0, 0], [1, 1, 3]], np.uint8), np.array([0, 0, 1, 2]))


def test_totals_count_cases_or_sum_values_by_cell():
    cells = np.array([0, 0, 2, 0])
    assert WEIGHTS.totals(cells, 4).tolist() == [[3, 5, 3], [0, 0, 0], [1, 0, 0], [0, 0, 0]]
    sums = WEIGHTS.totals(cells, 3, np.array([1, 2, 4, 8]))
    assert sums.tolist() == [[11, 14, 24], [0, 0, 0], [4, 0, 0]]


def test_a_mean_is_over_cases_and_that_of_a_mask_is_a_share():
    assert WEIGHTS.mean(np.array([1.0, 2, 4, 8])) == pytest.approx([15 / 4, 14 / 5, 8])
    assert WEIGHTS.mean(np.array([True, True, False, False])) == pytest.approx([2 / 4, 4 / 5, 0])


def test_a_resample_that_drew_none_of_the_cases_has_no_mean():
    part = WEIGHTS.take(np.array([2, 0]))
    assert part.mean(np.array([4.0, 1])) == pytest.approx([2.5, 1, np.nan], nan_ok=True)


def test_without_resamples_there_is_only_the_estimate():
    assert unweighted(3).totals(np.array([0, 1, 1]), 2).tolist() == [[1], [2]]


def test_a_ratio_is_nan_only_over_nothing():
    quotients = ratio(np.array([1.0, 1, 0]), np.array([0.5, 0, 0]))
    assert quotients == pytest.approx([2, np.nan, np.nan], nan_ok=True)


def test_a_subjects_cases_are_drawn_together_under_the_seed():
    weights = bootstrap(np.array([9, 4, 9, 6]), resamples=20, seed=1)
    assert weights.units.tolist() == [2, 0, 2, 1]
    assert np.array_equal(weights.matrix, draw_counts(3, 20, seeds.derive(1, "bootstrap")))


def test_the_next_model_reuses_the_draws():
    first = bootstrap(np.arange(5), resamples=20, seed=1)
    assert bootstrap(np.arange(5), resamples=20, seed=1).matrix is first.matrix


def test_the_resampled_variance_of_a_mean_is_the_textbooks():
    values = np.arange(50.0)
    means = bootstrap(np.arange(50), resamples=20_000, seed=0).mean(values)
    assert means[1:].var() == pytest.approx(values.var() / 50, rel=0.03)


def test_too_many_subjects_are_drawn_in_even_bundles(monkeypatch):
    monkeypatch.setattr("xaudit.evaluation.stats.bootstrap.MAX_WEIGHTS", 6 * 20)
    assert bootstrap(np.arange(6), resamples=20, seed=0).units.tolist() == [0, 1, 2, 3, 4, 5]
    subjects = np.repeat(np.arange(18), 2)
    bundled = bootstrap(subjects, resamples=20, seed=0)
    places = seeds.generator(0, "bundles").permutation(18)
    assert bundled.matrix.shape == (6, 21)
    assert bundled.units.tolist() == (places % 6)[subjects].tolist()
