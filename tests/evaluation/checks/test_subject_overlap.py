import numpy as np
import pytest
from check_targets import cohort_with, fold_of, run, under_test, why_not
from helpers import audit, flagged

from xaudit.evaluation.checks.subject_overlap import subject_overlap
from xaudit.fixtures.dementia import dementia_cohort

LABELS = [0, 1] * 3
HALVES = fold_of([0, 1, 2], [3, 4, 5])
NO_IDS = frozenset({"main"})


def test_subjects_on_both_sides_are_counted_once_each():
    cohort = cohort_with(LABELS, subjects=[0, 1, 2, 0, 0, 2])
    (flag,) = run(subject_overlap, under_test(cohort, HALVES))
    assert (flag.kind, flag.severity) == ("subject_overlap", "high")
    assert flag.message == (
        "2 of the subjects tested are also in the training data, so the model can score by "
        "recognising people. Split by subject."
    )


def test_a_split_by_subject_is_sound():
    cohort = cohort_with(LABELS, subjects=[0, 0, 1, 2, 2, 3])
    assert run(subject_overlap, under_test(cohort, HALVES)) == []


def test_tuning_cases_count_as_seen():
    cohort = cohort_with(LABELS, subjects=[0, 1, 2, 2, 3, 4])
    assert run(subject_overlap, under_test(cohort, fold_of([], [3, 4, 5], tune=[2])))


def test_every_fold_is_looked_at():
    cohort = cohort_with(LABELS, subjects=[0, 1, 2, 2, 3, 4])
    assert run(subject_overlap, under_test(cohort, fold_of([], [4, 5]), HALVES))


@pytest.mark.parametrize(
    ("trains", "external", "words"),
    [
        (True, True, "the training data"),
        (True, False, "the training data"),
        (False, False, "the training data"),
        (False, True, "another cohort"),
    ],
)
def test_the_other_side_is_named(trains, external, words):
    cohort = cohort_with(LABELS, subjects=[0, 1, 2, 2, 3, 4])
    (flag,) = run(subject_overlap, under_test(cohort, HALVES, trains=trains, external=external))
    assert f"also in {words}, so" in flag.message


def test_it_does_not_apply_where_all_cases_are_tested():
    assert "no training cases" in why_not(subject_overlap, under_test(cohort_with(LABELS)))


def test_it_does_not_apply_without_ids_or_scans():
    cohort = cohort_with(LABELS, unidentified=NO_IDS)
    assert "no scans to go by" in why_not(subject_overlap, under_test(cohort, HALVES))


def test_ids_are_needed_on_both_sides_but_not_in_a_cohort_that_is_on_neither():
    sources = ["main"] * 4 + ["away"] * 2
    cohort = cohort_with(LABELS, sources=sources, unidentified=frozenset({"away"}))
    assert run(subject_overlap, under_test(cohort, fold_of([0, 1], [2, 3]))) == []
    assert why_not(subject_overlap, under_test(cohort, fold_of([0, 1, 2, 3], [4, 5])))
    assert why_not(subject_overlap, under_test(cohort, fold_of([4, 5], [0, 1, 2, 3])))


def test_without_ids_the_scans_are_gone_by():
    looks = np.array([0, 1, 2, 2, 3, 4])
    linked = cohort_with(LABELS, subjects=looks, likeness=looks, unidentified=NO_IDS)
    (flag,) = run(subject_overlap, under_test(linked, HALVES))
    assert "the training data, going by the look of their scans, so" in flag.message
    unlike = cohort_with(LABELS, likeness=np.arange(6), unidentified=NO_IDS)
    assert run(subject_overlap, under_test(unlike, HALVES)) == []


def test_lookalikes_that_were_not_taken_as_one_person_leave_it_open():
    cohort = cohort_with(LABELS, likeness=np.array([0, 1, 2, 2, 3, 4]), unidentified=NO_IDS)
    assert "look alike" in why_not(subject_overlap, under_test(cohort, HALVES))


def test_an_audit_flags_visits_on_both_sides_of_a_given_split():
    visits = dementia_cohort(100, visits=2).assign(part=["train", "test"] * 100)
    result = audit("logistic", visits, explainers=[], data={"split": "part"})
    assert flagged(result, "subject_overlap")
