"""Which interval, control, sizes and reason each metric gets."""

from dataclasses import replace
from math import inf, log

import numpy as np
import pytest
from helpers import predictions, risks, sample, score
from statsmodels.stats.proportion import proportion_confint

from xaudit.evaluation import metrics
from xaudit.evaluation.estimates import (
    chance,
    compare,
    difference,
    estimate,
    macro,
    measure,
    measure_macro,
    support,
)
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import Sample
from xaudit.record.finding import Finding
from xaudit.record.measures.comparisons import ACCURACY_DIFFERENCE
from xaudit.record.measures.discrimination import CONFUSION

# 3 true positives, 1 false negative, 4 false positives and 2 true negatives.
LABELS = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
RISKS = [0.9, 0.8, 0.7, 0.2, 0.75, 0.6, 0.6, 0.5, 0.3, 0.1]
SUBJECTS = [0, 0, 1, 2, 3, 3, 4, 4, 5, 6]

# Half, a third and a sixth of the cases are of each class. All but one are predicted as the first.
THREE_LABELS = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2]
THREE_SCORES = [[0.6, 0.3, 0.1]] * 11 + [[0.2, 0.3, 0.5]]


def resampled_spread(values):
    return pytest.approx(np.nanstd(values[1:], ddof=1))


def unscaled(threshold):
    """Scores that are not probabilities."""
    margins = predictions(LABELS, 10 * np.array(RISKS))
    return Sample.resampled(replace(margins, threshold=threshold, probabilities=False), 200, 0)


@pytest.mark.parametrize(
    ("name", "events", "trials"),
    [
        ("accuracy", 5, 10),
        ("recall", 3, 4),
        ("specificity", 2, 6),
        ("false_positive_rate", 4, 6),
        ("precision", 3, 7),
        ("negative_predictive_value", 2, 3),
        ("selection_rate", 7, 10),
    ],
)
def test_a_rate_has_wilsons_interval_over_its_denominator(name, events, trials):
    finding = measure(METRICS[name], sample(LABELS, RISKS))
    assert (finding.metric, finding.where, finding.method) == (name, {}, "wilson")
    assert (finding.value, finding.cases, finding.subjects) == pytest.approx(
        (events / trials, trials, trials)
    )
    assert (finding.low, finding.high) == pytest.approx(
        proportion_confint(events, trials, method="wilson")
    )


def test_a_rate_has_the_binomial_standard_error():
    rate = estimate(metrics.recall, sample(LABELS, RISKS))
    assert (rate.standard_error, rate.support) == pytest.approx(((0.75 * 0.25 / 4) ** 0.5, 4))


def test_a_rate_of_clustered_cases_takes_its_spread_from_the_resamples():
    clustered = sample(LABELS, RISKS, SUBJECTS)
    rate = estimate(metrics.recall, clustered)
    assert (rate.value, rate.scale, rate.method) == (0.75, "rate", "clustered wilson")
    assert (rate.cases, rate.subjects, rate.dof) == (4, 3, 2)
    assert rate.standard_error == resampled_spread(metrics.recall.values(clustered))


@pytest.mark.parametrize(
    ("subjects", "method", "n"), [(None, "delong", 10), (SUBJECTS, "obuchowski", 7)]
)
def test_auroc_has_a_formula_for_its_variance(subjects, method, n):
    area = estimate(metrics.auroc, sample(LABELS, RISKS, subjects))
    assert (area.value, area.scale, area.method) == (pytest.approx(18 / 24), "share", method)
    assert (area.cases, area.subjects, area.dof) == (10, n, inf)


def test_a_perfect_auroc_counts_the_subjects_of_the_smaller_class():
    finding = measure(metrics.auroc, sample(LABELS, LABELS, SUBJECTS))
    assert (finding.low, finding.high) == pytest.approx(proportion_confint(3, 3, method="wilson"))


