from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from check_targets import (
    crashing,
    margins_of,
    only,
    run,
    sample_of,
    select,
    sizes,
    true_risks,
    true_risks_of_three,
)
from helpers import outcome, risks, score
from scipy.special import expit, logit
from sklearn import metrics as reference
from statsmodels.stats.proportion import confint_proportions_2indep

from xaudit.evaluation import metrics
from xaudit.evaluation.checks import fairness
from xaudit.evaluation.checks.fairness import gaps_between_groups

WITHIN_LABEL = ["auroc_gap", "recall_gap", "false_positive_rate_gap", "equalised_odds"]
ACROSS_LABELS = ["f1_gap", "calibration_gap", "demographic_parity"]


def gaps(labels, scores, levels, subjects=None, **settings):
    sample = sample_of(labels, scores, subjects, groups={"site": levels})
    findings = run(gaps_between_groups, sample, **settings)
    assert [finding.where for finding in findings] == [{"group": "site"}] * 7
    return {finding.metric: finding for finding in findings}


def figures(event, risk, called):
    """AUROC, recall, false-positive rate, F1, risk bias and the share of calls."""
    return np.array(
        [
            np.mean(np.sign(risk[event, None] - risk[~event]) + 1) / 2,
            called[event].mean(),
            called[~event].mean(),
            2 * (called & event).sum() / (called.sum() + event.sum()),
            risk.mean() - event.mean(),
            called.mean(),
        ]
    )


def gaps_by_definition(labels, risk, levels):
    by_level = [
        figures(labels[rows] == 1, risk[rows], risk[rows] >= 0.5)
        for rows in (levels == level for level in np.unique(levels))
    ]
    auroc, recall, false_alarms, *others = np.ptp(by_level, axis=0)
    return [auroc, recall, false_alarms, max(recall, false_alarms), *others]


def test_each_gap_is_the_range_over_the_levels():
    labels, risk = true_risks(180)
    levels = np.arange(180) % 3
    found = gaps(labels, risk, levels)
    assert list(found) == WITHIN_LABEL + ACROSS_LABELS
    assert [gap.value for gap in found.values()] == pytest.approx(
        gaps_by_definition(labels, risk, levels)
    )
    assert {(gap.method, gap.note) for gap in found.values()} == {
        ("simultaneous mover, permutation test", None)
    }
    assert min(gap.p for gap in found.values()) > 0.05


def test_with_three_classes_some_gaps_are_of_the_average_and_some_of_the_worst_class():
    labels, scores = true_risks_of_three(240)
    levels = np.arange(240) % 2
    called = scores.argmax(axis=1)
    # For each level: classes × figures.
    first, second = np.array(
        [
            [figures(labels[rows] == k, scores[rows, k], called[rows] == k) for k in range(3)]
            for rows in (levels == 0, levels == 1)
        ]
    )
    of_average = abs((first - second).mean(axis=0))
    of_worst = abs(first - second).max(axis=0)
    expected = [*of_average[:3], of_worst[1:3].max(), of_average[3], *of_worst[4:]]
    assert [gap.value for gap in gaps(labels, scores, levels).values()] == pytest.approx(expected)
    macro_f1 = reference.f1_score(labels[levels == 0], called[levels == 0], average="macro")
    assert first[:, 3].mean() == pytest.approx(macro_f1)


def unequal_recall():
    """Two sites of 50 ill and 50 well each, which find 45 and 20 of the ill."""
    labels = np.tile(np.repeat([1, 0], 50), 2)
    called = np.repeat([1, 0, 0, 1, 0, 0], [45, 5, 50, 20, 30, 50])
    return labels, called, np.repeat(["north", "south"], 100)


def test_a_planted_gap_has_newcombes_interval_and_beats_all_999_shuffles():
    gap = gaps(*unequal_recall())["recall_gap"]
    interval = confint_proportions_2indep(45, 50, 20, 50, method="newcomb")
    assert (gap.value, gap.low, gap.high) == pytest.approx((0.5, *interval))
    assert gap.p == gap.p_adjusted == 1 / 1000


@pytest.mark.parametrize(("weights", "shuffles"), [(200 * 399 + 150, 399), (200, 199)])
def test_very_many_subjects_get_fewer_shuffles(monkeypatch, weights, shuffles):
    monkeypatch.setattr(fairness, "MAX_WEIGHTS", weights)
    assert gaps(*unequal_recall())["recall_gap"].p == 1 / (1 + shuffles)


def test_the_control_is_the_mean_gap_when_levels_are_shuffled():
    # One site has nearly all the ill, so it matters whether the shuffles keep that.
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 0, 1], [108, 12, 12, 108])
    levels = np.repeat([0, 1], 120)
    risk = expit(rng.normal(labels - 0.5))

    within_label = []
    across_labels = []
    for _ in range(400):
        across_labels.append(gaps_by_definition(labels, risk, rng.permutation(levels))[4:])
        shuffled = levels.copy()
        for label in (0, 1):
            shuffled[labels == label] = rng.permutation(levels[labels == label])
        within_label.append(gaps_by_definition(labels, risk, shuffled)[:4])
    expected = [*np.mean(within_label, axis=0), *np.mean(across_labels, axis=0)]
    controls = [gap.control for gap in gaps(labels, risk, levels).values()]
    assert controls == pytest.approx(expected, rel=0.12)


