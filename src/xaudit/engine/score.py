"""Audit a file of predictions, with no model at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike as AnyPath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.build_cohort import build_cohort
from xaudit.data.cohort import MAIN
from xaudit.data.spec import as_text
from xaudit.data.tables.roles import find_class
from xaudit.data.tables.table import Table
from xaudit.engine import manifest as provenance
from xaudit.engine.arrays import Columns, as_frame
from xaudit.engine.recorder import Progress, Recorder
from xaudit.engine.result import PathLike, Result, finish
from xaudit.engine.spec import ScoreSpec, validated
from xaudit.errors import InputError, listing
from xaudit.evaluation.predictions import predictions_for
from xaudit.record.record import ModelInfo, Record

_SUM_TOLERANCE = 0.02
_DATA_KEYS = ("bands", "intersections", "labels", "sheet", "decimal", "missing", "subject_pattern")


def score(
    data: Any,
    score: Any = None,
    *,
    label: Any = None,
    proba: Mapping[Any, Any] | None = None,
    positive: Any = None,
    subject: Any = None,
    groups: Any = None,
    seed: int = 0,
    title: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Audit predictions: `score("file.csv", "risk", label="dx")`, or `score(y_true, y_score)`.

    `data` is a file or DataFrame whose columns the other arguments name, or the labels themselves.
    `score` is the positive class's score: a column or array, or a list or dict of several models'.
    `proba` maps each class to its probability instead. `options` are keys of a spec's
    [evaluation] and [data] tables, such as `threshold`, `prevalence`, `pool` and `bands`.
    """
    if (score is None) == (proba is None):
        raise InputError("Give `score` for two classes, or `proba` for each class, but not both.")
    if isinstance(data, str | AnyPath):
        table = Path(data)
        models = [score] if isinstance(score, str) else list(score or [])
        groups = [groups] if isinstance(groups, str) else list(groups or [])
    else:
        if label is None and np.ndim(data) == 1:
            data, label = pd.DataFrame(index=pd.Series(data).index), data
        columns = Columns(as_frame(data))
        label, subject = columns.name("label", label), columns.name("subject", subject)
        if np.ndim(score) == 2 and not isinstance(score, pd.DataFrame):
            proba, score = _by_sorted_class(score, columns.frame.get(label)), None
        models = _score_columns(columns, score)
        proba = proba and {name: columns.name(f"p_{name}", each) for name, each in proba.items()}
        groups = columns.groups(groups)
        table = columns.frame

    by_class = {as_text(name): column for name, column in (proba or {}).items()}
    content = {"table": table, "label": label, "positive": positive, "subject": subject}
    content |= {"groups": groups, "features": [*models, *by_class.values()]}
    content |= {key: options.pop(key) for key in _DATA_KEYS if key in options}
    rest = {"gate": options.pop("gate", {}), "evaluation": options}
    spec = validated(ScoreSpec, {"seed": seed, "title": title, "data": content, **rest})
    return finish(lambda: _audit(spec, models, by_class, progress), out, overwrite)


def _score_columns(columns: Columns, given: Any) -> list[str]:
    if isinstance(given, Mapping | pd.DataFrame):
        return [columns.name(str(name), values) for name, values in given.items()]
    if (
        isinstance(given, Sequence)
        and not isinstance(given, str)
        and all(isinstance(n, str) for n in given)
    ):
        return list(given)
    return [] if given is None else [columns.name("score", given)]


def _by_sorted_class(scores: Any, labels: pd.Series | None) -> dict[Any, Any]:
    """The columns of predict_proba's output, which scikit-learn orders by class."""
    scores, classes = np.asarray(scores), [] if labels is None else sorted(labels.dropna().unique())
    if scores.shape[1] != len(classes):
        raise InputError(
            f"The scores have {scores.shape[1]} columns, but the labels have {len(classes)} "
            "classes. Give `proba`, which names the class of each column."
        )
    return dict(zip(classes, scores.T, strict=True))


def _audit(
    spec: ScoreSpec, models: list[str], by_class: dict[str, str], progress: Progress | None
) -> Record:
    table = Table(spec.data)
    if not models and len(set(map(table.find, by_class.values()))) < max(2, len(by_class)):
        raise InputError("`proba` needs a different column for each of two or more classes.")
    numbers = {name: table.numbers(name).astype(float) for name in spec.data.features or []}
    cohort = build_cohort(spec.data, table, classes=list(by_class))
    if models and len(cohort.classes) > 2:
        raise InputError(
            f"A score needs two classes, but '{spec.data.label}' holds {listing(cohort.classes)}. "
            "Give each class's probability with `proba`."
        )
    used = pd.Series(table.frame.index.isin(cohort.rows - 1))
    for name, column in numbers.items():
        if (absent := column.isna() & used).any():
            table.refuse(name, absent, "is no score. Fill it in, or remove the row.")
    in_order = {name: column.to_numpy()[cohort.rows - 1] for name, column in numbers.items()}
    scores = {
        table.find(name): np.column_stack([1 - in_order[name], in_order[name]]) for name in models
    }
    if by_class:
        names = [by_class[str(find_class(name, by_class))] for name in cohort.classes]
        _check_probabilities(table, pd.DataFrame({name: numbers[name] for name in names})[used])
        scores["model"] = np.column_stack([in_order[name] for name in names])

    # Scores are not part of the cohort, so that two files on the same cases share a digest.
    cohort = replace(cohort, table=cohort.table[[]])
    recorder = Recorder(cohort, spec.evaluation, spec.seed, progress)
    cases, threshold = np.arange(len(cohort)), spec.evaluation.threshold
    predictions = {
        name: predictions_for(cohort, cases, each, np.zeros_like(cases), threshold)
        for name, each in scores.items()
    }
    for name, each in predictions.items():
        recorder.evaluate(each, name, MAIN)
    recorder.compare(predictions, MAIN)
    info = ModelInfo(kind="scores", description="predictions supplied", protocol="scored as given")
    manifest = provenance.manifest(spec, {"data.table": table.path})
    return recorder.record(dict.fromkeys(predictions, info), manifest)


def _check_probabilities(table: Table, columns: pd.DataFrame) -> None:
    for name, column in columns.items():
        if (outside := ~column.between(0, 1)).any():
            table.refuse(name, outside, "is not a probability. Give values from 0 to 1.")
    if (unbalanced := (columns.sum(axis=1) - 1).abs() > _SUM_TOLERANCE).any():
        problem = "and the other classes' probabilities do not sum to 1. Is a class left out?"
        table.refuse(columns.columns[0], unbalanced, problem)
