"""Splits and samples against their promises, hand-worked cases, and the same rules in plain Python."""

from collections import Counter
from dataclasses import FrozenInstanceError
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from xaudit import InputError
from xaudit.data.splits import Fold, hold_out, k_fold, sample

SEEDS = st.integers(0, 1000)
FOLDS = st.integers(2, 5)


@st.composite
def cohorts(draw):
    """Subjects and labels, both with gaps in their codes. There are at least five subjects."""
    people = draw(st.lists(st.integers(0, 60), min_size=5, max_size=25, unique=True))
    further_visits = draw(st.lists(st.sampled_from(people), max_size=25))
    subjects = draw(st.permutations(people + further_visits))
    labels = [draw(st.sampled_from([0, 1, 3])) for _ in subjects]
    return np.array(subjects), np.array(labels)


def one_class(size):
    """A case for each subject, all of one class."""
    return np.arange(size), np.zeros(size, int)


def parts(fold):
    return fold.train.tolist(), fold.tune.tolist(), fold.test.tolist()


def sizes(fold):
    return [len(part) for part in parts(fold)]


def shuffled_strata(subjects, labels, seed):
    """The subjects of each rarest label, in the order of one uniform draw a subject."""
    people = sorted(set(subjects))
    draws = dict(zip(people, default_rng(seed).random(len(people)), strict=True))
    class_sizes = Counter(labels)
    strata = {}
    for person in people:
        rarest = min(labels[subjects == person], key=class_sizes.get)
        strata.setdefault(rarest, []).append(person)
    return [sorted(stratum, key=draws.get) for stratum in strata.values()]


# Fold


def test_a_fold_has_no_tuning_cases_and_is_the_first_repeat_by_default():
    fold = Fold(np.array([2, 0]), np.array([1]))
    assert parts(fold) == ([2, 0], [], [1])
    assert fold.repeat == 0
    assert parts(fold.within(np.array([10, 20, 30]))) == ([30, 10], [], [20])


def test_the_cases_of_a_fold_are_its_three_parts_in_order():
    fold = Fold(train=np.array([7, 1]), test=np.array([4]), tune=np.array([9, 0]))
    assert fold.cases.tolist() == [0, 1, 4, 7, 9]


def test_a_fold_of_a_subset_is_placed_in_the_whole_cohort():
    fold = Fold(train=np.array([0, 3]), test=np.array([1]), tune=np.array([2]), repeat=4)
    placed = fold.within(np.array([10, 20, 30, 40]))
    assert parts(placed) == ([10, 40], [30], [20])
    assert placed.repeat == 4


def test_a_fold_cannot_be_changed_and_equals_only_itself():
    fold = Fold(np.array([0, 1]), np.array([2, 3]))
    twin = Fold(fold.train, fold.test, fold.tune)
    assert fold != twin
    assert len({fold, twin, fold}) == 2
    with pytest.raises(FrozenInstanceError):
        fold.repeat = 1


# k_fold


@given(cohorts(), FOLDS, SEEDS)
def test_folds_test_each_case_once_and_keep_subjects_whole(cohort, count, seed):
    subjects, labels = cohort
    everyone = list(range(len(labels)))
    folds = k_fold(subjects, labels, count, default_rng(seed))
    assert len(folds) == count
    assert sorted(np.concatenate([fold.test for fold in folds])) == everyone
    for fold in folds:
        assert set(subjects[fold.train]).isdisjoint(subjects[fold.test])
        assert sorted([*fold.train, *fold.test]) == everyone
        assert len(fold.tune) == 0


@given(cohorts(), FOLDS, SEEDS)
def test_folds_are_even_to_within_a_subject_overall_and_in_each_class(cohort, count, seed):
    subjects, labels = cohort
    folds = k_fold(subjects, labels, count, default_rng(seed))
    for people in [subjects, *shuffled_strata(subjects, labels, seed)]:
        tested = [len(set(people) & set(subjects[fold.test])) for fold in folds]
        assert max(tested) - min(tested) <= 1


@given(cohorts(), FOLDS, SEEDS)
def test_shuffled_subjects_are_dealt_to_the_folds_in_turn(cohort, count, seed):
    subjects, labels = cohort
    line = np.concatenate(shuffled_strata(subjects, labels, seed))
    folds = k_fold(subjects, labels, count, default_rng(seed))
    for number, fold in enumerate(folds):
        assert set(subjects[fold.test]) == set(line[number::count])


@given(cohorts(), SEEDS)
def test_renaming_classes_changes_no_fold(cohort, seed):
    subjects, labels = cohort
    folds = k_fold(subjects, labels, 3, default_rng(seed))
    renamed = k_fold(subjects, 3 - labels, 3, default_rng(seed))
    assert list(map(parts, folds)) == list(map(parts, renamed))


def test_there_can_be_as_many_folds_as_subjects_but_no_more():
    subjects = np.array([2, 2, 5, 9, 9])
    labels = np.zeros(5, int)
    folds = k_fold(subjects, labels, 3, default_rng(0))
    assert sorted(fold.test.tolist() for fold in folds) == [[0, 1], [2], [3, 4]]
    with pytest.raises(InputError) as refusal:
        k_fold(subjects, labels, 4, default_rng(0))
    assert str(refusal.value) == (
        "4 folds need at least 4 subjects, but there are 3. "
        "Lower `folds` under [protocol], or check the subject column."
    )


