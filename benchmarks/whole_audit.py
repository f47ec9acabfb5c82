"""A whole audit of a table, against a script on scikit-learn, statsmodels, shap and Fairlearn.

The script leaves out the report, leakage, robustness and stability, which xaudit also does. Where
nothing reads a figure of the script's, it is computed for the time that it takes.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from timing import Work, measure, public_data, show, versus

if TYPE_CHECKING:
    from xgboost import XGBClassifier

# The script does as much as xaudit does by default.
THRESHOLD = 0.5
RESAMPLES = 2000
FOLDS = 5
EXPLAINED_CASES = 500
BACKGROUND_ROWS = 20
MDMC_FEATURES = 5  # up to this many are removed
MDMC_RANDOM_ORDERS = 20

Metric = Callable[[np.ndarray, np.ndarray], float]


def read_table() -> pd.DataFrame:
    table = pd.read_csv(public_data() / "elkharoua/alzheimers_disease_data.csv")
    return table.drop(columns="DoctorInCharge")


def our_audit() -> Work:
    """The result is the AUROC and the faithfulness."""
    import xaudit

    def work() -> np.ndarray:
        with tempfile.TemporaryDirectory() as folder:
            result = xaudit.audit(
                "xgboost",
                read_table(),
                "Diagnosis",
                subject="PatientID",
                groups=["Gender"],
                out=Path(folder, "run"),
                cache=False,
            )
        auroc = result.finding("auroc")
        faithfulness = result.finding("faithfulness", explainer="shap")
        return np.array([auroc.value, faithfulness.value])

    return work


def at_threshold(metric_of_decisions: Metric) -> Metric:
    """The same metric, of labels and risks."""

    def metric_of_risks(labels: np.ndarray, risks: np.ndarray) -> float:
        return metric_of_decisions(labels, (risks >= THRESHOLD).astype(int))

    return metric_of_risks


def evaluate_with_peers(labels: np.ndarray, risks: np.ndarray, groups: pd.Series) -> float:
    """Bootstrap eight metrics, four of them also by group, and fit the calibration.

    Returns the AUROC.
    """
    from fairlearn.metrics import MetricFrame, false_positive_rate
    from scipy.special import logit
    from sklearn import metrics
    from statsmodels.api import Logit, add_constant

    # Fairlearn's resamples also give the overall intervals of these four.
    MetricFrame(
        metrics={
            "auroc": metrics.roc_auc_score,
            "recall": at_threshold(metrics.recall_score),
            "f1": at_threshold(metrics.f1_score),
            "false_positive_rate": at_threshold(false_positive_rate),
        },
        y_true=labels,
        y_pred=risks,
        sensitive_features=groups,
        n_boot=RESAMPLES,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )

    overall_metrics = (
        metrics.average_precision_score,
        metrics.brier_score_loss,
        metrics.log_loss,
        at_threshold(metrics.balanced_accuracy_score),
    )
    resamples = np.random.default_rng(0).integers(len(labels), size=(RESAMPLES, len(labels)))
    for rows in resamples:
        for metric in overall_metrics:
            metric(labels[rows], risks[rows])

    log_odds = logit(risks.astype(float))
    Logit(labels, add_constant(log_odds)).fit(disp=False).conf_int()
    return metrics.roc_auc_score(labels, risks)


@dataclass(frozen=True)
class ExplainedFold:
    """One fold's model, and the held-out cases that the script explains."""

    model: "XGBClassifier"
    cases: np.ndarray
    labels: np.ndarray
    background: np.ndarray
    signs: np.ndarray  # cases × 1: whether the predicted class is the positive (1) or not (-1)

    @property
    def features(self) -> int:
        return self.cases.shape[1]

    def reversed(self, ranks: np.ndarray) -> np.ndarray:
        return self.features - 1 - ranks

    def log_odds_without(self, ranks: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """Cases × steps: the mean log-odds when so many features come from the background."""
        keep = ranks[:, None] >= removed[:, None]
        # Cases × steps × background rows × features.
        mixed = np.where(keep[:, :, None], self.cases[:, None, None], self.background)
        log_odds = self.model.predict(mixed.reshape(-1, self.features), output_margin=True)
        return log_odds.reshape(mixed.shape[:3]).mean(axis=2)


def ranks_of(relevance: np.ndarray) -> np.ndarray:
    """Within each row, from 0 for the most relevant."""
    return (-relevance).argsort(axis=1).argsort(axis=1)


def faithfulness(
    fold: ExplainedFold, ranks: np.ndarray, one_ranking: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each case, the area between its two removal curves, over their range."""
    removed = np.arange(fold.features + 1)

    def curves(order: np.ndarray) -> np.ndarray:
        return fold.signs * fold.log_odds_without(order, removed)

    most_first = curves(ranks)
    least_first = curves(fold.reversed(ranks))
    for control in (one_ranking, fold.reversed(one_ranking), rng.permuted(ranks, axis=1)):
        curves(control)
    area = np.trapezoid(least_first - most_first, dx=1 / fold.features)
    return area / np.ptp(np.hstack([most_first, least_first]), axis=1)


def mdmc(fold: ExplainedFold, one_ranking: np.ndarray, rng: np.random.Generator) -> None:
    """The AUROC without the first few features: of the ranking, its reverse, and random ones."""
    from sklearn.metrics import roc_auc_score

    removed = np.arange(1, MDMC_FEATURES + 1)
    random_orders = [rng.permuted(one_ranking, axis=1) for _ in range(MDMC_RANDOM_ORDERS)]
    for order in (one_ranking, fold.reversed(one_ranking), *random_orders):
        for log_odds in fold.log_odds_without(order, removed).T:
            roc_auc_score(fold.labels, log_odds)


def peer_script() -> Work:
    """As `our_audit`."""
    from shap import TreeExplainer
    from sklearn.model_selection import StratifiedKFold
    from xgboost import XGBClassifier

    def work() -> np.ndarray:
        table = read_table()
        y = table.Diagnosis.to_numpy()
        X = table.drop(columns=["Diagnosis", "PatientID"]).to_numpy()
        rng = np.random.default_rng(0)
        risks = np.zeros(len(y))
        faithfulness_scores = []
        for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y):
            model = XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.08)
            model.fit(X[train], y[train])
            risks[test] = model.predict_proba(X[test])[:, 1]

            explained = rng.choice(test, EXPLAINED_CASES // FOLDS, replace=False)
            fold = ExplainedFold(
                model,
                cases=X[explained],
                labels=y[explained],
                background=X[rng.choice(train, BACKGROUND_ROWS)],
                signs=np.where(risks[explained, None] >= THRESHOLD, 1, -1),
            )
            explainer = TreeExplainer(model, fold.background, model_output="probability")
            values = fold.signs * explainer.shap_values(fold.cases)
            one_ranking = ranks_of(np.abs(values).mean(axis=0, keepdims=True))
            faithfulness_scores.extend(faithfulness(fold, ranks_of(values), one_ranking, rng))
            mdmc(fold, one_ranking, rng)
        auroc = evaluate_with_peers(y, risks, table.Gender)
        return np.array([auroc, np.mean(faithfulness_scores)])

    return work


def main() -> None:
    public_data()  # ends early, if there is none
    row = versus(measure(our_audit), measure(peer_script))
    show("A whole audit; the two draw their own folds", {"XGBoost on 2,149 × 32": row})


if __name__ == "__main__":
    main()
