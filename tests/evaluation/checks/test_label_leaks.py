import numpy as np
import pytest
from check_targets import cohort_with, run, under_test, why_not
from helpers import audit, flagged
from sklearn.metrics import roc_auc_score

from xaudit.evaluation.checks.label_leaks import identifier_features, label_leaks, pairwise_auroc
from xaudit.fixtures.dementia import dementia_cohort


def target(*values_by_class, **fields):
    """A cohort with the one feature x, whose order of rows and subjects tells nothing."""
    labels = np.repeat(range(len(values_by_class)), [len(values) for values in values_by_class])
    column = [value for values in values_by_class for value in values]
    cohort = cohort_with(labels, {"x": column}, unidentified=frozenset({"main"}), **fields)
    return under_test(cohort, from_class_folders=True)


def evidence(*values_by_class, **fields):
    flags = run(label_leaks, target(*values_by_class, **fields))
    if not flags:
        return None
    (flag,) = flags
    return flag.message.partition("label: ")[2].partition(". If")[0]


def test_a_feature_that_is_the_label_is_flagged():
    (flag,) = run(label_leaks, target([0] * 20, [1] * 20))
    assert (flag.kind, flag.severity, flag.about) == ("label_leak", "high", "x")
    assert flag.message == (
        "The feature 'x' nearly is the label: alone it tells 'b' from 'a' with an AUROC of 1.000. "
        "If it is part of the diagnosis, or is known only afterwards, drop it."
    )


def test_an_honest_feature_is_not():
    assert evidence(range(40), range(20, 60)) is None


def test_an_auroc_of_099_is_a_leak_and_one_pair_less_is_not():
    # Of 400 pairs, 15.5 loses to four, and 14.5 to five.
    assert evidence(range(20), [15.5, *range(100, 119)]).endswith("an AUROC of 0.990")
    assert evidence(range(20), [14.5, *range(100, 119)]) is None


def test_the_class_with_the_larger_values_is_named_first():
    assert evidence(range(100, 120), range(20)).startswith("alone it tells 'a' from 'b'")


def test_one_pair_of_three_classes_is_enough():
    assert "tells 'c' from 'a'" in evidence(range(20), range(10, 30), range(20, 40))


def test_a_class_of_19_cases_is_not_judged():
    assert evidence(range(20), range(20), range(100, 119)) is None
    assert evidence(range(20), range(20), range(100, 120)) is not None


def test_it_does_not_apply_without_two_classes_of_20():
    assert (
        why_not(label_leaks, target([0] * 50, [1] * 19)) == "fewer than two classes have 20 cases"
    )


def test_missing_values_do_not_count_toward_a_class():
    gaps = [np.nan] * 20
    assert "AUROC" in evidence([*range(20), *gaps], [*range(100, 120), *gaps])
    assert evidence([*range(19), *gaps], [*range(100, 120), *gaps]) is None


def test_a_column_without_values_tells_nothing():
    assert evidence([np.nan] * 20, [np.nan] * 20) is None


def test_pairwise_auroc_equals_scikit_learns_with_ties():
    labels = np.repeat([0, 1, 2], [25, 30, 40])
    values = np.random.default_rng(0).integers(6, size=95) + labels
    aurocs = pairwise_auroc(values, labels, 3)
    for first, second in [(0, 1), (1, 0), (2, 0), (1, 2)]:
        pair = np.isin(labels, [first, second])
        expected = roc_auc_score(labels[pair] == first, values[pair])
        assert aurocs[first, second] == pytest.approx(expected)


def test_a_balanced_accuracy_of_093_is_a_leak_and_one_case_less_is_not():
    healthy = ["no"] * 93 + ["yes"] * 7
    assert evidence(healthy, ["yes"] * 93 + ["no"] * 7) == (
        "alone it predicts the label with a balanced accuracy of 0.930"
    )
    assert evidence(healthy, ["yes"] * 92 + ["no"] * 8) is None


def test_a_level_stands_for_the_class_in_which_it_has_the_larger_share():
    # Most who say yes are of the large class, but they are 8% of it and all of the small one.
    assert evidence(["no"] * 460 + ["yes"] * 40, ["yes"] * 20).endswith("accuracy of 0.960")


def test_numeric_codes_in_no_order_leak_too():
    assert evidence([0, 2] * 10, [1] * 20).endswith("balanced accuracy of 1.000")


def test_a_small_class_does_not_dilute_the_balanced_accuracy():
    assert evidence(["no"] * 5, ["no"] * 20, ["yes"] * 20).endswith("balanced accuracy of 1.000")


