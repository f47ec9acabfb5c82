import numpy as np
import pytest
from check_targets import cohort_with, fold_of, run, under_test, why_not

from xaudit.evaluation.checks.near_duplicates import near_duplicates

SPLIT = fold_of(range(10), range(10, 210))


def with_copies(copies):
    """Ten training scans, and 200 to test, of which some look like the first."""
    likeness = np.arange(210)
    likeness[10 : 10 + copies] = 0
    return cohort_with([0, 1] * 105, likeness=likeness)


def test_lookalikes_across_the_split_are_counted():
    (flag,) = run(near_duplicates, under_test(with_copies(3), SPLIT))
    assert flag.kind == "near_duplicates"
    assert flag.message.startswith(
        "3 of the 200 scans tested look like a copy, or another slice, of a scan in the training data;"
    )


@pytest.mark.parametrize(("copies", "severity"), [(1, "medium"), (2, "medium"), (3, "high")])
def test_more_than_one_in_a_hundred_is_grave(copies, severity):
    (flag,) = run(near_duplicates, under_test(with_copies(copies), SPLIT))
    assert flag.severity == severity


def test_a_scan_that_two_folds_test_counts_once():
    (flag,) = run(near_duplicates, under_test(with_copies(2), SPLIT, SPLIT))
    assert flag.message.startswith("2 of the 200 scans")


def test_lookalikes_on_one_side_are_sound():
    assert run(near_duplicates, under_test(with_copies(3), fold_of([1, 2], range(10, 210)))) == []


def test_it_needs_scans_and_two_sides():
    no_scans = cohort_with([0, 1] * 105)
    assert why_not(near_duplicates, under_test(no_scans, SPLIT)) == "there are no scans"
    assert "no training cases" in why_not(near_duplicates, under_test(with_copies(3)))
