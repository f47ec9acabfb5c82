from check_targets import cohort_with, fold_of, run, under_test

from xaudit.evaluation.checks.missing_classes import missing_classes

COHORT = cohort_with([0, 1, 2, 0, 1, 2])
WHOLE = fold_of([0, 1, 2], [3, 4, 5])


def flags(*folds):
    return run(missing_classes, under_test(COHORT, *folds))


def test_sets_with_every_class_are_sound():
    assert flags(WHOLE) == []


def test_a_fitted_model_has_no_training_set_to_lack_a_class():
    assert flags(fold_of([], range(6))) == []


def test_a_training_set_that_lacks_classes():
    (flag,) = flags(fold_of([0], [3, 4, 5]), WHOLE)
    assert (flag.kind, flag.severity, flag.about) == ("class_missing_from_fold", "medium", "train")
    assert flag.message == (
        "1 of 2 train sets have no cases of 'b', 'c', which cannot be predicted there."
    )


def test_one_of_several_test_sets_that_lack_a_class_matters_little():
    (flag,) = flags(fold_of([0, 1, 2], [3, 4]), fold_of([0, 1, 2], [3, 4]), WHOLE)
    assert (flag.severity, flag.about) == ("low", "test")
    assert flag.message == "2 of 3 test sets have no cases of 'c', which cannot be judged there."


def test_the_only_test_set_matters_more():
    (flag,) = flags(fold_of([0, 1, 2], [4, 5]))
    assert (flag.severity, flag.about) == ("medium", "test")
