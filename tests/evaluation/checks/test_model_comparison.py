import re

import numpy as np
import pytest
from check_targets import (
    bounds,
    only,
    predictions_of,
    run,
    select,
    sizes,
    true_risks,
    why_not,
)
from helpers import flagged, risks, score
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics as reference
from statsmodels.stats.contingency_tables import cochrans_q
from statsmodels.stats.multitest import multipletests

from xaudit.evaluation.checks.model_comparison import (
    equal_accuracy,
    model_differences,
    on_shared_cases,
    power_to_compare,
)
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.targets import ModelsOnCohort

LABELS, RISKS = true_risks(120)
NOISE = np.random.default_rng(1).normal(size=120)
BLURRED = expit(logit(RISKS) + 0.5 * NOISE)
NOISY = expit(logit(RISKS) + 4 * NOISE)
SECOND = {"versus": "second"}


def models(*scores, labels=LABELS, **fields):
    names = ["first", "second", "third"]
    return ModelsOnCohort(
        {
            names[number]: predictions_of(labels, risk, **fields)
            for number, risk in enumerate(scores)
        }
    )


def figures(risk):
    return np.array(
        [
            reference.roc_auc_score(LABELS, risk),
            reference.average_precision_score(LABELS, risk),
            reference.accuracy_score(LABELS, risk >= 0.5),
            reference.f1_score(LABELS, risk >= 0.5),
            reference.brier_score_loss(LABELS, risk),
        ]
    )


def test_each_difference_is_the_first_model_minus_the_second():
    findings = run(model_differences, models(RISKS, NOISY))
    assert [finding.metric for finding in findings] == [
        f"{name}_difference" for name in ("auroc", "average_precision", "accuracy", "f1", "brier")
    ]
    assert [finding.value for finding in findings] == pytest.approx(figures(RISKS) - figures(NOISY))
    assert all((finding.model, finding.where) == ("first", SECOND) for finding in findings)
    assert (findings[0].method, findings[0].low > 0) == ("paired delong", True)


def test_a_model_does_not_differ_from_itself():
    findings = run(model_differences, models(RISKS, RISKS))
    assert {(finding.value, finding.p) for finding in findings} == {(0, 1)}


def test_accuracy_is_tested_by_mcnemar():
    accuracy = only(run(model_differences, models(RISKS, NOISY)), "accuracy_difference", SECOND)
    first = (RISKS >= 0.5) == LABELS
    second = (NOISY >= 0.5) == LABELS
    exact = stats.binomtest((first & ~second).sum(), (first != second).sum())
    assert accuracy.p == pytest.approx(exact.pvalue)
    assert accuracy.method == "paired subject bootstrap, exact mcnemar"