def test_missing_is_a_level_of_a_text_column():
    assert evidence([None] * 20, ["yes"] * 20).endswith("balanced accuracy of 1.000")


def test_a_measurement_that_only_one_class_has_leaks():
    assert evidence([np.nan] * 20, range(20)) == (
        "by whether it is missing, alone it predicts the label with a balanced accuracy of 1.000"
    )


def test_a_value_that_only_one_subject_has_predicts_nothing():
    subjects = np.arange(200) // 10
    names = [f"name {subject}" for subject in subjects]
    assert evidence(names[:100], names[100:], subjects=subjects) is None
    assert evidence(names[:100], names[100:]) is not None


def test_four_subjects_are_enough_to_cross_validate():
    assert evidence(["no"] * 20, ["yes"] * 20, subjects=np.arange(40) // 10) is not None


def test_a_feature_that_no_model_takes_is_passed_over():
    labels = [0, 1] * 20
    cohort = cohort_with(labels, {"stage": labels, "age": range(40)})
    assert run(label_leaks, under_test(cohort, features=["age"])) == []


def test_only_the_tested_cohort_is_looked_at():
    labels = [0, 1] * 40
    stage = [0] * 40 + labels[40:]
    cohort = cohort_with(labels, {"stage": stage}, sources=["main"] * 40 + ["away"] * 40)
    assert run(label_leaks, under_test(cohort)) == []
    assert [flag.about for flag in run(label_leaks, under_test(cohort, external=True))] == ["stage"]


def test_rows_in_the_order_of_their_classes_are_flagged_unless_they_come_from_folders():
    labels = np.array([0, 1] * 20)
    cohort = cohort_with(labels, rows=np.arange(40) + 100 * labels)
    (flag,) = run(label_leaks, under_test(cohort))
    assert (flag.kind, flag.severity, flag.about) == ("label_leak", "medium", "row order")
    assert flag.message.startswith("The row order gives the label away: alone it tells 'b' from")
    assert run(label_leaks, under_test(cohort, from_class_folders=True)) == []


def test_subject_ids_in_the_order_of_their_classes_are_flagged_if_they_were_given():
    labels = np.array([0, 1] * 20)
    subjects = np.arange(40) + 100 * labels
    (flag,) = run(label_leaks, under_test(cohort_with(labels, subjects=subjects)))
    assert (flag.severity, flag.about) == ("medium", "subject ID")
    made_up = cohort_with(labels, subjects=subjects, unidentified=frozenset({"main"}))
    assert run(label_leaks, under_test(made_up)) == []


def test_it_does_not_apply_to_scans_in_class_folders_without_ids():
    cohort = cohort_with([0, 1] * 20, unidentified=frozenset({"main"}))
    assert "no features" in why_not(label_leaks, under_test(cohort, from_class_folders=True))


def codes(levels, prefix="code"):
    return [f"{prefix} {number}" for number in range(levels)]


def test_text_with_more_than_50_values_is_like_an_identifier():
    (flag,) = run(identifier_features, target(codes(51), codes(51)))
    assert (flag.kind, flag.severity, flag.about) == ("identifier_feature", "medium", "x")
    assert flag.message.startswith("The feature 'x' is text with 51 different values")
    assert run(identifier_features, target(codes(50), codes(50))) == []


def test_numbers_are_not_like_an_identifier():
    assert run(identifier_features, target(range(60), range(60))) == []


@pytest.mark.parametrize("values", [(codes(60), ["one"] * 5), (codes(60), codes(0))])
def test_an_identifier_is_flagged_where_the_classes_are_too_small_to_judge_leaks(values):
    assert len(run(identifier_features, target(*values))) == 1


def test_an_identifier_that_leaks_is_flagged_as_a_leak_and_not_cleared():
    leaking = target(codes(30, "well") * 10, codes(30, "ill") * 10)
    assert len(run(label_leaks, leaking)) == 1
    assert "label leak" in why_not(identifier_features, leaking)


def test_identifiers_are_not_looked_for_without_features():
    cohort = cohort_with([0, 1] * 30, {"name": codes(60)})
    assert "no model takes" in why_not(identifier_features, under_test(cohort, features=[]))


def test_an_audit_flags_a_leaking_feature_and_records_its_acknowledgement():
    table = dementia_cohort(400)
    assert not flagged(audit("logistic", table, explainers=[]), "label_leak")
    leakage = {"acknowledge": {"label_leak:stage": "kept to match the paper"}}
    leaking = table.assign(stage=table.diagnosis * 2)
    (flag,) = flagged(audit("logistic", leaking, explainers=[], leakage=leakage), "label_leak")
    assert (flag.about, flag.acknowledged) == ("stage", "kept to match the paper")
