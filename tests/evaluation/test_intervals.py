"""Intervals and tests against SciPy, statsmodels and values worked by hand."""

from dataclasses import replace
from math import exp, inf, nan

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from xaudit.evaluation.intervals import (
    Estimate,
    Undefined,
    absolute_sum,
    error_or_floor,
    from_resamples,
    permutation_p,
    scale_of_difference,
    unpaired_difference,
    wilson,
    with_holm,
)
from xaudit.record.finding import Finding
from xaudit.record.measures.discrimination import AUROC

Z = stats.norm.ppf(0.975)


def figure(value, standard_error, scale, **changes):
    usual = Estimate(value, standard_error, scale, "by hand", cases=100, subjects=40, support=10)
    return replace(usual, **changes)


def wilson_by_statsmodels(events, trials, alpha=0.05):
    return pytest.approx(proportion_confint(events, trials, alpha, method="wilson"))


def test_a_linear_interval_is_normal_or_students():
    assert figure(5, 2, "linear").interval() == pytest.approx(stats.norm.interval(0.95, 5, 2))
    assert figure(5, 2, "linear").interval(0.2) == pytest.approx(stats.norm.interval(0.8, 5, 2))
    assert figure(5, 2, "linear", dof=3).interval() == pytest.approx(
        stats.t.interval(0.95, 3, 5, 2)
    )


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        (0.1, (-0.1, 0.3)),
        (0.9, (0.7, 1)),
        (-0.9, (-1, -0.7)),
        (1.1, (0.9, 1.1)),
        (-1.1, (-1.1, -0.9)),
    ],
)
def test_a_signed_interval_stops_at_one_but_holds_its_value(value, ends):
    assert figure(value, 0.2 / Z, "signed").interval() == pytest.approx(ends)


def test_a_log_interval_is_a_factor_to_each_side():
    assert figure(0.2, 0.1 / Z, "log").interval() == pytest.approx((0.2 / exp(0.5), 0.2 * exp(0.5)))
    assert figure(0.0, 0.1, "log").interval() == (0, 0)


def test_a_share_has_its_interval_on_the_logit_scale():
    # At 0.8 the odds are 4 and the logit's slope is 1 / 0.16. So the odds run from 2 to 8.
    margin = 0.16 * np.log(2)
    assert figure(0.8, margin / Z, "share").interval() == pytest.approx((2 / 3, 8 / 9))
    students = figure(0.8, margin / stats.t.ppf(0.95, 4), "share", dof=4)
    assert students.interval(0.1) == pytest.approx((2 / 3, 8 / 9))


def test_a_rate_is_worth_the_cases_that_would_give_its_variance():
    standard_error = (0.2 * 0.8 / 25) ** 0.5
    assert figure(0.2, standard_error, "rate").interval() == wilson_by_statsmodels(5, 25)
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, 4))
    students = figure(0.2, standard_error, "rate", dof=4)
    assert students.interval() == wilson_by_statsmodels(5, 25, alpha)


def test_a_rate_is_never_worth_more_cases_than_it_has():
    assert figure(0.2, 1e-9, "rate").interval() == wilson_by_statsmodels(20, 100)


@pytest.mark.parametrize("scale", ["rate", "share"])
@pytest.mark.parametrize(("value", "standard_error"), [(1, 0), (1, 0.1), (0, 0.1), (0.5, 0)])
def test_a_figure_without_spread_counts_each_subject_once(scale, value, standard_error):
    unvarying = figure(value, standard_error, scale, dof=3)
    assert unvarying.interval(0.1) == wilson_by_statsmodels(10 * value, 10, alpha=0.1)


@pytest.mark.parametrize("trials", range(1, 30))
def test_wilson_holds_its_rate_and_stays_within_one_despite_rounding(trials):
    assert wilson(0.0, trials, Z) == (0.0, pytest.approx(Z**2 / (trials + Z**2)))
    assert wilson(1.0, trials, Z) == (pytest.approx(trials / (trials + Z**2)), 1.0)


def test_p_is_two_sided():
    assert figure(3, 2, "linear").p() == pytest.approx(2 * stats.norm.sf(1.5))
    assert figure(-3, 2, "linear", dof=4).p(null=1) == pytest.approx(2 * stats.t.sf(2, 4))


def test_p_without_spread_says_whether_the_value_is_the_null():
    assert figure(0.1 + 0.2, 0, "linear").p(0.3) == 1
    assert figure(0.3 + 1e-9, 0, "linear").p(0.3) == 0


def test_a_finding_carries_the_estimate_and_further_fields():
    finding = figure(5, 1 / Z, "linear").finding(AUROC, where={"fold": 1}, control=0.5)
    assert (finding.metric, finding.where, finding.control) == ("auroc", {"fold": 1}, 0.5)
    assert (finding.value, finding.low, finding.high) == pytest.approx((5, 4, 6))
    assert (finding.method, finding.cases, finding.subjects) == ("by hand", 100, 40)


def test_a_finding_takes_another_level_and_method():
    finding = figure(5, 1, "linear").finding("mine", alpha=0.5, method="other")
    assert (finding.low, finding.high) == pytest.approx(stats.norm.interval(0.5, 5))
    assert (finding.metric, finding.method) == ("mine", "other")


def test_undefined_becomes_a_finding_with_its_reason():
    expected = Finding(metric="auroc", status="undefined", reason="no cases", cases=3)
    assert Undefined("no cases").finding(AUROC, cases=3) == expected


