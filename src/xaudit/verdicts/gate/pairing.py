"""Whether two runs can be compared, and the difference between them, paired by subject."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.record.finding import Finding
from xaudit.record.record import Record
from xaudit.verdicts.criteria.predictions import bounds

_RESAMPLES = 2000
# These add findings, or set how finely an interval is drawn. They move no figure.
_HARMLESS = {
    "resamples",
    "checks",
    "rules",
    "subgroups",
    "refit",
    "prevalence",
    "meaningful_difference",
    "shap_error",
}


def differences(run: Record, baseline: Record) -> Iterator[str]:
    """Each reason why the two did not put the same questions to the same cases."""
    ours, theirs = _conditions(run), _conditions(baseline)
    for name in (name for name in theirs if name in ours and ours[name] != theirs[name]):
        hidden = isinstance(ours[name], bytes)
        yield (
            f"{name} differ"
            if hidden
            else f"{name} is {ours[name]}, but {theirs[name]} in the baseline"
        )


def _conditions(record: Record) -> dict[str, Any]:
    """Bytes stand for something that can be compared but not shown."""
    spec, results = record.manifest.spec, record.results
    found: dict[str, Any] = {
        "the kind of run": "predictions" if _only_scores(record) else "models",
        "`seed`": record.manifest.seed,
    }
    found |= {
        "the list of cohorts": sorted(results.cohorts),
        "the list of classes": results.classes,
    }
    for table in ("protocol", "evaluation", "explanations"):
        found |= {
            f"`{table}.{key}`": value
            for key, value in spec.get(table, {}).items()
            if key not in _HARMLESS
        }
    found["the list of features"] = sorted(results.features)
    for name, cohort in results.cohorts.items():
        found[f"the number of cases in '{name}'"] = cohort.cases
        found[f"the regions of '{name}'"] = str(cohort.region_digest).encode()
        if not _only_scores(record):
            found[f"the cases of '{name}' (their values, labels, images or subjects)"] = (
                cohort.digest.encode()
            )
    if _only_scores(record):
        cases = record.tables["cases"]
        found["the subjects or their labels"] = np.sort(
            _unit(record, cases) * len(results.classes) + cases.label
        ).tobytes()
    for name, model in results.models.items():
        found[f"the protocol of '{name}'"] = model.protocol
        found[f"the background rows of '{name}'"] = str(model.background_digest).encode()
    return found


def _only_scores(record: Record) -> bool:
    return all(model.kind == "scores" for model in record.results.models.values())


def _unit(record: Record, rows: pd.DataFrame) -> np.ndarray:
    """Without IDs or features, only its row says which prediction is whose."""
    by_row = _only_scores(record) and not record.manifest.spec["data"]["subject"]
    return rows["row" if by_row else "subject"].to_numpy(np.int64)


def change(
    run: Record, baseline: Record, now: Finding, before: Finding
) -> tuple[float, float, float]:
    """The run's figure minus the baseline's, with its interval."""
    (value, low, high), (was, was_low, was_high) = bounds(now), bounds(before)
    sides = [_rows(record, now) for record in (run, baseline)]
    if any(rows.empty for rows in sides):
        # No per-case scores are kept. Taken as independent, the interval is on the wide side.
        gap = value - was
        return (
            gap,
            gap - np.hypot(value - low, was_high - was),
            gap + np.hypot(high - value, was - was_low),
        )
    if "value" not in sides[0]:
        samples = [
            _predictions(record, rows) for record, rows in zip((run, baseline), sides, strict=True)
        ]
        units = [each.subjects for each in samples]
    else:
        units = [rows.subject.to_numpy(np.int64) for rows in sides]
    if set(units[0].tolist()) != set(units[1].tolist()):
        raise Undefined("the two runs scored different cases")
    weights = bootstrap(np.concatenate(units), _RESAMPLES, run.manifest.seed)
    halves = [
        weights.take(each) for each in np.split(np.arange(len(weights.units)), [len(units[0])])
    ]
    if "value" in sides[0]:
        ours, theirs = (
            half.mean(rows.value.to_numpy()) for half, rows in zip(halves, sides, strict=True)
        )
    else:
        target = run.results.classes.index(str(now.where["class"])) if now.where else None
        ours, theirs = (
            METRICS[now.metric].values(Sample(*pair), target)
            for pair in zip(samples, halves, strict=True)
        )
    found = from_resamples(ours - theirs, "linear", (now.cases or 0, len(set(units[0].tolist()))))
    return found.value, *found.interval()


def _rows(record: Record, finding: Finding) -> pd.DataFrame:
    if finding.metric in METRICS and finding.where.keys() <= {"class"}:
        rows = record.tables["predictions"]
    elif finding.where.keys() == {"explainer"} and "explanation_scores" in record.tables:
        rows = record.tables["explanation_scores"]
        rows = rows[
            (rows.metric == finding.metric) & (rows.explainer == finding.where["explainer"])
        ]
    else:
        return pd.DataFrame()
    return rows[(rows.model == finding.model) & (rows.cohort == finding.cohort)]


def _predictions(record: Record, rows: pd.DataFrame) -> Predictions:
    classes, settings = tuple(record.results.classes), record.manifest.spec["evaluation"]
    scores = rows[[f"p_{name}" for name in classes[len(classes) == 2 :]]].to_numpy()
    scores = np.hstack([1 - scores, scores]) if len(classes) == 2 else scores
    found = Predictions(
        rows.label.to_numpy(),
        scores,
        classes,
        _unit(record, rows),
        rows.case.to_numpy(),
        rows.fold.to_numpy(),
        threshold=record.threshold,
    )
    return found.pooled() if settings["pool"] else found
