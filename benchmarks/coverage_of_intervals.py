"""Do 95% intervals cover the truth, and do tests keep their level? 2,000 seeded trials each."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from sklearn.metrics import (
    average_precision_score,
    brier_score_loss,
    confusion_matrix,
    log_loss,
    roc_auc_score,
)
from timing import show

from xaudit.evaluation.checks.calibration import calibration_of_risks, expected_calibration_error
from xaudit.evaluation.checks.fairness import gaps_between_groups
from xaudit.evaluation.checks.model_comparison import equal_accuracy, model_differences
from xaudit.evaluation.checks.net_benefit import net_benefit
from xaudit.evaluation.checks.transfer import drop_on_other_cohort
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort, Transfer
from xaudit.record.finding import Finding

TRIALS = 2000
POPULATION = 4_000_000  # the independent cases from which the true values are computed
SEPARATION = 1.5  # of the classes, in standard deviations: an AUROC of Φ(1.5 / √2) = 0.856
SIGNIFICANCE_LEVEL = 0.05
OPERATING_POINT = 0.5
TREATMENT_THRESHOLD = 0.2  # of the net benefit
SETTINGS = Evaluation(decision_thresholds=[TREATMENT_THRESHOLD])
SAMPLE_CHECKS = (net_benefit, calibration_of_risks, expected_calibration_error, gaps_between_groups)


class Design(NamedTuple):
    subjects: int
    prevalence: float
    cases_per_subject: int

    @property
    def title(self) -> str:
        return f"{self.subjects} subjects, {self.prevalence:.0%}, {self.cases_per_subject} each"


DESIGNS = [
    Design(subjects, prevalence, cases_per_subject)
    for subjects, prevalence in [(200, 0.35), (50, 0.35), (200, 0.1)]
    for cases_per_subject in (1, 32)
]


def draw(rng: np.random.Generator, design: Design, models: int) -> list[Predictions]:
    """A new cohort, as seen by equally good, calibrated models.

    Half of a score's noise belongs to the subject, and half is shared by the models. The groups
    have no bearing on anything.
    """
    subjects = np.repeat(np.arange(design.subjects), design.cases_per_subject)
    cases = np.arange(len(subjects))
    is_ill = rng.random(design.subjects) < design.prevalence
    labels = is_ill.astype(int)[subjects]
    levels = rng.choice(["a", "b"], design.subjects)
    groups = pd.DataFrame({"group": pd.Categorical(levels[subjects])})

    def standard_noise() -> np.ndarray:
        of_subject = rng.normal(size=design.subjects)[subjects]
        of_case = rng.normal(size=len(cases))
        return (of_subject + of_case) / np.sqrt(2)

    shared_noise = standard_noise()
    drawn = []
    for _ in range(models):
        marker = SEPARATION * labels + (shared_noise + standard_noise()) / np.sqrt(2)
        # Bayes' rule: N(d, 1) against N(0, 1) has the log likelihood ratio d x - d² / 2.
        risks = expit(logit(design.prevalence) + SEPARATION * marker - SEPARATION**2 / 2)
        predictions = Predictions(
            labels=labels,
            scores=np.column_stack([1 - risks, risks]),
            classes=("0", "1"),
            subjects=subjects,
            cases=cases,
            folds=np.zeros_like(cases),
            groups=groups,
        )
        drawn.append(predictions)
    return drawn


def true_values(prevalence: float) -> dict[str, float]:
    """By the measure's name. They come from scikit-learn, or hold by construction."""
    population = Design(POPULATION, prevalence, cases_per_subject=1)
    (everyone,) = draw(np.random.default_rng(0), population, models=1)
    labels = everyone.labels
    risks = everyone.scores[:, 1]
    tn, fp, fn, tp = confusion_matrix(labels, risks >= OPERATING_POINT).ravel()
    recall = tp / (tp + fn)
    specificity = tn / (tn + fp)
    odds = TREATMENT_THRESHOLD / (1 - TREATMENT_THRESHOLD)
    benefit_if_treated = np.where(labels == 1, 1, -odds)
    return {
        "auroc": roc_auc_score(labels, risks),
        "average_precision": average_precision_score(labels, risks),
        "accuracy": (tp + tn) / len(labels),
        "balanced_accuracy": (recall + specificity) / 2,
        "recall": recall,
        "specificity": specificity,
        "precision": tp / (tp + fp),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "brier": brier_score_loss(labels, risks),
        "log_loss": log_loss(labels, risks),
        "calibration_slope": 1.0,
        "calibration_in_the_large": 0.0,
        "net_benefit": np.where(risks >= TREATMENT_THRESHOLD, benefit_if_treated, 0).mean(),
        "auroc_difference": 0.0,
        "equalised_odds": 0.0,
    }


def findings_of_trial(design: Design, seed: int, metric_names: list[str]) -> list[Finding]:
    """Those of a new cohort, in which every null hypothesis is true."""
    design_seed = [int(100 * number) for number in design]
    rng = np.random.default_rng([*design_seed, seed])
    first, second, third = draw(rng, design, models=3)
    (external,) = draw(rng, design, models=1)

    sample = Sample.resampled(first, SETTINGS.resamples, seed)
    findings = [measure(METRICS[name], sample) for name in metric_names]
    for check in SAMPLE_CHECKS:
        findings += check(sample, SETTINGS, seed)
    pair = {"a": first, "b": second}
    findings += model_differences(ModelsOnCohort(pair), SETTINGS, seed)
    findings += equal_accuracy(ModelsOnCohort(pair | {"c": third}), SETTINGS, seed)
    findings += drop_on_other_cohort(Transfer(internal=first, external=external), SETTINGS, seed)
    return findings


def trial(design: Design, seed: int, truth: dict[str, float]) -> dict[tuple[str, str], bool]:
    """For each measure, whether its interval "covers" the truth and whether its test "rejects"."""
    metric_names = [name for name in truth if name in METRICS]
    outcomes = {}
    for finding in findings_of_trial(design, seed, metric_names):
        # An undefined figure makes no claim, and is left out.
        if finding.status != "ok":
            continue
        # The net benefit is also given at the operating point, where its truth is another.
        if finding.where.get("threshold", TREATMENT_THRESHOLD) != TREATMENT_THRESHOLD:
            continue
        name = finding.metric
        if name in truth:
            outcomes["covers", name] = finding.low <= truth[name] <= finding.high
        if finding.p is not None:
            outcomes["rejects", name] = finding.p < SIGNIFICANCE_LEVEL
    return outcomes


def main() -> None:
    prevalences = {design.prevalence for design in DESIGNS}
    truths = {prevalence: true_values(prevalence) for prevalence in prevalences}
    percentages = {}
    for design in DESIGNS:
        truth = truths[design.prevalence]
        outcomes = Parallel(n_jobs=-1)(
            delayed(trial)(design, seed, truth) for seed in range(TRIALS)
        )
        percentages[design.title] = 100 * pd.DataFrame(outcomes).astype(float).mean()
    table = pd.DataFrame(percentages).round(1)
    table.index = pd.MultiIndex.from_tuples(table.index)
    show("Intervals that cover the truth, %", table.loc["covers"])
    show(f"True nulls rejected at {SIGNIFICANCE_LEVEL}, %", table.loc["rejects"])


if __name__ == "__main__":
    main()