def test_splits_carry_their_repeat():
    subjects, labels = one_class(4)
    rng = default_rng(0)
    assert [fold.repeat for fold in k_fold(subjects, labels, 2, rng)] == [0, 0]
    assert [fold.repeat for fold in k_fold(subjects, labels, 2, rng, repeat=3)] == [3, 3]
    assert hold_out(subjects, labels, [1, 0, 1], rng).repeat == 0
    assert hold_out(subjects, labels, [1, 0, 1], rng, repeat=3).repeat == 3


# hold_out


@pytest.mark.parametrize(
    ("subjects", "shares", "expected"),
    [
        (10, [70, 10, 20], [7, 1, 2]),
        (10, [0.7, 0.1, 0.2], [7, 1, 2]),
        (10, [64, 0, 36], [6, 0, 4]),
        (10, [66, 0, 34], [7, 0, 3]),
        (3, [1, 1, 1], [1, 1, 1]),
        (2, [1, 0, 1], [1, 0, 1]),
        (5, [1, 0, 1], [3, 0, 2]),  # a subject on the edge goes to training
    ],
)
def test_a_hold_out_rounds_its_shares_to_whole_subjects(subjects, shares, expected):
    assert sizes(hold_out(*one_class(subjects), shares, default_rng(0))) == expected


def test_a_hold_out_divides_each_class_by_subjects_and_not_by_cases():
    subjects = np.repeat(np.arange(12), np.arange(12) + 1)
    labels = np.where(subjects % 3 == 0, 1, 0)
    fold = hold_out(subjects, labels, [2, 1, 1], default_rng(0))
    for label, expected in [(0, [4, 2, 2]), (1, [2, 1, 1])]:
        of_class = set(subjects[labels == label])
        assert [len(of_class & set(subjects[part])) for part in parts(fold)] == expected


@given(cohorts(), st.sampled_from([(2, 1, 1), (1, 0, 1), (3, 1, 4), (5, 0, 3)]), SEEDS)
def test_each_subject_joins_the_part_that_its_middle_falls_in(cohort, shares, seed):
    subjects, labels = cohort
    end_of_train = Fraction(shares[0], sum(shares))
    end_of_tune = Fraction(shares[0] + shares[1], sum(shares))
    train, tune, test = [], [], []
    for stratum in shuffled_strata(subjects, labels, seed):
        for rank, person in enumerate(stratum):
            middle = Fraction(2 * rank + 1, 2 * len(stratum))
            cases = np.flatnonzero(subjects == person).tolist()
            if middle <= end_of_train:
                train += cases
            elif middle <= end_of_tune:
                tune += cases
            else:
                test += cases
    if train and test:
        fold = hold_out(subjects, labels, shares, default_rng(seed))
        assert parts(fold) == (sorted(train), sorted(tune), sorted(test))
    else:
        with pytest.raises(InputError):
            hold_out(subjects, labels, shares, default_rng(seed))


@pytest.mark.parametrize("shares", [[90, 0, 10], [10, 0, 90], [10, 80, 10], [50, 40, 10]])
def test_a_hold_out_without_training_or_test_cases_is_refused(shares):
    subjects = np.array([3, 3, 8])
    with pytest.raises(InputError) as refusal:
        hold_out(subjects, np.zeros(3, int), shares, default_rng(0))
    assert str(refusal.value) == (
        "2 subjects are too few for the `shares` under [protocol]. Use k-fold."
    )


# sample


@pytest.mark.parametrize("size", [4, 5])
def test_a_sample_of_no_fewer_than_all_is_every_case_and_draws_nothing(size):
    rng = default_rng(0)
    assert sample(*one_class(4), size, rng).tolist() == [0, 1, 2, 3]
    assert rng.random() == default_rng(0).random()


@given(SEEDS)
def test_a_sample_keeps_the_classes_in_proportion(seed):
    labels = np.repeat([0, 1, 2], [30, 20, 10])
    cases = sample(np.arange(60), labels, 12, default_rng(seed))
    assert np.bincount(labels[cases]).tolist() == [6, 4, 2]


@given(cohorts(), st.integers(1, 30), SEEDS)
def test_a_sample_takes_nobody_twice_before_it_has_taken_everyone(cohort, size, seed):
    subjects, _ = cohort
    cases = sample(subjects, np.zeros_like(subjects), size, default_rng(seed))
    assert len(set(cases)) == len(cases) == min(size, len(subjects))
    assert len(set(subjects[cases])) == min(size, len(set(subjects)))


@given(cohorts(), SEEDS)
def test_a_sample_is_the_front_of_each_class_queue(cohort, seed):
    subjects, labels = cohort
    draws = default_rng(seed).random(len(labels))

    def turn(case):
        earlier_of_subject = np.sum(draws[subjects == subjects[case]] < draws[case])
        return earlier_of_subject, draws[case]

    priority = {}
    for label in set(labels):
        queue = sorted(np.flatnonzero(labels == label), key=turn)
        for place, case in enumerate(queue):
            priority[case] = Fraction(place, len(queue)), draws[case]
    in_order = sorted(priority, key=priority.get)
    for size in range(1, len(labels)):
        assert sample(subjects, labels, size, default_rng(seed)).tolist() == sorted(in_order[:size])
