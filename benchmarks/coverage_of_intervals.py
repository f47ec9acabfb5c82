"""Do 95% intervals cover the truth, and do tests keep their level? 2,000 seeded trials each."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn import metrics as sk
from timing import show

from xaudit.evaluation import metrics
from xaudit.evaluation.checks import calibration, fairness, transfer
from xaudit.evaluation.checks import clinical_utility as diagnostic
from xaudit.evaluation.checks import model_comparison as significance
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation

TRIALS = 2000
SEPARATION = 1.5  # an AUROC of 0.856
SETTINGS = Evaluation(decision_thresholds=[0.2])
DESIGNS = [(n, p, k) for n, p in [(200, 0.35), (50, 0.35), (200, 0.1)] for k in (1, 32)]


def draw(random, subjects, prevalence, cases, models=3):
    """Equally good, calibrated models. Half of a score's noise belongs to the subject."""
    owner = np.repeat(np.arange(subjects), cases)
    labels = (random.random(subjects) < prevalence).astype(int)[owner]
    groups = pd.DataFrame({"group": pd.Categorical(random.choice(["a", "b"], subjects)[owner])})

    def noise():
        return (random.normal(size=subjects)[owner] + random.normal(size=len(owner))) / 2**0.5

    shared, drawn = noise(), {}
    for name in "abc"[:models]:
        marker = SEPARATION * labels + (shared + noise()) / 2**0.5
        risk = special.expit(special.logit(prevalence) + SEPARATION * marker - SEPARATION**2 / 2)
        scores, rows = np.column_stack([1 - risk, risk]), np.arange(len(owner))
        drawn[name] = Predictions(labels, scores, ("0", "1"), owner, rows, 0 * rows, groups)
    return drawn


def truths(prevalence):
    """From four million independent cases, by scikit-learn."""
    everyone = draw(np.random.default_rng(0), 4_000_000, prevalence, 1, models=1)["a"]
    y, risk = everyone.labels, everyone.scores[:, 1]
    (tn, fp), (fn, tp) = sk.confusion_matrix(y, risk >= 0.5)
    return {
        "auroc": sk.roc_auc_score(y, risk),
        "average_precision": sk.average_precision_score(y, risk),
        "accuracy": (tp + tn) / len(y),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "precision": tp / (tp + fp),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "brier": sk.brier_score_loss(y, risk),
        "log_loss": sk.log_loss(y, risk),
        "calibration_slope": 1.0,
        "calibration_in_the_large": 0.0,
        "net_benefit": np.mean((risk >= 0.2) * np.where(y, 1, -0.25)),
        "auroc_difference": 0.0,
        "equalised_odds": 0.0,
    }


def trial(design, number, truth):
    random = np.random.default_rng([*map(int, np.multiply(design, 100)), number])
    models = draw(random, *design)
    sample = Sample.resampled(models["a"], SETTINGS.resamples, number)
    found = [measure(metrics.METRICS[name], sample) for name in truth if name in metrics.METRICS]
    for check in (
        diagnostic.net_benefit,
        calibration.calibration,
        calibration.expected_calibration_error,
        fairness.fairness,
    ):
        found += check(sample, SETTINGS, number)
    found += significance.between_models({name: models[name] for name in "ab"}, SETTINGS, number)
    found += significance.among_models(models, SETTINGS, number)
    found += transfer.drop(models["a"], draw(random, *design, models=1)["a"], SETTINGS, number)

    outcomes = {}
    for each in found:
        if getattr(each, "status", None) != "ok" or "level" in each.where:
            continue
        if each.where.get("threshold", 0.2) != 0.2:
            continue
        if each.metric in truth:
            outcomes["covers", each.metric] = each.low <= truth[each.metric] <= each.high
        if each.p is not None:
            outcomes["rejects", each.metric] = each.p < 0.05
    return outcomes


def main():
    known = {prevalence: truths(prevalence) for prevalence in {design[1] for design in DESIGNS}}
    columns = {}
    for design in DESIGNS:
        trials = (delayed(trial)(design, number, known[design[1]]) for number in range(TRIALS))
        outcomes = pd.DataFrame(Parallel(-1)(trials)).astype(float)
        # A trial in which the figure is undefined makes no claim, and is left out.
        columns["{} subjects, {:.0%}, {} each".format(*design)] = 100 * outcomes.mean()
    table = pd.DataFrame(columns).round(1)
    table.index = pd.MultiIndex.from_tuples(table.index)
    show("Intervals that cover the truth, %", table.loc["covers"])
    show("True nulls rejected at 0.05, %", table.loc["rejects"])


if __name__ == "__main__":
    main()
