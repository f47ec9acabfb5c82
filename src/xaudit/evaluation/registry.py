"""The checks that run on every model, each under the metric that reports its failure."""

from xaudit.evaluation.check import Check
from xaudit.evaluation.checks import calibration, discrimination, fairness, robustness
from xaudit.evaluation.checks import clinical_utility as diagnostic
from xaudit.evaluation.checks import error_analysis as mistakes
from xaudit.evaluation.checks import folds as across
from xaudit.evaluation.checks import model_comparison as significance
from xaudit.evaluation.protocols import trial

# check(sample, settings, seed)
PREDICTION_CHECKS: dict[str, Check] = {
    "auroc": discrimination.every_metric,
    "roc_curve": discrimination.roc_curves,
    "confusion": discrimination.confusion,
    "positive_likelihood_ratio": diagnostic.likelihood_ratios,
    "calibration_slope": calibration.calibration,
    "ece": calibration.expected_calibration_error,
    "net_benefit": diagnostic.net_benefit,
    "equalised_odds": fairness.fairness,
    "confident_errors": mistakes.confidence,
    "fold_auroc": across.by_fold,
    "auroc_spread": across.spread,
}

# check(predictions by model name, settings, seed)
COMPARISONS: dict[str, Check] = {
    "auroc_difference": significance.between_models,
    "cochran_q": significance.among_models,
}

# check(trial, settings, seed), for checks that need the model or its inputs
TRIAL_CHECKS: dict[str, Check] = {
    "auroc_loss": robustness.noise,
    "accuracy_loss": robustness.image_noise,
    "decisions_changed": robustness.missing_inputs,
    "error_rate": mistakes.weak_spots,
    "training_curves": trial.training_curves,
}
