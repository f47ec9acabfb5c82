"""Placements and their variance, worked by hand. Larger cases are compared with R."""

import numpy as np
import pytest
from helpers import predictions

from xaudit.evaluation.stats import delong

LABELS = np.array([0, 1, 0, 1, 0])
SCORES = [0.5, 0.5, 0.1, 0.9, 0.7]
# The positive at 0.5 beats one negative and ties with one, of three. The negative at 0.5 is beaten
# by one positive and ties with the other.
PLACEMENTS = np.array([0.75, 0.5, 1, 1, 0.5])


def test_placements_count_a_tie_half_for_either_class():
    assert delong.placements(predictions(LABELS, SCORES), 1) == pytest.approx(PLACEMENTS)
    assert delong.placements(predictions(LABELS, SCORES), 0) == pytest.approx(PLACEMENTS)


def test_with_one_case_a_subject_each_side_adds_the_variance_of_its_mean():
    expected = np.var([0.5, 1], ddof=1) / 2 + np.var([0.75, 1, 0.5], ddof=1) / 3
    assert delong.variance(PLACEMENTS, LABELS == 1, np.arange(5)) == pytest.approx(expected)


def test_a_subject_on_both_sides_adds_a_covariance():
    # Subjects 2, 5 and 8 add a = (0, -1/8, 1/8) and b = (0, -1/12, 1/12).
    subjects = np.array([2, 5, 8, 8, 5])
    expected = 2 * (2 / 64) + 3 / 2 * (2 / 144) + 2 * 3 / 2 * (2 / 96)
    assert delong.variance(PLACEMENTS, LABELS == 1, subjects) == pytest.approx(expected)


def test_sides_that_cancel_leave_no_variance():
    positive = np.array([True, True, False, False])
    assert delong.variance(np.array([1.0, 0, 0, 1]), positive, np.array([0, 1, 0, 1])) == 0


def test_the_method_is_named_for_the_cases():
    assert delong.method(predictions(LABELS, SCORES)) == "delong"
    assert delong.method(predictions(LABELS, SCORES, [0, 0, 1, 2, 3])) == "obuchowski"
