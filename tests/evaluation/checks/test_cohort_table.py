import numpy as np
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    cohort_with,
    only,
    run,
    sizes,
    under_test,
    weighted_means,
    why_not,
)

from xaudit.evaluation.checks.cohort_table import cohort_table, feature_correlations

LABELS = np.repeat([0, 1], 40)
SUBJECTS = np.arange(80) // 2


def table(labels=LABELS, subjects=SUBJECTS, settings=None, **columns):
    return run(cohort_table, under_test(cohort_with(labels, columns, subjects)), **settings or {})


def described(findings, key):
    return list(dict.fromkeys(finding.where[key] for finding in findings))


def test_a_continuous_feature_has_its_mean_in_each_class_without_missing_values():
    age = np.arange(80.0)
    age[76:] = np.nan
    well, ill = table(age=age)
    assert (well.where, well.value) == ({"feature": "age", "class": "a"}, 19.5)
    assert (ill.metric, ill.value, sizes(ill)) == ("feature_mean", 57.5, (36, 18))
    means = weighted_means(age[40:76], case_weights(SUBJECTS)[40:76])
    assert bounds(ill) == bounds_from(means, "linear", (36, 18))


def test_another_feature_has_the_share_of_each_level_in_each_class():
    sex = np.repeat(["f", "m", "f", "m"], [10, 30, 24, 16])
    findings = table(sex=sex)
    assert [finding.value for finding in findings] == pytest.approx([0.25, 0.6, 0.75, 0.4])
    share = only(findings, "feature_share", {"feature": "sex", "level": "m", "class": "b"})
    shares = weighted_means(sex[40:] == "m", case_weights(SUBJECTS)[40:])
    assert bounds(share) == bounds_from(shares, "rate", (40, 20))


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([0, 1], ["1"]),
        ([False, True], ["True"]),
        ([1, 2], ["1", "2"]),
        ([0, 1, 2, 2], ["0", "1", "2"]),
        (["same", "same"], []),
    ],
)
def test_levels_that_say_nothing_new_are_left_out(values, levels):
    assert described(table(x=values * (80 // len(values))), "level") == levels


def test_the_ten_commonest_levels_are_described_in_their_own_order():
    ward = np.repeat(list("abcdefghijkl"), [10, 11, *range(12, 22)])
    findings = table(np.arange(len(ward)) % 2, subjects=None, ward=ward)
    assert described(findings, "level") == list("cdefghijkl")


def test_a_level_of_nine_subjects_is_not_named():
    ward = np.repeat(["nine", "ten", "rest"], [18, 20, 42])
    assert described(table(ward=ward), "level") == ["rest", "ten"]
    assert described(table(ward=ward, settings={"smallest_group": 11}), "level") == ["rest"]


@pytest.mark.parametrize(("ill", "classes"), [(9, ["a"]), (10, ["a", "b"])])
def test_a_class_of_nine_subjects_is_not_described(ill, classes):
    labels = (ill > SUBJECTS).astype(int)
    assert described(table(labels, age=np.arange(80)), "class") == classes
    assert described(table(labels, sex=["f", "m"] * 40), "class") == classes


def test_a_mean_of_nine_subjects_measurements_is_not_given():
    age = np.where(np.arange(80) < 58, np.arange(80), np.nan)
    assert described(table(age=age), "class") == ["a"]


def test_only_the_tested_cohort_is_described():
    cohort = cohort_with([0, 1] * 40, {"age": np.arange(80)}, sources=["main"] * 40 + ["away"] * 40)
    well, _ = run(cohort_table, under_test(cohort, external=True))
    assert well.value == 59


def test_the_first_40_features_are_described_and_correlated():
    columns = {f"x{number}": np.arange(80) for number in range(41)}
    assert described(table(**columns), "feature") == list(columns)[:40]
    (curve,) = run(feature_correlations, under_test(cohort_with(LABELS, columns)))
    assert list(curve.series) == list(columns)[:40]


def test_there_is_no_table_without_features():
    assert why_not(cohort_table, under_test(cohort_with(LABELS))) == "there are no features"


def test_numbers_and_booleans_are_correlated_to_two_digits():
    columns = {"age": np.arange(80), "ill": LABELS == 1, "same": 1, "sex": ["f", "m"] * 40}
    (curve,) = run(feature_correlations, under_test(cohort_with(LABELS, columns)))
    # A uniform variable and its upper half have the correlation √3 / 2.
    assert curve.kind == "correlation"
    assert curve.series == {"age": [1, 0.87, 0], "ill": [0.87, 1, 0], "same": [0, 0, 0]}


def test_correlations_need_two_numeric_features():
    cohort = cohort_with(LABELS, {"age": np.arange(80), "sex": ["f", "m"] * 40})
    assert "two numeric" in why_not(feature_correlations, under_test(cohort))


def test_nine_subjects_are_not_correlated():
    def of_subjects(subjects):
        columns = {"age": np.arange(80), "ill": LABELS}
        return under_test(cohort_with(LABELS, columns, np.arange(80) % subjects))

    assert "too few subjects" in why_not(feature_correlations, of_subjects(9))
    assert len(run(feature_correlations, of_subjects(10))) == 1
