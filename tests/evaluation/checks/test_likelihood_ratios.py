import numpy as np
import pytest
from check_targets import (
    bounds,
    margins_of,
    run,
    sample_of,
    sizes,
    true_risks_of_three,
    why_not,
)
from helpers import risks, score
from sklearn.metrics import class_likelihood_ratios
from statsmodels.stats.proportion import proportion_confint

from xaudit.evaluation.checks.likelihood_ratios import likelihood_ratios, predictive_values
from xaudit.evaluation.stats.mover import Bounded, ratio_of


def two_by_two(true_positives, false_negatives, false_positives, true_negatives, **fields):
    counts = [true_positives, false_negatives, false_positives, true_negatives]
    return sample_of(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts), **fields)


def wilson(count, trials):
    return Bounded(count / trials, *proportion_confint(count, trials, method="wilson"))


def test_the_ratios_combine_the_wilson_intervals_of_their_rates():
    positive, negative = run(likelihood_ratios, two_by_two(32, 8, 6, 54))
    assert (positive.metric, positive.value) == ("positive_likelihood_ratio", pytest.approx(8))
    assert (negative.metric, negative.value) == ("negative_likelihood_ratio", pytest.approx(2 / 9))
    assert bounds(positive) == pytest.approx(ratio_of(wilson(32, 40), wilson(6, 60)))
    assert bounds(negative) == pytest.approx(ratio_of(wilson(8, 40), wilson(54, 60)))
    for finding in (positive, negative):
        assert (finding.where, finding.control, finding.method) == ({}, 1, "mover")


def test_sizes_are_of_all_cases_and_subjects():
    findings = run(likelihood_ratios, two_by_two(32, 8, 6, 54, subjects=np.arange(100) // 2))
    assert [sizes(finding) for finding in findings] == [(100, 50), (100, 50)]


def test_a_coin_moves_no_odds():
    for finding in run(likelihood_ratios, two_by_two(20, 20, 30, 30)):
        assert finding.low < finding.value == 1 < finding.high


def test_each_of_three_classes_has_its_ratios():
    labels, scores = true_risks_of_three(90)
    findings = run(likelihood_ratios, sample_of(labels, scores))
    for target, name in enumerate("abc"):
        expected = class_likelihood_ratios(labels == target, scores.argmax(axis=1) == target)
        values = [finding.value for finding in findings if finding.where == {"class": name}]
        assert values == pytest.approx(expected)


def test_a_ratio_over_a_rate_of_zero_is_undefined():
    positive, negative = run(likelihood_ratios, two_by_two(8, 2, 0, 10))
    assert positive.reason == "no case without the condition had a positive result"
    assert negative.value == pytest.approx(0.2)
    positive, negative = run(likelihood_ratios, two_by_two(8, 2, 10, 0))
    assert positive.value == pytest.approx(0.8)
    assert negative.reason == "no case without the condition had a negative result"


def test_a_ratio_of_zero_is_a_value():
    _, negative = run(likelihood_ratios, two_by_two(10, 0, 2, 8))
    assert (negative.value, negative.low) == (0, 0)


def test_both_ratios_are_undefined_without_decisions():
    margins = margins_of([0, 0, 1, 1], [-2, -1, 1, 3])
    assert [(finding.metric, finding.status) for finding in run(likelihood_ratios, margins)] == [
        ("positive_likelihood_ratio", "undefined"),
        ("negative_likelihood_ratio", "undefined"),
    ]
    assert "no threshold" in why_not(predictive_values, margins, prevalence=0.1)


def test_predictive_values_follow_bayes_rule():
    sample = two_by_two(32, 8, 6, 54)
    precision, cleared = run(predictive_values, sample, prevalence=0.2)
    # Of 1,000 people, 160 ill and 80 well are called ill; 40 ill and 720 well are not.
    assert (precision.metric, precision.value) == ("precision", pytest.approx(160 / 240))
    assert (cleared.metric, cleared.value) == (
        "negative_predictive_value",
        pytest.approx(720 / 760),
    )
    assert (precision.control, cleared.control) == (0.2, 0.8)
    assert precision.where == cleared.where == {"prevalence": 0.2}

    positive, negative = run(likelihood_ratios, sample)
    assert precision.low == pytest.approx(positive.low / (positive.low + 4))
    assert precision.high == pytest.approx(positive.high / (positive.high + 4))
    assert cleared.low == pytest.approx(4 / (negative.high + 4))
    assert cleared.high == pytest.approx(4 / (negative.low + 4))


def test_without_false_positives_every_positive_result_is_right():
    precision, _ = run(predictive_values, two_by_two(8, 2, 0, 10), prevalence=0.2)
    assert precision.low < precision.value == precision.high == 1


def test_a_result_that_never_occurs_has_no_predictive_value():
    precision, _ = run(predictive_values, two_by_two(0, 10, 0, 10), prevalence=0.2)
    assert precision.reason == "no case without the condition had a positive result"


def test_predictive_values_need_a_prevalence_and_two_classes():
    assert "`prevalence`" in why_not(predictive_values, two_by_two(32, 8, 6, 54))
    three = sample_of(*true_risks_of_three(30))
    assert "two classes" in why_not(predictive_values, three, prevalence=0.2)


def test_an_audit_gives_the_precision_at_a_stated_prevalence():
    result = score(risks(), prevalence=0.02)
    hit, false = (result.finding(name).value for name in ("recall", "false_positive_rate"))
    expected = 0.02 * hit / (0.02 * hit + 0.98 * false)
    assert result.finding("precision", prevalence=0.02).value == pytest.approx(expected)
