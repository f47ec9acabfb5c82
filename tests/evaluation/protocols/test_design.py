"""Which cases train and which test."""

import numpy as np
import pandas as pd
import pytest
from hand_made_cohort import cohort_of

from xaudit import seeds
from xaudit.data.splits import Fold, hold_out, k_fold
from xaudit.errors import InputError
from xaudit.evaluation.protocols.design import Design, designs, internal_design
from xaudit.evaluation.settings import Protocol

# Twenty subjects with two cases each. The main cohort is not first, so positions in it differ
# from positions among all cases.
SUBJECTS = np.arange(40) // 2
LABELS = SUBJECTS % 2
CASES_OF = {"north": list(range(8)), "main": list(range(8, 32)), "south": list(range(32, 40))}
SOURCES = [name for name, cases in CASES_OF.items() for _ in cases]
COHORT = cohort_of(LABELS, SUBJECTS, SOURCES)
LEAVE_ONE_OUT = Protocol(cohorts="leave-one-out", folds=2)


def sides(fold):
    return fold.train.tolist(), fold.tune.tolist(), fold.test.tolist()


def held_out_cases(folds):
    return sorted(np.concatenate([fold.test for fold in folds]).tolist())


def with_split(parts):
    """A main cohort with these parts, and then two cases of another cohort."""
    sources = ["main"] * len(parts) + ["south"] * 2
    labels = np.arange(len(sources)) % 2
    return cohort_of(labels, sources=sources, parts=pd.Categorical([*parts, None, None]))


def test_test_to_train_is_the_mean_ratio_over_folds_without_tuning_cases():
    folds = [
        Fold(train=np.arange(8), test=np.arange(2), tune=np.arange(5)),
        Fold(train=np.arange(4), test=np.arange(3)),
    ]
    assert Design("main", folds, "").test_to_train == (2 / 8 + 3 / 4) / 2


def test_cross_validation_tests_each_main_case_once_and_keeps_subjects_whole():
    internal, *_ = designs(COHORT, Protocol(folds=3), seed=0, trains=True)
    assert (internal.cohort, internal.internal, internal.generated) == ("main", None, True)
    assert (len(internal.folds), internal.test_to_train) == (3, 0.5)
    assert held_out_cases(internal.folds) == CASES_OF["main"]
    for fold in internal.folds:
        assert sorted([*fold.train, *fold.test]) == CASES_OF["main"]
        assert set(SUBJECTS[fold.train]).isdisjoint(SUBJECTS[fold.test])


def test_other_cohorts_are_tested_after_training_on_the_main_one_alone():
    internal, *external = designs(COHORT, Protocol(folds=3), seed=0, trains=True)
    assert [design.cohort for design in external] == ["north", "south"]
    for design in external:
        (fold,) = design.folds
        assert sides(fold) == (CASES_OF["main"], [], CASES_OF[design.cohort])
        assert (design.internal, design.generated) == (internal, False)
        assert design.description == "trained on the main cohort, tested on this one"


def test_leaving_a_cohort_out_never_trains_on_it():
    left_out = designs(COHORT, LEAVE_ONE_OUT, seed=0, trains=True)
    assert [design.cohort for design in left_out] == ["north", "main", "south"]
    for design in left_out:
        others = [case for case in range(40) if case not in CASES_OF[design.cohort]]
        (fold,) = design.folds
        assert sides(fold) == (others, [], CASES_OF[design.cohort])
        assert design.description == "each cohort tested after training on the others"
        assert (design.internal.cohort, len(design.internal.folds)) == (design.cohort, 2)
        for inner in design.internal.folds:
            assert sorted([*inner.train, *inner.test]) == others


def test_without_a_main_cohort_each_is_left_out():
    two = cohort_of(LABELS, SUBJECTS, ["north"] * 20 + ["south"] * 20)
    north, south = designs(two, Protocol(folds=2), seed=0, trains=True)
    assert north.folds[0].train.tolist() == south.folds[0].test.tolist() == list(range(20, 40))


