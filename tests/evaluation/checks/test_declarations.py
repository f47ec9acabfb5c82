"""What holds for all checks of data and predictions."""

import inspect

import pytest

from xaudit.discovery import declared_in
from xaudit.evaluation.check import Check

CHECKS = {check.name: check for check in declared_in("xaudit.evaluation.checks", Check)}


@pytest.mark.parametrize("name", CHECKS)
def test_the_first_line_of_a_check_is_a_sentence_for_users(name):
    first_paragraph, *_ = inspect.getdoc(CHECKS[name].function).split("\n\n")
    assert first_paragraph.endswith(".")
    assert "\n" not in first_paragraph


@pytest.mark.parametrize("name", CHECKS)
def test_a_flag_has_a_check_to_itself_so_that_its_status_is_its_own(name):
    check = CHECKS[name]
    assert not check.flags or (len(check.flags) == 1 and not check.measures)


def test_failures_have_the_names_that_saved_runs_and_gate_rules_know():
    expected = {
        "every_metric": "auroc",
        "roc_curves": "roc_curve",
        "confusion_matrix": "confusion",
        "likelihood_ratios": "positive_likelihood_ratio",
        "calibration_of_risks": "calibration_slope",
        "expected_calibration_error": "ece",
        "net_benefit": "net_benefit",
        "gaps_between_groups": "equalised_odds",
        "errors_by_confidence": "confident_errors",
        "auroc_by_fold": "fold_auroc",
        "spread_over_folds": "auroc_spread",
        "model_differences": "auroc_difference",
        "equal_accuracy": "cochran_q",
        "noisy_features": "auroc_loss",
        "noisy_scans": "accuracy_loss",
        "missing_inputs": "decisions_changed",
        "weak_spots": "error_rate",
        "training_curves": "training_curves",
        "cohort_table": "feature_mean",
        "association_rules": "lift",
        "label_leaks": "label_leak",
        "leakage_reruns": "leakage_rerun",
        "distance_between_cohorts": "cohort_shift",
        "drop_on_other_cohort": "auroc_drop",
        "recipes_across_folds": "fold_auroc_difference",
        "models_across_cohorts": "wilcoxon",
    }
    assert {name: CHECKS[name].failure_name for name in expected} == expected


def test_no_two_checks_fail_under_one_name():
    assert len({check.failure_name for check in CHECKS.values()}) == len(CHECKS)
