"""Bootstrap intervals, against rapidstats and Fairlearn; and the memory of a million rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import measure, show, versus

RESAMPLES = 2000
PEER_RESAMPLES = 100  # Fairlearn's time is proportional to the resamples, and is scaled up.


def cases(size):
    """Scores at three decimals, so with ties."""
    random = np.random.default_rng(size)
    labels = (random.random(size) < 0.35).astype(int)
    scores = (1 / (1 + np.exp(1.5 - 1.7 * labels - random.normal(size=size)))).round(3)
    return labels, scores, random.choice(list("abcd"), size)


def sample(labels, scores, seed):
    from xaudit.evaluation.predictions import Predictions, Sample

    rows = np.arange(len(labels))
    both = np.column_stack([1 - scores, scores])
    return Sample.resampled(
        Predictions(labels, both, ("0", "1"), rows, rows, 0 * rows), RESAMPLES, seed
    )


def our_auroc(size):
    from xaudit.evaluation.metrics import auroc

    labels, scores, _ = cases(size)
    seeds = iter(range(100))  # a new seed each time, so that no draw is reused
    return lambda: np.quantile(
        auroc.values(sample(labels, scores, next(seeds)))[1:], [0.025, 0.975]
    )


def rapidstats_auroc(size):
    import rapidstats

    labels, scores, _ = cases(size)
    bootstrap = rapidstats.Bootstrap(RESAMPLES, method="percentile", seed=0)
    return lambda: np.array(bootstrap.roc_auc(labels, scores))[[0, 2]]


def our_subgroups(size):
    from xaudit.evaluation import metrics
    from xaudit.evaluation.checks.fairness import split_by_level
    from xaudit.evaluation.estimates import estimate

    labels, scores, groups = cases(size)
    chosen, seeds = (
        (metrics.auroc, metrics.f1, metrics.recall, metrics.false_positive_rate),
        iter(range(100)),
    )

    def work():
        levels = split_by_level(
            sample(labels, scores, next(seeds)), pd.Series(groups, dtype="category")
        )
        return np.array(
            [[estimate(m, level).interval() for m in chosen] for level in levels.values()]
        )

    return work


def fairlearn_subgroups(size):
    from fairlearn.metrics import MetricFrame, false_positive_rate
    from sklearn.metrics import f1_score, recall_score, roc_auc_score

    labels, scores, groups = cases(size)
    chosen = {"auroc": roc_auc_score}
    for rate in (f1_score, recall_score, false_positive_rate):
        chosen[rate.__name__] = partial(
            lambda y, s, rate: rate(y, (s >= 0.5).astype(int)), rate=rate
        )

    def work():
        frame = MetricFrame(
            metrics=chosen, y_true=labels, y_pred=scores, sensitive_features=groups,
            n_boot=PEER_RESAMPLES, ci_quantiles=[0.025, 0.975], random_state=0,
        )  # fmt: skip
        return np.stack(frame.by_group_ci, axis=-1).astype(float)

    return work


def score_file(path):
    import xaudit

    return lambda: len(xaudit.score(path, "risk", label="y", out=path.parent / "run").findings)


def main():
    def largest(ours, theirs):
        return np.abs(ours - theirs).max()

    rows = {}
    for size, repeats in ((2000, 5), (100_000, 1)):
        pair = measure(our_auroc, size, repeats=5), measure(rapidstats_auroc, size, repeats=repeats)
        rows[f"2,000 bootstrap AUROCs, n = {size:,} (rapidstats)"] = versus(*pair, largest)
    seconds, *rest = measure(fairlearn_subgroups, 2149)
    pair = measure(our_subgroups, 2149, repeats=5), (seconds * RESAMPLES / PEER_RESAMPLES, *rest)
    rows["4 metrics in 4 groups, n = 2,149 (Fairlearn)"] = versus(*pair, largest)
    show("Intervals", rows)

    rows = {}
    for size in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            labels, scores, _ = cases(size)
            pd.DataFrame({"y": labels, "risk": scores}).to_csv(path := Path(folder, "p.csv"))
            seconds, peak, _ = measure(score_file, path)
        rows[f"{size:,} rows"] = {"seconds": f"{seconds:.1f}", "MiB": round(peak)}
    show("xaudit score, from file to run folder", rows)


if __name__ == "__main__":
    main()
