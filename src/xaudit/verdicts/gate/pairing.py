"""The difference between two runs' figures, paired by subject where the records allow it."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from xaudit.data.arrays import Floats, Ints, count
from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import POSITIVE, Predictions, Sample
from xaudit.evaluation.stats.bootstrap import Weights, bootstrap
from xaudit.record.finding import Finding, as_text
from xaudit.record.record import Record
from xaudit.verdicts.criteria.criterion import bounds

_RESAMPLES = 2000


class Change(NamedTuple):
    """One figure minus another, with the 95% interval of that difference."""

    value: float
    low: float
    high: float

    def negated(self) -> "Change":
        return Change(-self.value, low=-self.high, high=-self.low)


def change(run: Record, baseline: Record, now: Finding, before: Finding) -> Change:
    """The run's figure minus the baseline's.

    Raises:
        Undefined: If the two scored different subjects, or only one subject.
    """
    ours = _scored_cases(run, now)
    theirs = _scored_cases(baseline, before)
    if ours is None or theirs is None:
        return _unpaired_change(now, before)
    if not np.array_equal(np.unique(ours.subjects), np.unique(theirs.subjects)):
        raise Undefined("the two runs scored different cases")

    # The same subjects and seed give the same draws, so each resample holds the same people.
    seed = run.manifest.seed
    our_values = ours.statistic(bootstrap(ours.subjects, _RESAMPLES, seed))
    their_values = theirs.statistic(bootstrap(theirs.subjects, _RESAMPLES, seed))
    sizes = (len(ours.subjects), count(ours.subjects))
    difference = from_resamples(our_values - their_values, "linear", sizes)
    return Change(difference.value, *difference.interval())


def has_only_scores(record: Record) -> bool:
    """Whether the run is of a file of predictions."""
    return all(model.kind == "scores" for model in record.results.models.values())


def pairing_units(record: Record, rows: pd.DataFrame) -> Ints:
    """Whose each row is. Without IDs or features, only its place in the file says that."""
    by_row = has_only_scores(record) and not record.manifest.spec["data"]["subject"]
    return rows["row" if by_row else "subject"].to_numpy(np.int64)


def _unpaired_change(now: Finding, before: Finding) -> Change:
    """Takes the two as independent, so the interval is on the wide side.

    Each end adds, in quadrature, the arms of the two intervals that pull that way (MOVER; Zou and
    Donner 2008).
    """
    ours = bounds(now)
    theirs = bounds(before)
    difference = ours.value - theirs.value
    lower_arm = math.hypot(ours.value - ours.low, theirs.high - theirs.value)
    upper_arm = math.hypot(ours.high - ours.value, theirs.value - theirs.low)
    return Change(difference, difference - lower_arm, difference + upper_arm)


class _ExplanationScores(NamedTuple):
    """A figure that is the mean of a score for each case."""

    subjects: Ints
    scores: Floats

    def statistic(self, weights: Weights) -> Floats:
        return weights.mean(self.scores)


class _MetricOfPredictions(NamedTuple):
    """A figure that a metric gives for one class, or for all of them."""

    predictions: Predictions
    metric: str
    target: int | None

    @property
    def subjects(self) -> Ints:
        return self.predictions.subjects

    def statistic(self, weights: Weights) -> Floats:
        return METRICS[self.metric].values(Sample(self.predictions, weights), self.target)


def _scored_cases(
    record: Record, finding: Finding
) -> _ExplanationScores | _MetricOfPredictions | None:
    """What the record keeps for each case behind a finding, if anything."""
    if _has_a_twin(record, finding):
        return None
    if finding.metric in METRICS and finding.where.keys() <= {"class"}:
        rows = _rows(record, "predictions", finding)
        if rows.empty:
            return None
        target = None
        if finding.where:
            target = record.results.classes.index(as_text(finding.where["class"]))
        return _MetricOfPredictions(_predictions(record, finding, rows), finding.metric, target)
    if finding.where.keys() == {"explainer"} and "explanation_scores" in record.tables:
        rows = _rows(record, "explanation_scores", finding)
        rows = rows[rows["metric"] == finding.metric]
        rows = rows[rows["explainer"] == finding.where["explainer"]]
        if not rows.empty:
            return _ExplanationScores(pairing_units(record, rows), rows["value"].to_numpy())
    return None


def _has_a_twin(record: Record, finding: Finding) -> bool:
    """Where two checks gave the same finding, the record does not say whose cases are whose."""
    alike = [
        other
        for other in record.findings
        if other.metric == finding.metric
        and other.model == finding.model
        and other.cohort == finding.cohort
        and other.where == finding.where
    ]
    return len(alike) > 1


def _rows(record: Record, table: str, finding: Finding) -> pd.DataFrame:
    rows = record.tables[table]
    return rows[(rows["model"] == finding.model) & (rows["cohort"] == finding.cohort)]


def _predictions(record: Record, finding: Finding, rows: pd.DataFrame) -> Predictions:
    classes = tuple(record.results.classes)
    log_odds = rows.get(f"log_odds_{classes[POSITIVE]}")
    saturated = log_odds is not None and bool(log_odds.notna().all())
    if len(classes) == 2:
        risks = rows[f"p_{classes[POSITIVE]}"].to_numpy()
        complements = expit(-np.asarray(log_odds)) if saturated else 1 - risks
        scores = np.column_stack([complements, risks])
    else:
        scores = rows[[f"p_{name}" for name in classes]].to_numpy()
    threshold = record.threshold_of(finding.model)
    by_fold = threshold.by_fold.get(str(finding.cohort))
    predictions = Predictions(
        labels=rows["label"].to_numpy(),
        scores=scores,
        classes=classes,
        subjects=pairing_units(record, rows),
        cases=rows["case"].to_numpy(),
        folds=rows["fold"].to_numpy() - 1,
        threshold=threshold.value,
        fold_thresholds=None if by_fold is None else np.array(by_fold),
        from_logits=saturated,
    )
    if record.manifest.spec["evaluation"]["pool"]:
        return predictions.pooled()
    return predictions