@pytest.mark.parametrize(
    ("name", "scale", "fewest"),
    [
        ("auroc_hand_till", "share", 3),
        ("average_precision", "share", 3),
        ("balanced_accuracy", "share", 3),
        ("f1", "share", 3),
        ("brier", "log", 7),
        ("log_loss", "log", 7),
        ("calibration_bias", "linear", 7),
    ],
)
def test_other_metrics_are_resampled_on_their_own_scale(name, scale, fewest):
    clustered = sample(LABELS, RISKS, SUBJECTS)
    figure = estimate(METRICS[name], clustered)
    assert (figure.scale, figure.method) == (scale, "subject bootstrap")
    assert (figure.cases, figure.subjects, figure.support) == (10, 7, fewest)
    assert figure.standard_error == resampled_spread(METRICS[name].values(clustered))


def test_a_mean_over_classes_is_resampled_and_one_class_is_not():
    three = sample(THREE_LABELS, THREE_SCORES)
    mean_recall = estimate(metrics.recall, three)
    assert (mean_recall.value, mean_recall.scale, mean_recall.support) == (0.5, "share", 2)
    assert mean_recall.method == estimate(metrics.auroc, three).method == "subject bootstrap"
    assert estimate(metrics.accuracy, three).method == "wilson"
    assert estimate(metrics.recall, three, 0).value == 1
    assert estimate(metrics.f1, three, 2).value == pytest.approx(2 / 3)
    assert estimate(metrics.auroc, three, 2).value == 0.75


@pytest.mark.parametrize(
    ("name", "control"),
    [
        ("auroc", 0.5),
        ("auroc_hand_till", 0.5),
        ("average_precision", 0.4),
        ("accuracy", 0.6),
        ("balanced_accuracy", 0.5),
        ("recall", 0.7),
        ("false_positive_rate", 0.7),
        ("specificity", 0.3),
        ("precision", 0.4),
        ("negative_predictive_value", 0.6),
        ("f1", 2 / (1 / 0.4 + 1 / 0.7)),
        ("selection_rate", None),
        ("brier", 0.4 * 0.6**2 + 0.6 * 0.4**2),
        ("log_loss", -0.4 * log(0.4) - 0.6 * log(0.6)),
        ("calibration_bias", 0),
    ],
)
def test_the_control_where_40_percent_are_ill_and_70_are_called_so(name, control):
    assert measure(METRICS[name], sample(LABELS, RISKS)).control == pytest.approx(control)


def test_controls_of_three_classes():
    three = predictions(THREE_LABELS, THREE_SCORES)
    assert chance(metrics.balanced_accuracy, three) == pytest.approx(1 / 3)
    assert chance(metrics.brier, three) == pytest.approx(1 - (1 / 4 + 1 / 9 + 1 / 36))
    assert chance(metrics.specificity, three) == pytest.approx(2 / 3)
    assert chance(metrics.recall, three, 0) == pytest.approx(11 / 12)


def test_controls_allow_for_a_class_without_cases():
    healthy = predictions([0, 0], [0.1, 0.2])
    assert chance(metrics.log_loss, healthy) == 0
    assert (
        chance(metrics.specificity, healthy)
        == chance(metrics.negative_predictive_value, healthy)
        == 1
    )


def test_a_finding_can_be_of_another_class_and_under_another_name():
    where = {"class": "0"}
    finding = measure(metrics.recall, sample(LABELS, RISKS), 0, where, name=CONFUSION)
    assert (finding.metric, finding.where, finding.cases) == ("confusion", where, 6)
    assert (finding.value, finding.control) == pytest.approx((2 / 6, 0.3))


@pytest.mark.parametrize(
    ("name", "label", "risk", "cases"),
    [
        ("auroc", 0, 0.9, "of class '1'"),
        ("auroc", 1, 0.9, "not of class '1'"),
        ("average_precision", 0, 0.9, "of class '1'"),
        ("average_precision", 1, 0.9, "not of class '1'"),
        ("auroc_hand_till", 1, 0.9, "of class '0'"),
        ("balanced_accuracy", 1, 0.9, "of class '0'"),
        ("balanced_accuracy", 0, 0.9, "of class '1'"),
        ("recall", 0, 0.9, "of class '1'"),
        ("f1", 0, 0.9, "of class '1'"),
        ("specificity", 1, 0.9, "not of class '1'"),
        ("false_positive_rate", 1, 0.9, "not of class '1'"),
        ("precision", 1, 0.1, "predicted as class '1'"),
        ("negative_predictive_value", 0, 0.9, "not predicted as class '1'"),
    ],
)
def test_the_reason_names_the_cases_that_are_missing(name, label, risk, cases):
    alike = sample([label] * 3, [risk] * 3, [0, 0, 1])
    assert measure(METRICS[name], alike, where={"fold": 1}) == Finding(
        metric=name,
        where={"fold": 1},
        status="undefined",
        reason=f"there are no cases {cases}",
        cases=3,
        subjects=2,
    )


