"""The compiled loops against plain Python and scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from xaudit.evaluation.stats import kernels


def splitmix64(counter):
    """Vigna's splitmix64.c from the state 0, in Python's integers."""
    bits = counter * 0x9E3779B97F4A7C15 % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def drawn_in_python(units, resample, seed):
    words = -(-units // 2)
    first = seed * 2**32 + resample * words + 1
    halves = [half for word in range(words) for half in divmod(splitmix64(first + word), 2**32)]
    return np.bincount([half * units // 2**32 for half in halves[:units]], minlength=units).tolist()


def test_the_generator_gives_the_published_stream():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [splitmix64(counter) for counter in (1, 2, 3)] == published
    assert [kernels._splitmix64(np.uint64(counter)) for counter in (1, 2, 3)] == published


@pytest.mark.parametrize("units", [1, 7, 10])
def test_each_resample_draws_as_many_units_as_there_are_from_its_own_stretch(units):
    counts = kernels.draw_counts(units, 130, 5)
    resamples = [drawn_in_python(units, resample, seed=5) for resample in range(1, 131)]
    assert counts.T.tolist() == [[1] * units, *resamples]


def test_weighted_totals_are_a_matrix_product():
    weights = np.array([[1, 2], [1, 0], [1, 3]], np.uint8)
    by_unit = np.array([[2.0, 0, 5], [0, 0, 0], [7, 0, 0]])
    totals = kernels.weighted_totals(
        weights,
        starts=np.array([0, 2, 2, 3]),
        cells=np.array([0, 2, 0]),
        values=np.array([2.0, 5, 7]),
        size=3,
    )
    assert totals.tolist() == (by_unit.T @ weights).tolist()


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (kernels.area_under_roc, roc_auc_score),
        (kernels.area_under_precision, average_precision_score),
    ],
)
def test_areas_match_scikit_learn_and_are_nan_without_positives(kernel, reference):
    scores = np.array([9, 8, 8, 7, 6, 6, 6, 2])
    last_of_tie = np.array([1, 0, 1, 1, 0, 0, 1, 1], bool)
    positive = np.array([1, 1, 0, 0, 1, 0, 1, 0], bool)
    units = np.array([3, 0, 1, 2, 0, 1, 4, 2])
    # All units once; uneven weights; the top case left out; and no positives.
    weights = np.array(
        [[1, 1, 1, 1, 1], [2, 1, 3, 1, 0], [1, 2, 1, 0, 3], [0, 1, 1, 0, 0]], np.uint8
    )
    expected = [reference(positive, scores, sample_weight=row[units] * 1.0) for row in weights[:3]]
    areas = kernel(weights.T.copy(), units, positive, last_of_tie)
    assert areas == pytest.approx([*expected, np.nan], nan_ok=True)