def controls(found):
    return pytest.approx([gap.control for gap in found.values()])


def test_a_subjects_cases_are_shuffled_together():
    labels, risk = true_risks(80)
    levels = np.arange(80) % 2
    thrice = gaps(labels.repeat(3), risk.repeat(3), levels.repeat(3), np.arange(80).repeat(3))
    assert [gap.control for gap in thrice.values()] == controls(gaps(labels, risk, levels))
    assert {sizes(gap) for gap in thrice.values()} == {(240, 80)}


def test_a_subject_in_two_levels_is_shuffled_once_for_each():
    labels, risk = true_risks(80)
    levels = np.arange(80) % 2
    in_both = gaps(labels, risk, levels, subjects=np.arange(80) // 2)
    assert [gap.control for gap in in_both.values()] == controls(gaps(labels, risk, levels))


def test_a_level_without_cases_changes_nothing():
    labels, risk = true_risks(80)
    levels = pd.Categorical(["x", "z"] * 40, categories=["x", "y", "z"])
    assert gaps(labels, risk, levels) == gaps(labels, risk, ["x", "z"] * 40)


def test_shuffles_that_leave_a_level_without_a_value_are_passed_over():
    labels = np.array(([1] * 2 + [0] * 8) * 2)
    gap = gaps(labels, labels, np.repeat([0, 1], 10), smallest_group=2)["f1_gap"]
    assert (gap.value, gap.control, gap.p) == (0, 0, 1)


def with_small_level(size):
    """The small level comes first, and all of it is called ill. Elsewhere half are."""
    levels = np.repeat(["a small", "b", "c"], [size, 40, 40])
    labels = np.arange(len(levels)) % 2
    return labels, np.where(levels == "a small", 1, labels), levels


def test_a_level_of_nine_subjects_is_left_out_and_noted():
    parity = gaps(*with_small_level(9))["demographic_parity"]
    assert (parity.value, parity.note) == (0, "1 of 3 levels too small to judge")
    parity = gaps(*with_small_level(10))["demographic_parity"]
    assert (parity.value, parity.note) == (0.5, None)


def test_a_level_needs_enough_subjects_of_the_class_that_a_rate_is_about():
    found = gaps(*with_small_level(19))  # ten are well, and nine ill
    assert found["false_positive_rate_gap"].value == 1
    assert found["false_positive_rate_gap"].note is None
    assert found["recall_gap"].note == "1 of 3 levels too small to judge"
    assert found["equalised_odds"].note == "1 of 3 levels too small to judge"


def test_a_level_that_one_metric_cannot_judge_still_counts_for_the_others():
    found = gaps(*with_small_level(12))  # enough for the share of calls, but not for F1
    assert (found["f1_gap"].value, found["demographic_parity"].value) == (0, 0.5)
    assert found["calibration_gap"].value == 0.5


def test_one_level_alone_has_no_gap():
    labels, risk = true_risks(60)
    for gap in gaps(labels, risk, np.repeat(["large", "small"], [51, 9])).values():
        assert gap.reason == "fewer than two levels are large enough to judge"
        assert sizes(gap) == (60, 60)


def test_each_gap_is_adjusted_for_the_number_of_groups():
    labels, called, site = unequal_recall()
    groups = {"site": site, "sex": ["f", "m"] * 100}
    findings = run(gaps_between_groups, sample_of(labels, called, groups=groups))
    by_site, by_sex = select(findings, "recall_gap")
    assert by_site.p_adjusted == 2 / 1000
    assert by_sex.p_adjusted == by_sex.p


def test_scores_that_only_rank_have_only_a_gap_in_auroc():
    labels, risk = true_risks(80)
    findings = run(gaps_between_groups, margins_of(labels, 5 * risk, groups={"sex": [0, 1] * 40}))
    assert [finding.status for finding in findings] == ["ok"] + ["undefined"] * 6
    assert "no threshold" in only(findings, "recall_gap", {"group": "sex"}).reason


def test_a_crash_in_one_metric_costs_only_its_gap(monkeypatch):
    auroc_gap, *others = fairness.GAPS
    broken = replace(auroc_gap, metrics=(crashing(metrics.auroc),))
    monkeypatch.setattr(fairness, "GAPS", (broken, *others))
    found = gaps(*unequal_recall())
    assert [gap.status for gap in found.values()] == ["error"] + ["ok"] * 6
    assert found["auroc_gap"].reason == "crashed (ZeroDivisionError)"


def test_without_groups_fairness_is_on_the_record_as_not_run():
    (finding,) = run(gaps_between_groups, sample_of(*true_risks(20)))
    assert (finding.metric, finding.status) == ("equalised_odds", "not_run")


def test_an_audit_fails_unequal_error_rates():
    table = risks(8000)
    unfair = table.assign(risk=expit(logit(table.risk) - 1.5 * (table.sex == "f")))
    assert outcome(score(table, groups="sex"), "Fairness") == "holds"
    assert outcome(score(unfair, groups="sex"), "Fairness") == "fails"
