import numpy as np
import pandas as pd
import pytest
from check_targets import cohort_with, fold_of, run, under_test, why_not
from helpers import audit, flagged

from xaudit.evaluation.checks.duplicate_rows import duplicate_rows
from xaudit.fixtures.dementia import dementia_cohort

LABELS = [0, 1] * 105
SPLIT = fold_of(range(10), range(10, 210))


def with_copies(copies, **fields):
    """Ten training rows, and 200 to test, of which some are copies of those."""
    values = np.random.default_rng(0).normal(size=(210, 4))
    values[10 : 10 + copies] = values[:copies]
    return cohort_with(LABELS, dict(zip("wxyz", values.T, strict=True)), **fields)


def test_copies_across_the_split_are_counted():
    (flag,) = run(duplicate_rows, under_test(with_copies(3), SPLIT, SPLIT))
    assert flag.kind == "duplicate_rows"
    assert flag.message == (
        "3 of the 200 rows tested have an exact copy in the training data. Remove the copies, or "
        "give them one subject ID."
    )


@pytest.mark.parametrize(("copies", "severity"), [(1, "medium"), (2, "medium"), (3, "high")])
def test_more_than_one_in_a_hundred_is_grave(copies, severity):
    (flag,) = run(duplicate_rows, under_test(with_copies(copies), SPLIT))
    assert flag.severity == severity


def test_different_rows_are_sound():
    assert run(duplicate_rows, under_test(with_copies(0), SPLIT)) == []


def test_a_copy_under_the_same_subject_is_left_to_the_check_of_subjects():
    subjects = np.arange(210)
    subjects[10] = 0
    (flag,) = run(duplicate_rows, under_test(with_copies(2, subjects=subjects), SPLIT))
    assert flag.message.startswith("1 of the 200 rows")


def test_people_who_match_in_coarse_features_are_not_called_copies():
    cohort = cohort_with(LABELS, {"sex": LABELS, "smokes": [0, 0, 1] * 70})
    assert "coarse" in why_not(duplicate_rows, under_test(cohort, SPLIT))


def test_coarse_features_without_a_copy_are_sound():
    cohort = cohort_with([0, 1] * 2, {"sex": [0, 0, 1, 1], "smokes": [0, 1, 0, 1]})
    assert run(duplicate_rows, under_test(cohort, fold_of([0, 1], [2, 3]))) == []


def one_copy_among(distinct, columns):
    """The last row copies the first. In each column, a value of the other rows is unique."""
    values = [np.nan, *range(1, distinct), np.nan]
    cohort = cohort_with(np.arange(distinct + 1) % 2, dict.fromkeys(columns, values))
    return under_test(cohort, fold_of(range(distinct), [distinct]))


def test_coincidence_may_explain_less_than_one_copy_in_a_hundred():
    # Among d distinct rows of three columns, chance gives (d + 1)² / 2 / d³ matches.
    assert 53**2 / 2 / 52**3 < 0.01 < 52**2 / 2 / 51**3
    assert run(duplicate_rows, one_copy_among(52, "xyz"))
    assert why_not(duplicate_rows, one_copy_among(51, "xyz"))


def test_it_needs_features_two_sides_and_no_scans():
    scans = with_copies(3, likeness=np.arange(210))
    assert "scans" in why_not(duplicate_rows, under_test(scans, SPLIT))
    assert "no features" in why_not(duplicate_rows, under_test(cohort_with(LABELS), SPLIT))
    assert "no training cases" in why_not(duplicate_rows, under_test(with_copies(3)))


def test_an_audit_flags_copies_on_both_sides_of_a_given_split():
    once = dementia_cohort(100).assign(part="train")
    again = once.assign(part="test", subject="c" + once.subject)
    table = pd.concat([once, again], ignore_index=True)
    result = audit("logistic", table, explainers=[], data={"split": "part"})
    assert flagged(result, "duplicate_rows")