@pytest.mark.parametrize("cohort", [cohort_of(LABELS), with_split(["train", "test"])])
def test_leaving_out_needs_two_cohorts_and_no_split(cohort):
    with pytest.raises(InputError, match="needs two or more cohorts, and no `split`"):
        designs(cohort, LEAVE_ONE_OUT, seed=0, trains=True)


def test_fitted_models_are_tested_on_all_cases_at_once():
    internal, *_ = designs(COHORT, Protocol(), seed=0, trains=False)
    assert [sides(fold) for fold in internal.folds] == [([], [], CASES_OF["main"])]
    assert (internal.cohort, internal.description, internal.generated) == ("main", "", False)
    north, *_ = designs(COHORT, LEAVE_ONE_OUT, seed=0, trains=False)
    assert [sides(fold) for fold in north.internal.folds] == [([], [], list(range(8, 40)))]


def test_a_given_split_is_kept_and_only_its_training_rows_train_for_other_cohorts():
    cohort = with_split(["test", "train", "tune", "train", "test"])
    internal, south = designs(cohort, Protocol(), seed=0, trains=True)
    assert [sides(fold) for fold in internal.folds] == [([1, 3], [2], [0, 4])]
    assert (internal.cohort, internal.description) == ("main", "the given split")
    assert not internal.generated
    assert [sides(fold) for fold in south.folds] == [([1, 3], [], [5, 6])]


@pytest.mark.parametrize(
    ("parts", "trains", "missing"),
    [(["train"], True, "test"), (["train"], False, "test"), (["tune", "test"], True, "train")],
)
def test_a_given_split_needs_its_parts(parts, trains, missing):
    with pytest.raises(InputError, match=f"marks no rows as {missing}"):
        designs(with_split(parts), Protocol(), seed=0, trains=trains)


def test_a_fitted_model_needs_no_training_rows():
    internal, _ = designs(with_split(["test"]), Protocol(), seed=0, trains=False)
    assert sides(internal.folds[0]) == ([], [], [0])


def test_each_repeat_of_k_fold_has_its_own_draw():
    (design,) = designs(
        cohort_of(LABELS, SUBJECTS), Protocol(folds=2, repeats=2), seed=7, trains=True
    )
    expected = [
        fold
        for repeat in range(2)
        for fold in k_fold(SUBJECTS, LABELS, 2, seeds.generator(7, "folds", repeat), repeat)
    ]
    assert [sides(fold) for fold in design.folds] == [sides(fold) for fold in expected]
    assert [fold.repeat for fold in design.folds] == [0, 0, 1, 1]


def test_a_hold_out_has_its_shares_in_each_repeat():
    protocol = Protocol(kind="hold-out", shares=[60, 10, 30], repeats=2)
    _, second = internal_design(COHORT, "all", np.arange(40), protocol, seed=7).folds
    expected = hold_out(SUBJECTS, LABELS, [60, 10, 30], seeds.generator(7, "folds", 1), 1)
    assert [len(side) for side in sides(second)] == [24, 4, 12]
    assert (sides(second), second.repeat) == (sides(expected), 1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"folds": 3}, "3-fold cross-validation"),
        ({"repeats": 2}, "5-fold cross-validation, repeated 2 times"),
        ({"kind": "hold-out"}, "80/10/10 hold-out"),
        ({"kind": "hold-out", "shares": [0.675, 0, 0.325]}, "67.5/0/32.5 hold-out"),
    ],
)
def test_the_description_gives_the_protocol(keys, words):
    design = internal_design(COHORT, "all", np.arange(40), Protocol(**keys), seed=0)
    assert design.description == f"{words}, stratified and split by subject"


@pytest.mark.parametrize(
    ("unidentified", "subjects", "unit"),
    [
        ("north", SUBJECTS, "subject"),
        ("main", np.arange(40), "row"),
        ("main", SUBJECTS, "the look of the scans"),
    ],
)
def test_the_description_claims_a_split_by_subject_only_with_ids(unidentified, subjects, unit):
    cohort = cohort_of(LABELS, subjects, SOURCES, unidentified=frozenset([unidentified]))
    internal, *_ = designs(cohort, Protocol(), seed=0, trains=True)
    assert internal.description.endswith(f"split by {unit}")
