"""Bootstrap intervals, against rapidstats and Fairlearn; and the memory of a million rows."""

import itertools
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from timing import Row, Work, cost, measure, show, versus
from whole_audit import at_threshold

if TYPE_CHECKING:
    from xaudit.evaluation.predictions import Sample

RESAMPLES = 2000
FAIRLEARN_RESAMPLES = 100  # Its time is proportional to the resamples, and is scaled up.
QUANTILES = [0.025, 0.975]
REPEATS = 5
RAPIDSTATS_REPEATS = {2000: REPEATS, 100_000: 1}  # by the number of cases
SUBGROUP_CASES = 2149
FILE_ROWS = (100_000, 1_000_000)


class Cases(NamedTuple):
    labels: np.ndarray
    scores: np.ndarray
    groups: np.ndarray


def make_cases(size: int) -> Cases:
    """Scores at three decimals, so with ties."""
    rng = np.random.default_rng(size)
    labels = (rng.random(size) < 0.35).astype(int)
    log_odds = 1.7 * labels - 1.5 + rng.normal(size=size)
    scores = 1 / (1 + np.exp(-log_odds))
    groups = rng.choice(["a", "b", "c", "d"], size)
    return Cases(labels, scores.round(3), groups)


def resampled(cases: Cases, seed: int) -> "Sample":
    """Each case is a subject of its own. Every repeat needs a new seed, or draws would be reused."""
    from xaudit.evaluation.predictions import Predictions, Sample

    rows = np.arange(len(cases.labels))
    predictions = Predictions(
        labels=cases.labels,
        scores=np.column_stack([1 - cases.scores, cases.scores]),
        classes=("0", "1"),
        subjects=rows,
        cases=rows,
        folds=np.zeros_like(rows),
    )
    return Sample.resampled(predictions, RESAMPLES, seed)


def our_auroc(size: int) -> Work:
    """The result is the percentile interval."""
    from xaudit.evaluation.metrics import auroc

    cases = make_cases(size)
    seeds = itertools.count()

    def work() -> np.ndarray:
        values = auroc.values(resampled(cases, next(seeds)))
        return np.quantile(values[1:], QUANTILES)  # the first is the estimate itself

    return work


def rapidstats_auroc(size: int) -> Work:
    import rapidstats

    cases = make_cases(size)
    bootstrap = rapidstats.Bootstrap(RESAMPLES, method="percentile", seed=0)

    def work() -> np.ndarray:
        low, _, high = bootstrap.roc_auc(cases.labels, cases.scores)
        return np.array([low, high])

    return work


def our_subgroups(size: int) -> Work:
    """The result is levels × metrics × the two ends of an interval."""
    from xaudit.evaluation.checks.performance_by_group import split_by_level
    from xaudit.evaluation.estimates import estimate
    from xaudit.evaluation.metrics import auroc, f1, false_positive_rate, recall

    cases = make_cases(size)
    metrics = (auroc, f1, recall, false_positive_rate)
    seeds = itertools.count()

    def work() -> np.ndarray:
        sample = resampled(cases, next(seeds))
        levels = split_by_level(sample, pd.Series(cases.groups, dtype="category"))
        intervals = []
        for level in levels.values():
            intervals.append([estimate(metric, level).interval() for metric in metrics])
        return np.array(intervals)

    return work


def fairlearn_subgroups(size: int) -> Work:
    from fairlearn.metrics import MetricFrame, false_positive_rate
    from sklearn.metrics import f1_score, recall_score, roc_auc_score

    cases = make_cases(size)
    metrics = {
        "auroc": roc_auc_score,
        "f1": at_threshold(f1_score),
        "recall": at_threshold(recall_score),
        "false_positive_rate": at_threshold(false_positive_rate),
    }

    def work() -> np.ndarray:
        frame = MetricFrame(
            metrics=metrics,
            y_true=cases.labels,
            y_pred=cases.scores,
            sensitive_features=cases.groups,
            n_boot=FAIRLEARN_RESAMPLES,
            ci_quantiles=QUANTILES,
            random_state=0,
        )
        return np.stack(frame.by_group_ci, axis=-1).astype(float)

    return work


def score_file(path: Path) -> Work:
    import xaudit

    def work() -> None:
        xaudit.score(path, "risk", label="y", out=path.parent / "run")

    return work


def compare_intervals() -> dict[str, Row]:
    rows = {}
    for size, peer_repeats in RAPIDSTATS_REPEATS.items():
        ours = measure(our_auroc, size, repeats=REPEATS)
        peer = measure(rapidstats_auroc, size, repeats=peer_repeats)
        rows[f"{RESAMPLES:,} bootstrap AUROCs, n = {size:,} (rapidstats)"] = versus(ours, peer)

    ours = measure(our_subgroups, SUBGROUP_CASES, repeats=REPEATS)
    peer = measure(fairlearn_subgroups, SUBGROUP_CASES)
    scaled = peer._replace(seconds=peer.seconds * RESAMPLES / FAIRLEARN_RESAMPLES)
    rows[f"4 metrics in 4 groups, n = {SUBGROUP_CASES:,} (Fairlearn)"] = versus(ours, scaled)
    return rows


def cost_of_scoring(size: int) -> Row:
    cases = make_cases(size)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "predictions.csv")
        pd.DataFrame({"y": cases.labels, "risk": cases.scores}).to_csv(path)
        return cost(measure(score_file, path))


def main() -> None:
    show("Intervals", compare_intervals())
    rows = {f"{size:,} rows": cost_of_scoring(size) for size in FILE_ROWS}
    show("xaudit score, from file to run folder", rows)


if __name__ == "__main__":
    main()