def test_a_figure_is_too_small_to_judge_just_below_the_least_subjects():
    clustered = sample(LABELS, RISKS, SUBJECTS)
    too_small = "too small to judge: 3 subjects of class '1', where 4 are needed"
    for metric in (metrics.recall, metrics.auroc):
        assert measure(metric, clustered, least=3).status == "ok"
        assert measure(metric, clustered, least=4).reason == too_small
    assert "7 subjects in all, where 8" in measure(metrics.brier, clustered, least=8).reason


def test_one_subject_gives_a_plain_rate_and_nothing_that_needs_a_spread():
    alone = sample([1, 0, 0], [0.9, 0.2, 0.6])
    too_small = "too small to judge: 1 subject of class '1', where 2 are needed"
    assert support(metrics.auroc, alone.predictions, None) == 1
    assert estimate(metrics.recall, alone).value == measure(metrics.recall, alone).value == 1
    assert measure(metrics.auroc, alone).reason == too_small
    assert (
        measure(metrics.recall, sample([1, 0, 0], [0.9, 0.2, 0.6], [0, 1, 1])).reason == too_small
    )


@pytest.mark.parametrize("name", METRICS)
def test_scores_outside_0_to_1_give_ranks_and_with_a_threshold_decisions(name):
    bare = measure(METRICS[name], unscaled(threshold=None))
    cut = measure(METRICS[name], unscaled(threshold=5))
    usual = measure(METRICS[name], sample(LABELS, RISKS))
    if name in ("auroc", "auroc_hand_till", "average_precision"):
        assert bare == cut == usual
    elif name in ("brier", "log_loss", "calibration_bias"):
        assert (
            bare.reason == "the scores are not probabilities: they are margins, or lie outside 0..1"
        )
        assert cut == bare
    else:
        assert bare.reason == "the scores lie outside 0..1 and no threshold was given"
        assert cut == usual


def test_a_difference_is_resampled_in_pairs():
    first = sample(LABELS, LABELS, SUBJECTS)
    second = sample(LABELS, RISKS, SUBJECTS)
    gap = difference(metrics.accuracy, first, second)
    assert (gap.value, gap.scale, gap.method) == (0.5, "signed", "paired subject bootstrap")
    assert (gap.cases, gap.subjects, gap.dof) == (10, 7, 6)
    assert gap.standard_error == resampled_spread(second.weights.mean(second.predictions.correct))
    assert difference(metrics.accuracy, second, first).value == -0.5
    assert difference(metrics.brier, first, second).scale == "linear"


def test_a_difference_in_auroc_has_a_formula_only_for_two_classes():
    gap = difference(metrics.auroc, sample(LABELS, RISKS), sample(LABELS, LABELS))
    assert (gap.value, gap.method, gap.support) == (pytest.approx(-0.25), "paired delong", 4)
    three = sample(THREE_LABELS, THREE_SCORES)
    assert difference(metrics.auroc, three, three).method == "paired subject bootstrap"


def test_a_difference_rests_on_the_model_with_fewer_subjects():
    seven_calls = sample(LABELS, RISKS)
    four_calls = sample(LABELS, LABELS)
    assert difference(metrics.precision, seven_calls, four_calls).support == 4
    assert difference(metrics.precision, four_calls, seven_calls).support == 4


def test_models_that_always_agree_may_still_differ():
    same = sample(LABELS, RISKS)
    assert difference(metrics.auroc, same, same).standard_error == 2 / (4 + 4)