def test_with_several_cases_a_subject_the_method_says_so():
    findings = run(model_differences, models(RISKS, NOISY, subjects=np.arange(120) // 2))
    assert only(findings, "accuracy_difference", SECOND).method.endswith(", clustered mcnemar")


def test_without_decisions_there_is_no_test_of_accuracy():
    margins = models(RISKS, NOISY, probabilities=False, threshold=None)
    accuracy = only(run(model_differences, margins), "accuracy_difference", SECOND)
    assert (accuracy.status, accuracy.p, accuracy.model) == ("undefined", None, "first")


def test_each_pair_is_compared_once_and_each_metric_is_a_family():
    findings = run(model_differences, models(RISKS, BLURRED, NOISY))
    for metric in ("auroc_difference", "accuracy_difference"):
        family = select(findings, metric)
        assert [(finding.model, finding.where["versus"]) for finding in family] == [
            ("first", "second"),
            ("first", "third"),
            ("second", "third"),
        ]
        _, holm, *_ = multipletests([finding.p for finding in family], method="holm")
        assert [finding.p_adjusted for finding in family] == pytest.approx(holm)


def scored_on(cases, folds=None):
    cases = np.array(cases)
    return predictions_of(LABELS[cases], RISKS[cases], cases=cases, folds=folds)


def test_a_fitted_model_is_compared_on_the_cases_that_a_recipe_held_out():
    fitted = scored_on([4, 2, 0, 1, 3])
    hold_out = scored_on([1, 4])
    repeated = scored_on([3, 1, 0, 4, 2, 1, 3], folds=[0, 0, 1, 1, 2, 2, 2])
    for recipe in (hold_out, repeated):
        for aligned in on_shared_cases([fitted, recipe]):
            assert aligned.cases.tolist() == recipe.cases.tolist()
            assert aligned.scores[:, 1].tolist() == RISKS[recipe.cases].tolist()


def test_two_recipes_keep_their_own_score_for_each_time_that_a_case_was_held_out():
    repeats = {"cases": [0, 1, 0, 1], "folds": [0, 0, 1, 1]}
    recipe = predictions_of([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4], **repeats)
    _, second = on_shared_cases([recipe, recipe])
    assert second.scores[:, 1].tolist() == [0.1, 0.2, 0.3, 0.4]


def test_models_on_different_cases_are_aligned_before_they_are_compared():
    unequal = {"first": scored_on(range(120)), "second": scored_on(range(59, 19, -1))}
    difference = only(run(model_differences, ModelsOnCohort(unequal)), "auroc_difference", SECOND)
    assert (difference.value, difference.cases) == (0, 40)
    (q,) = run(equal_accuracy, ModelsOnCohort(unequal | {"third": unequal["first"]}))
    assert (q.value, q.p, q.cases) == (0, 1, 40)


def test_cochrans_q_equals_that_of_statsmodels():
    (finding,) = run(equal_accuracy, models(RISKS, BLURRED, 1 - RISKS))
    correct = (np.column_stack([RISKS, BLURRED, 1 - RISKS]) >= 0.5) == LABELS[:, None]
    expected = cochrans_q(correct)
    assert (finding.value, finding.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert (finding.metric, finding.control, finding.method) == ("cochran_q", 2, "cochran")


def test_cochrans_q_says_when_it_is_over_subjects():
    (finding,) = run(equal_accuracy, models(RISKS, BLURRED, NOISY, subjects=np.arange(120) // 2))
    assert (finding.method, sizes(finding)) == ("clustered cochran", (120, 60))


def test_cochrans_q_needs_decisions():
    with pytest.raises(Undefined, match="no threshold"):
        run(equal_accuracy, models(RISKS, BLURRED, NOISY, probabilities=False, threshold=None))


def test_each_check_needs_enough_models():
    assert why_not(model_differences, models(RISKS)) == "it needs two models"
    assert why_not(power_to_compare, models(RISKS)) == "it needs two models"
    assert why_not(equal_accuracy, models(RISKS, NOISY)) == "it needs three models"


def detectable(target):
    """At 80% power and the 5% level, 1.96 + 0.84 standard errors."""
    difference = only(run(model_differences, target), "auroc_difference", SECOND)
    _, low, high = bounds(difference)
    assert low < 0 < high
    return 2.801585 * (high - low) / (2 * 1.959964)


@pytest.mark.parametrize("scores", [(RISKS, BLURRED), (BLURRED, RISKS)])
def test_a_test_set_is_underpowered_if_it_could_miss_a_meaningful_difference(scores):
    target = models(*scores)
    limit = detectable(target)
    assert len(run(power_to_compare, target, meaningful_difference=limit * 0.999)) == 1
    assert run(power_to_compare, target, meaningful_difference=limit * 1.001) == []


def test_the_flag_says_how_many_subjects_are_needed():
    target = models(RISKS, BLURRED, subjects=np.arange(120) // 2)
    limit = detectable(target)
    (flag,) = run(power_to_compare, target, meaningful_difference=limit / 7)
    assert (flag.kind, flag.severity) == ("underpowered", "low")
    assert (flag.model, flag.about) == ("first", "second")
    assert f"show only an AUROC difference of {limit:.3f}." in flag.message
    assert re.search("needs about (.*) subjects", flag.message)[1] == "2,900"  # 60 × 7², rounded


@pytest.mark.parametrize("scores", [(RISKS, NOISY), (NOISY, RISKS)])
def test_a_difference_that_was_shown_needs_no_more_power(scores):
    assert run(power_to_compare, models(*scores), meaningful_difference=0.001) == []


def test_power_is_not_judged_without_an_auroc():
    one_class = models(RISKS, BLURRED, labels=np.zeros(120, int))
    assert "could not be computed" in why_not(power_to_compare, one_class)


def test_a_pair_without_an_auroc_neither_hides_nor_clears_another():
    healthy = np.flatnonzero(LABELS == 0)
    target = ModelsOnCohort({**models(RISKS, BLURRED).predictions, "third": scored_on(healthy)})
    (flag,) = run(power_to_compare, target, meaningful_difference=0.001)
    assert flag.about == "second"
    assert why_not(power_to_compare, target, meaningful_difference=0.9)


def test_an_audit_finds_a_worse_model_and_too_small_a_test_set():
    table = risks(2000)
    table["noisy"] = expit(logit(table.risk) + np.random.default_rng(1).normal(0, 1, 2000))
    assert score(table, ["risk", "noisy"]).finding("auroc_difference", versus="noisy").low > 0
    assert flagged(score(table[100:140], ["risk", "noisy"]), "underpowered")
