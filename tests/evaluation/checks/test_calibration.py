import numpy as np
import pandas as pd
import pytest
from check_targets import (
    bounds_from,
    case_weights,
    margins_of,
    only,
    run,
    sample_of,
    sizes,
    true_risks,
    true_risks_of_three,
    weighted_means,
    why_not,
)
from helpers import outcome, risks, score
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from xaudit.evaluation.checks.calibration import (
    calibration_curves,
    calibration_of_risks,
    expected_calibration_error,
)
from xaudit.evaluation.intervals import Undefined

MEAN_OF_HALF_NORMAL = np.sqrt(2 / np.pi)


def test_the_slope_and_the_intercept_are_those_of_a_logistic_fit():
    labels, risk = true_risks(200)
    findings = run(calibration_of_risks, sample_of(labels, risk))
    fit = LogisticRegression(C=1e9, tol=1e-8).fit(logit(risk)[:, None], labels)
    assert only(findings, "calibration_slope").value == pytest.approx(fit.coef_[0, 0], abs=1e-4)
    intercept = only(findings, "calibration_in_the_large").value
    assert expit(logit(risk) + intercept).mean() == pytest.approx(labels.mean())


def spiegelhalter(*arguments):
    return only(run(calibration_of_risks, sample_of(*arguments)), "spiegelhalter_z")


# The squared errors sum to 0.04 + 0.64 + 0.01 + 0.36 = 1.05, where 0.16 + 0.16 + 0.09 + 0.24 = 0.65
# is expected, with the variance 2 × 0.36 × 0.16 + 0.64 × 0.09 + 0.04 × 0.24 = 0.1824.
LABELS = [0, 1, 1, 0]
RISKS = [0.2, 0.2, 0.9, 0.6]


def test_spiegelhalters_z_by_hand():
    finding = spiegelhalter(LABELS, RISKS)
    z = 0.4 / np.sqrt(0.1824)
    assert (finding.value, finding.p) == pytest.approx((z, 2 * norm.sf(z)))
    assert (finding.control, finding.method) == (0, "spiegelhalter")


def test_copies_of_a_case_add_no_evidence():
    finding = spiegelhalter(LABELS * 3, RISKS * 3, [0, 1, 2, 3] * 3)
    excesses = np.array([-0.12, 0.48, -0.08, 0.12])  # of each squared error over its expectation
    assert finding.value == pytest.approx(0.4 / np.linalg.norm(excesses))
    assert (finding.method, sizes(finding)) == ("clustered spiegelhalter", (12, 4))


def test_subjects_that_vary_too_little_leave_the_theoretical_variance():
    finding = spiegelhalter([0, 0, 0, 0], [0.1] * 4, [0, 0, 1, 1])
    z = 4 * (0.01 - 0.09) / np.sqrt(4 * 0.64 * 0.09)
    assert (finding.value, finding.p) == pytest.approx((z, 2 * norm.cdf(z)))


def test_z_is_undefined_where_no_risk_leaves_room_for_chance():
    finding = spiegelhalter(LABELS, [0, 0.5, 1, 0.5])
    assert (finding.reason, sizes(finding)) == ("every probability is exactly 0, 0.5 or 1", (4, 4))


def test_each_of_three_classes_is_judged_against_the_rest():
    labels, scores = true_risks_of_three(90)
    findings = run(calibration_of_risks, sample_of(labels, scores))
    curves = run(calibration_curves, sample_of(labels, scores))
    assert len(findings) == 9
    for target, name in enumerate("abc"):
        alone = sample_of((labels == target).astype(int), scores[:, target])
        for finding in run(calibration_of_risks, alone):
            assert only(findings, finding.metric, {"class": name}).value == finding.value
        assert curves[target].where == {"class": name}
        assert curves[target].series == run(calibration_curves, alone)[0].series


def test_scores_that_are_no_probabilities_have_no_calibration():
    margins = margins_of(LABELS, [-2, 0.4, 3, 0.6])
    assert [finding.status for finding in run(calibration_of_risks, margins)] == ["undefined"] * 3
    assert why_not(calibration_curves, margins) == "the scores are not probabilities"
    with pytest.raises(Undefined, match="not probabilities"):
        run(expected_calibration_error, margins)