def test_the_standard_error_is_the_spread_of_the_resamples_that_have_a_value():
    estimate = from_resamples(np.array([9.0, 1, 3, nan, 5]), "linear", sizes=(30, 20))
    assert estimate == Estimate(9, 2, "linear", "subject bootstrap", 30, 20, support=20, dof=19)


def test_the_support_sets_the_degrees_of_freedom():
    estimate = from_resamples(np.array([9.0, 1, 3]), "log", sizes=(30, 20), support=2)
    assert (estimate.support, estimate.dof, estimate.subjects, estimate.scale) == (2, 1, 20, "log")


@pytest.mark.parametrize(("sizes", "support"), [((30, 1), None), ((30, 20), 1), ((30, 20), 0)])
def test_resamples_of_a_single_subject_give_no_estimate(sizes, support):
    with pytest.raises(Undefined, match="it would rest on a single subject"):
        from_resamples(np.array([9.0, 1, 3]), "linear", sizes, support)


@pytest.mark.parametrize("scale", ["rate", "share"])
@pytest.mark.parametrize(("value", "clipped"), [(1 + 1e-15, 1), (-1e-15, 0)])
def test_rounding_cannot_take_a_share_outside_its_range(scale, value, clipped):
    assert from_resamples(np.array([value, 0.2, 0.4]), scale, (9, 9)).value == clipped


def test_only_differences_of_shares_are_bounded():
    scales = [scale_of_difference(scale) for scale in ("rate", "share", "signed", "log", "linear")]
    assert scales == ["signed", "signed", "linear", "linear", "linear"]


def test_an_unpaired_difference_is_welchs_test():
    first = figure(0.8, 0.3 / 9**0.5, "share", cases=20, subjects=9, support=4)
    second = figure(0.5, 0.2 / 25**0.5, "share", cases=30, subjects=25, support=7)
    gap = unpaired_difference(first, second)
    welch = stats.ttest_ind_from_stats(0.8, 0.3, 9, 0.5, 0.2, 25, equal_var=False)
    assert (gap.value, gap.value / gap.standard_error, gap.p()) == pytest.approx((0.3, *welch))
    assert (gap.scale, gap.method) == ("signed", "unpaired by hand")
    assert (gap.cases, gap.subjects, gap.support) == (50, 34, 4)


def test_an_unpaired_difference_without_spread_gets_the_floor():
    gap = unpaired_difference(figure(1, 0, "share"), figure(1, 0, "share", support=6))
    assert (gap.value, gap.standard_error, gap.dof) == (0, 0.2, inf)


def test_the_floor_reaches_wilsons_bound_for_no_events():
    _, bound = proportion_confint(0, 16, alpha=2 * stats.norm.sf(2), method="wilson")
    assert 2 * error_or_floor(1e-13, support=16) == pytest.approx(bound)
    assert error_or_floor(1e-11, support=16) == 1e-11


def test_the_observed_statistic_counts_as_a_permutation_and_so_do_ties():
    assert permutation_p(9, np.array([1.0, 2, 3])) == 1 / 4
    assert permutation_p(0.1 + 0.2, np.array([0.1, 0.3 - 1e-9, 0.3, 0.4])) == 3 / 5


def test_far_from_zero_an_absolute_sum_has_the_interval_of_its_noise():
    # No sign changes, so the sum's error is the first part's less the second's: -1 to 3, evenly.
    errors = np.linspace(-1, 3, 401)
    noise = np.array([errors / 4, -3 * errors / 4])
    finding = absolute_sum(np.array([10.0, -30.0]), noise, metric="ece", cases=7)
    assert (finding.value, finding.low, finding.high) == pytest.approx((40, 40 - 2.9, 40 + 0.9))
    assert (finding.control, finding.p) == pytest.approx((np.abs(errors).mean(), 1 / 402))
    assert (finding.metric, finding.cases) == ("ece", 7)


def test_an_absolute_sum_that_noise_explains_reaches_zero():
    # For a true sum t above 1, the lowest 2.5% of sums end at t - 0.95.
    errors = np.linspace(-1, 1, 201)
    finding = absolute_sum(np.array([0.505]), errors[None], metric="ece")
    assert (finding.low, finding.high) == (0, pytest.approx(0.505 + 0.95))
    assert finding.p == (1 + 100) / (1 + 201)


def test_the_interval_of_an_absolute_sum_holds_its_value_under_one_sided_noise():
    upward = absolute_sum(np.array([10.0]), np.array([[1.0] * 5]), metric="ece")
    downward = absolute_sum(np.array([10.0]), np.array([[-1.0] * 5]), metric="ece")
    assert (upward.low, upward.high) == pytest.approx((9, 10))
    assert (downward.low, downward.high) == pytest.approx((10, 11))


def test_an_absolute_sum_of_zero_has_a_figure():
    finding = absolute_sum(np.zeros(2), np.array([[-1.0, 1.0], [1.0, 1.0]]), metric="ece")
    assert (finding.value, finding.low, finding.high, finding.control, finding.p) == (0, 0, 0, 2, 1)


def test_holm_skips_findings_without_p_and_keeps_their_order():
    raw = [0.04, None, 0.0, 0.03, 0.6, 0.7]
    family = [Finding(metric="m", value=position, p=p) for position, p in enumerate(raw)]
    adjusted = with_holm(family)
    assert [finding.p_adjusted for finding in adjusted] == pytest.approx(
        [0.12, None, 0, 0.12, 1, 1]
    )
    assert [finding.replace(p_adjusted=None) for finding in adjusted] == family
