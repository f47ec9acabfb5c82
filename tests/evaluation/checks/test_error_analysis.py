import numpy as np
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    cohort_with,
    fold_of,
    margins_of,
    model_of,
    only,
    run,
    sample_of,
    select,
    sizes,
    trial_of,
    weighted_means,
    why_not,
)
from helpers import audit

from xaudit.evaluation.checks.error_analysis import errors_by_confidence, weak_spots
from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures import faults


def test_each_band_of_confidence_has_its_error_rate_beside_the_one_that_it_promised():
    risks = np.repeat([0.31, 0.7, 0.89, 0.9], 10)
    wrong = np.isin(np.arange(40), [0, 1, 2, 3, 10, 11, 20, 30, 31])
    labels = np.where(wrong, risks < 0.5, risks >= 0.5).astype(int)
    findings = run(errors_by_confidence, sample_of(labels, risks))
    bands = select(findings, "error_rate")
    assert [band.where["confidence"] for band in bands] == [
        "under 0.7",
        "0.7 to under 0.9",
        "0.9 and over",
    ]
    assert [band.value for band in bands] == pytest.approx([0.4, 0.15, 0.2])
    assert [band.control for band in bands] == pytest.approx([0.31, 0.205, 0.1])
    rates = weighted_means(wrong[10:30], case_weights(range(40))[10:30])
    assert bounds(bands[1]) == bounds_from(rates, "rate", (20, 20))

    shares = weighted_means(risks[wrong] == 0.9, case_weights(range(40))[wrong])
    assert shares[0] == 2 / 9
    assert bounds(only(findings, "confident_errors")) == bounds_from(shares, "rate", (9, 9))


def test_a_band_of_one_subject_has_no_rate():
    findings = run(errors_by_confidence, sample_of([1, 1, 1], [0.6, 0.95, 0.95]))
    assert [band.status for band in select(findings, "error_rate")] == ["undefined", "ok"]


@pytest.mark.parametrize(("subjects", "value"), [([0, 0, 1, 2], None), ([0, 1, 2, 2], 0.5)])
def test_confident_errors_need_two_misclassified_subjects(subjects, value):
    sample = sample_of([0, 0, 1, 1], [0.6, 0.95, 0.95, 0.95], subjects)
    assert only(run(errors_by_confidence, sample), "confident_errors").value == value


def test_scores_that_are_no_probabilities_have_no_confidence():
    with pytest.raises(Undefined, match="not probabilities"):
        run(errors_by_confidence, margins_of([0, 1], [-2, 3]))


def trial(wrong, subjects=None, folds=(), **columns):
    """Of a model that calls everyone healthy, and so errs on the ill."""
    cohort = cohort_with(np.asarray(wrong, int), columns, subjects)
    return trial_of(cohort, model_of(lambda inputs: np.zeros(len(inputs)), []), *folds)


def wards(*sizes_and_errors):
    """Whether each case is an error, and its ward."""
    wrong = [case < errors for size, errors in sizes_and_errors for case in range(size)]
    ward = [f"w{number}" for number, (size, _) in enumerate(sizes_and_errors) for _ in range(size)]
    return np.array(wrong), np.array(ward)


def levels(findings):
    return [finding.where["level"] for finding in findings]


def test_a_weak_spot_has_an_interval_that_allows_for_the_search():
    wrong, ward = wards((30, 3), (20, 10), (30, 3))
    (finding,) = run(weak_spots, trial(wrong, ward=ward))
    assert finding.where == {"feature": "ward", "level": "w1"}
    assert finding.control == 16 / 80
    assert finding.method == "subject bootstrap, widened for 3 slices searched"
    rates = weighted_means(wrong[30:50], case_weights(range(80))[30:50])
    assert bounds(finding) == bounds_from(rates, "rate", (20, 20), alpha=0.05 / 3)


def test_a_model_that_errs_evenly_has_no_weak_spot():
    wrong, ward = wards((20, 5), (40, 10))
    assert run(weak_spots, trial(wrong, ward=ward)) == []


def test_even_a_slight_excess_is_shown():
    wrong, ward = wards((20, 5), (40, 11))
    assert levels(run(weak_spots, trial(wrong, ward=ward))) == ["w1"]


def test_a_slice_of_19_subjects_is_not_described():
    wrong, ward = wards((60, 0), (57, 57), (60, 60))
    (finding,) = run(weak_spots, trial(wrong, np.arange(177) // 3, ward=ward))
    assert finding.where["level"] == "w2"
    assert sizes(finding) == (60, 20)
    assert "for 2 slices" in finding.method


def test_a_subject_counts_in_each_slice_that_it_has_a_case_in():
    wrong, ward = wards((20, 0), (20, 20))
    assert levels(run(weak_spots, trial(wrong, np.arange(40) % 20, ward=ward))) == ["w1"]


def test_a_large_slice_outranks_a_small_one_with_a_higher_rate():
    # Over a rate of 0.1, the excesses are 0.4 × √20 = 1.8, 0.25 × √80 = 2.2, and 0.6 × √20 = 2.7.
    wrong, ward = wards((20, 10), (80, 28), (20, 14), (400, 0))
    assert levels(run(weak_spots, trial(wrong, ward=ward))) == ["w2", "w1", "w0"]


def test_the_five_worst_are_shown():
    wrong, ward = wards(*[(20, errors) for errors in range(10, 17)], (200, 0))
    assert levels(run(weak_spots, trial(wrong, ward=ward))) == ["w6", "w5", "w4", "w3", "w2"]


def test_slices_follow_the_order_in_which_cases_were_held_out():
    wrong, ward = wards((20, 0), (20, 20))
    folds = [fold_of([], range(20, 40)), fold_of([], range(20))]
    assert levels(run(weak_spots, trial(wrong, folds=folds, ward=ward))) == ["w1"]


def test_it_does_not_apply_without_a_slice_to_search():
    wrong, _ = wards((40, 10))
    assert "20 subjects" in why_not(weak_spots, trial(wrong))
    assert why_not(weak_spots, trial(wrong, ward=["all alike"] * 40))


def test_an_audit_finds_where_a_model_is_wrong():
    def flipped(table):
        risk = faults.sound_model(table)
        return np.where(table.smoking == "current", 1 - risk, risk)

    worst = audit(flipped, explainers=[]).select("error_rate", feature=..., level=...)[0]
    assert worst.where == {"feature": "smoking", "level": "current"}