@pytest.mark.parametrize(("size", "points"), [(14, 1), (30, 2), (149, 9), (150, 10), (400, 10)])
def test_the_curve_has_a_point_for_each_15_subjects_and_at_most_ten(size, points):
    labels, risk = true_risks(size)
    (curve,) = run(calibration_curves, sample_of(labels, risk))
    observed, predicted = calibration_curve(labels, risk, n_bins=points, strategy="quantile")
    assert (curve.kind, curve.where) == ("calibration", {})
    assert curve.series["observed"] == pytest.approx(observed)
    assert curve.series["predicted"] == pytest.approx(predicted)


def test_two_subjects_with_many_cases_make_no_point_of_their_own():
    subjects = [*range(40), *[40, 41] * 20]
    risk = [0.2] * 40 + [0.8] * 40
    (curve,) = run(calibration_curves, sample_of([0, 1] * 40, risk, subjects))
    assert curve.series["predicted"] == pytest.approx([0.5])


def test_a_point_has_the_interval_of_its_subjects():
    labels, _ = true_risks(60)
    subjects = np.arange(60) // 2
    (curve,) = run(calibration_curves, sample_of(labels, np.linspace(0, 1, 60), subjects))
    rates = weighted_means(labels[30:], case_weights(subjects)[30:])
    _, last = zip(*(curve.series[name] for name in ("observed", "low", "high")), strict=True)
    assert last == bounds_from(rates, "rate", (30, 15))


@pytest.mark.parametrize(("lowest", "predicted"), [(9, [0.44]), (10, [0.1, 0.5])])
def test_tied_risks_share_a_point_and_nine_subjects_join_the_next(lowest, predicted):
    risk = [0.1] * lowest + [0.5] * (60 - lowest)
    (curve,) = run(calibration_curves, sample_of([0, 1] * 30, risk))
    assert curve.series["predicted"] == pytest.approx(predicted)


def ece(*arguments, **fields):
    (finding,) = run(expected_calibration_error, sample_of(*arguments, **fields))
    return finding


def ece_by_definition(event, risk):
    bins = pd.DataFrame({"event": event, "risk": risk}).groupby(np.floor(risk * 10))
    return np.average(abs(bins.event.mean() - bins.risk.mean()), weights=bins.size())


def test_the_ece_is_the_weighted_mean_gap_over_ten_bins():
    labels, risk = true_risks(300)
    finding = ece(labels, risk, np.arange(300) // 2)
    assert finding.value == pytest.approx(ece_by_definition(labels, risk))
    assert (finding.method, sizes(finding)) == ("subject bootstrap", (300, 150))
    assert finding.p > 0.05


@pytest.mark.parametrize(("edge", "below"), [(0.1, 0.05), (0.5, 0.45), (0.9, 0.85)])
def test_a_risk_on_an_edge_belongs_to_the_bin_above(edge, below):
    assert ece([0, 1], [edge, below]).value == pytest.approx((edge + 1 - below) / 2)


def test_with_three_classes_the_ece_is_that_of_the_likeliest():
    labels, scores = true_risks_of_three(300)
    expected = ece_by_definition(scores.argmax(axis=1) == labels, scores.max(axis=1))
    assert ece(labels, scores).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("events", "risk", "variance"),
    [
        (50, 0.5, 0.25),  # as the resamples show it
        (50, 0.05, 0.25),  # likewise, where that is more than the risks imply
        (0, 0.2, 0.16),  # as the risks imply it, where the resamples show none
        (10, 0.5, 0.25),  # or too little
    ],
)
def test_the_control_is_the_gap_that_sampling_alone_gives(events, risk, variance):
    finding = ece((np.arange(100) < events).astype(int), [risk] * 100, resamples=4000)
    assert finding.control == pytest.approx(MEAN_OF_HALF_NORMAL * np.sqrt(variance / 100), rel=0.04)


def test_gross_miscalibration_is_beyond_every_resample():
    assert ece([0, 1] * 50, [0.05] * 100).p == 1 / 201


@pytest.mark.parametrize(
    ("slope", "shift", "verdict"), [(1, 0, "holds"), (2, 0, "fails"), (1, 1, "fails")]
)
def test_an_audit_tells_distorted_risks_from_true_ones(slope, shift, verdict):
    table = risks(4000)
    result = score(table.assign(risk=expit(slope * logit(table.risk) + shift)))
    assert outcome(result, "Calibration") == verdict
    assert result.finding("calibration_slope").value == pytest.approx(1 / slope, abs=0.08)
    assert (result.finding("ece").p < 0.01) == (verdict == "fails")
