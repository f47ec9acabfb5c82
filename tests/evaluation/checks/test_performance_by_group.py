import numpy as np
import pandas as pd
import pytest
from check_targets import (
    only,
    run,
    sample_of,
    select,
    sizes,
    true_risks,
    true_risks_of_three,
    why_not,
)
from helpers import outcome, risks, score
from sklearn import metrics as reference

from xaudit.evaluation.checks.calibration import calibration_of_risks
from xaudit.evaluation.checks.performance_by_group import performance_by_group


def test_each_level_of_each_group_is_scored_on_its_own_cases():
    labels, risk = true_risks(160)
    sex = np.array(["f", "m"] * 80)
    groups = {"sex": sex, "site": np.repeat(["north", "south"], 80)}
    findings = run(performance_by_group, sample_of(labels, risk, groups=groups))
    assert len(findings) == 4 * 10

    labels = labels[sex == "m"]
    risk = risk[sex == "m"]
    called = risk >= 0.5
    slope, intercept, _ = run(calibration_of_risks, sample_of(labels, risk))
    men = [finding for finding in findings if finding.where == {"group": "sex", "level": "m"}]
    assert {finding.metric: finding.value for finding in men} == pytest.approx(
        {
            "auroc": reference.roc_auc_score(labels, risk),
            "accuracy": reference.accuracy_score(labels, called),
            "f1": reference.f1_score(labels, called),
            "recall": reference.recall_score(labels, called),
            "false_positive_rate": called[labels == 0].mean(),
            "brier": reference.brier_score_loss(labels, risk),
            "selection_rate": called.mean(),
            "calibration_bias": risk.mean() - labels.mean(),
            "calibration_slope": slope.value,
            "calibration_in_the_large": intercept.value,
        }
    )


def test_levels_keep_their_order_and_one_without_cases_is_left_out():
    age = pd.Categorical(["old", "young"] * 20, categories=["young", "middle", "old"])
    findings = run(performance_by_group, sample_of(*true_risks(40), groups={"age": age}))
    assert [finding.where["level"] for finding in select(findings, "auroc")] == ["young", "old"]


def test_with_three_classes_rates_of_calls_and_calibration_are_by_class():
    labels, scores = true_risks_of_three(90)
    findings = run(performance_by_group, sample_of(labels, scores, groups={"site": ["x"] * 90}))
    level = {"group": "site", "level": "x"}
    assert len(findings) == 6 + 3 * 4
    assert only(findings, "auroc", level).value == pytest.approx(
        reference.roc_auc_score(labels, scores, multi_class="ovr")
    )
    rate = only(findings, "selection_rate", level | {"class": "a"})
    assert rate.value == pytest.approx(np.mean(scores.argmax(axis=1) == 0))
    intercept = only(findings, "calibration_in_the_large", level | {"class": "a"})
    overall = run(calibration_of_risks, sample_of(labels, scores))
    assert intercept.value == only(overall, "calibration_in_the_large", {"class": "a"}).value


def one_level(subjects, **settings):
    """Each subject has a healthy visit and an ill one."""
    _, risk = true_risks(2 * subjects)
    groups = {"site": ["x"] * len(risk)}
    sample = sample_of([0, 1] * subjects, risk, np.arange(len(risk)) // 2, groups=groups)
    return run(performance_by_group, sample, **settings)


def test_no_figure_is_given_for_a_level_of_nine_subjects():
    assert {(finding.status, finding.value) for finding in one_level(9)} == {("undefined", None)}
    assert {finding.status for finding in one_level(10)} == {"ok"}
    assert sizes(one_level(10)[0]) == (20, 10)


def test_the_smallest_group_can_be_set():
    assert {finding.status for finding in one_level(14, smallest_group=15)} == {"undefined"}
    assert {finding.status for finding in one_level(15, smallest_group=15)} == {"ok"}


def test_it_needs_groups():
    assert "no groups" in why_not(performance_by_group, sample_of(*true_risks(20)))


def test_a_group_without_positives_has_no_recall():
    table = risks()
    table.loc[table.y[table.y == 0].index[:50], "sex"] = "x"
    result = score(table, groups="sex")
    assert result.finding("recall", group="sex", level="x").status == "undefined"
    assert outcome(result, "Fairness") == "unknown"
