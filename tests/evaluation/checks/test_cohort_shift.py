import numpy as np
import pytest
from check_targets import cohort_with, fold_of, only, run, sizes, under_test, why_not
from helpers import audit, flagged

from xaudit.evaluation.checks import cohort_shift
from xaudit.evaluation.checks.cohort_shift import distance_between_cohorts, shifted_features
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.record.finding import Finding


def moved(training, tested, labels=None, subjects=None, **columns):
    """Two cohorts, with these values of the feature x."""
    size = len(training) + len(tested)
    if labels is None:
        labels = np.arange(size) % 2
    sources = ["main"] * len(training) + ["away"] * len(tested)
    cohort = cohort_with(labels, {"x": [*training, *tested], **columns}, subjects, sources)
    fold = fold_of(range(len(training)), range(len(training), size))
    return under_test(cohort, fold, external=True)


def distance(training, tested, **settings):
    findings = run(distance_between_cohorts, moved(training, tested), **settings)
    return only(findings, "cohort_shift", {"feature": "x"})


def test_the_distance_is_the_share_that_would_have_to_move():
    training = ["p"] * 30 + ["q"] * 20 + ["r"] * 10
    tested = ["p"] * 4 + ["q"] * 20 + ["s"] * 16
    labels = np.repeat([0, 1, 0, 1], [30, 30, 10, 30])
    target = moved(training, tested, labels, subjects=np.arange(100) // 2)
    feature, label = run(distance_between_cohorts, target)
    assert feature.value == pytest.approx(1 - 0.1 - 1 / 3)  # what p and q have in common stays
    assert (label.metric, label.where, label.value) == ("label_shift", {}, pytest.approx(0.25))
    assert (feature.method, sizes(feature)) == ("subject bootstrap", (100, 50))
    assert (feature.p, feature.p_adjusted) == pytest.approx((1 / 201, 2 / 201))


def test_the_control_is_the_distance_between_two_independent_samples():
    finding = distance(["p", "q"] * 50, ["p", "q"] * 50, resamples=4000)
    standard_error = np.sqrt(2 * 0.25 / 100)  # of the difference between the two shares
    assert (finding.value, finding.p) == (0, 1)
    assert finding.control == pytest.approx(np.sqrt(2 / np.pi) * standard_error, rel=0.04)


def test_the_noise_of_a_real_shift_is_taken_about_that_shift():
    finding = distance(["p"] * 80 + ["q"] * 20, ["p"] * 20 + ["q"] * 80, resamples=4000)
    assert finding.control == pytest.approx(np.sqrt(2 / np.pi * 2 * 0.16 / 100), rel=0.04)


def test_tuning_and_other_cases_are_left_out():
    cohort = cohort_with([0, 1] * 6, {"x": list("zzzzppqqppqq")})
    fold = fold_of(range(8, 12), range(4, 8), tune=[0, 1])
    feature, _ = run(distance_between_cohorts, under_test(cohort, fold, external=True))
    assert (feature.value, sizes(feature)) == (0, (8, 8))


def test_missing_values_are_a_bin_of_their_own():
    assert distance(["p", "q"] * 20, ["p", None] * 20).value == 0.5
    assert distance([*range(20)] * 2, [*range(20)] + [np.nan] * 20).value == pytest.approx(0.5)
    assert distance(range(20), [np.nan] * 20).value == pytest.approx(1)


def test_levels_beyond_the_50_commonest_share_a_bin():
    def common(levels):
        return [f"common {number}" for number in range(levels)] * 2

    assert distance([*common(50), "p"], [*common(50), "q"]).value == 0
    assert distance([*common(49), "p"], [*common(49), "q"]).value == pytest.approx(1 / 99)
    assert distance([*common(50), "p"], [*common(50), None]).value == pytest.approx(1 / 101)


def test_a_continuous_feature_is_cut_at_the_fifths_of_each_cohort():
    rng = np.random.default_rng(0)
    training = rng.normal(size=300)
    tested = rng.normal(0.2, 1, size=43)
    fifths = [0, 20, 40, 60, 80]
    edges = np.sort([*np.percentile(training, fifths), *np.percentile(tested, fifths), np.inf])
    first, second = (np.histogram(side, edges)[0] / len(side) for side in (training, tested))
    assert distance(training, tested).value == pytest.approx(abs(first - second).sum() / 2)


def test_a_feature_in_other_units_is_flagged():
    (flag,) = run(shifted_features, moved(np.arange(1, 201), np.arange(200) / 1000))
    assert (flag.kind, flag.severity, flag.about) == ("cohort_shift", "high", "x")
    assert flag.message == (
        "The values of 'x' hardly overlap between the cohorts (distance 1.00 out of 1). Check "
        "that its units and coding are the same."
    )


def test_equal_features_are_not_flagged_whatever_the_labels_do():
    labels = np.repeat([0, 1], 200)
    assert run(shifted_features, moved(range(200), range(200), labels)) == []


def flags_for(monkeypatch, **values_and_lows):
    distances = [
        Finding(metric="cohort_shift", where={"feature": name}, value=value, low=low)
        for name, (value, low) in values_and_lows.items()
    ]
    monkeypatch.setattr(cohort_shift, "_distances", lambda *arguments: distances)
    return run(shifted_features, moved([0], [0]))


@pytest.mark.parametrize(
    ("low", "severities"), [(0.199, []), (0.2, ["medium"]), (0.699, ["medium"]), (0.7, ["high"])]
)
def test_the_low_end_of_the_distance_decides(monkeypatch, low, severities):
    assert [flag.severity for flag in flags_for(monkeypatch, x=(0.9, low))] == severities


def test_shifted_features_share_one_flag_with_the_largest_first(monkeypatch):
    (flag,) = flags_for(monkeypatch, age=(0.4, 0.3), sex=(0.1, 0), weight=(0.5, 0.25))
    assert (flag.about, flag.message) == (None, "The cohorts differ markedly in 'weight', 'age'.")


@pytest.mark.parametrize("check", [distance_between_cohorts, shifted_features])
def test_a_cohort_is_not_compared_with_itself(check):
    cohort = cohort_with([0, 1] * 2, {"x": range(4)})
    assert why_not(check, under_test(cohort, fold_of([0, 1], [2, 3])))


def test_without_features_only_the_label_is_compared_and_no_feature_is_cleared():
    target = under_test(cohort_with([0, 1] * 2), fold_of([0, 1], [2, 3]), external=True)
    assert [finding.metric for finding in run(distance_between_cohorts, target)] == ["label_shift"]
    assert why_not(shifted_features, target) == "there are no features"


def test_an_audit_finds_a_cohort_in_other_units_and_what_that_costs():
    away = dementia_cohort(400, seed=1)
    away = away.assign(subject="x" + away.subject, memory_score=away.memory_score / 30)
    result = audit("logistic", explainers=[], cohorts={"away": {"table": away}})
    assert [flag.about for flag in flagged(result, "cohort_shift")] == ["memory_score"]
    assert result.finding("balanced_accuracy_drop").low > 0