def test_the_interval_of_a_difference_in_rates_stays_within_one():
    labels = np.arange(40) % 2
    wrong = np.where(np.arange(40) == 0, labels, 1 - labels)
    gap = difference(metrics.accuracy, sample(labels, labels), sample(labels, wrong))
    low, high = gap.interval()
    assert low < gap.value == 39 / 40
    assert high == 1


def test_a_comparison_is_tested_against_no_difference():
    first = sample(LABELS, LABELS)
    second = sample(LABELS, RISKS)
    finding = compare(ACCURACY_DIFFERENCE, metrics.accuracy, first, second, {"versus": "b"})
    assert (finding.metric, finding.where) == ("accuracy_difference", {"versus": "b"})
    assert (finding.value, finding.control) == (0.5, 0)
    assert finding.p == difference(metrics.accuracy, first, second).p()


def test_a_comparison_is_undefined_if_either_side_is():
    usual = sample(LABELS, RISKS)
    one_call = sample(LABELS, [0.9] + [0.1] * 9)
    for first, second in [(usual, one_call), (one_call, usual)]:
        finding = compare("gap", metrics.precision, first, second, {"versus": "b"})
        assert (finding.status, finding.where, finding.cases) == ("undefined", {"versus": "b"}, 10)
        assert "1 subject predicted as class '1', where 2" in finding.reason


def test_a_crash_in_a_formula_costs_only_its_finding():
    broken = replace(metrics.brier, formula=lambda sample: 1 / 0)
    usual = sample(LABELS, RISKS)
    where = {"group": "sex"}
    crashed = Finding(
        metric="brier", where=where, status="error", reason="crashed (ZeroDivisionError)"
    )
    assert measure(broken, usual, where=where) == crashed
    assert compare("gap", broken, usual, usual, where) == crashed.replace(metric="gap")


def test_a_formula_that_gives_nan_is_an_error_and_no_figure():
    broken = replace(
        metrics.calibration_bias, formula=lambda sample, target: np.array([np.nan, 1, 2])
    )
    assert measure(broken, sample(LABELS, RISKS)).status == "error"


def test_the_macro_mean_is_over_both_classes_and_rests_on_the_smaller():
    mean = macro(metrics.recall, sample(LABELS, RISKS, SUBJECTS))
    assert (mean.value, mean.scale) == (pytest.approx((3 / 4 + 2 / 6) / 2), "share")
    assert (mean.cases, mean.subjects, mean.support) == (10, 7, 3)


@pytest.mark.parametrize(("labels", "rare"), [([0, 1, 1], "0"), ([0, 0, 1], "1")])
def test_the_macro_mean_needs_two_subjects_of_each_class(labels, rare):
    with pytest.raises(Undefined, match=f"1 subject of class '{rare}'"):
        macro(metrics.recall, sample(labels, [0.2, 0.4, 0.6]))


def test_the_macro_finding_has_the_mean_control_or_says_why_there_is_none():
    usual = sample(LABELS, RISKS)
    finding = measure_macro(metrics.f1, usual)
    assert (finding.metric, finding.where) == ("f1", {"average": "macro"})
    assert finding.value == pytest.approx((6 / 11 + 4 / 9) / 2)
    assert finding.control == pytest.approx((0.56 / 1.1 + 0.36 / 0.9) / 2)
    assert measure_macro(metrics.selection_rate, usual).control is None
    too_small = measure_macro(metrics.f1, sample([0, 1, 1], [0.2, 0.4, 0.6]))
    assert (too_small.status, too_small.where, too_small.cases) == ("undefined", finding.where, 3)
    crashed = measure_macro(replace(metrics.f1, formula=lambda sample, target: 1 / 0), usual)
    assert (crashed.metric, crashed.status, crashed.where) == ("f1", "error", finding.where)


def test_copies_of_a_subject_do_not_narrow_the_interval():
    table = risks(200).reset_index()
    once = score(table, subject="index")
    copied = score(table.loc[table.index.repeat(20)], subject="index")
    for name in ("auroc", "recall", "brier", "calibration_slope"):
        before = once.finding(name)
        after = copied.finding(name)
        assert after.high - after.low == pytest.approx(before.high - before.low, rel=0.2)
