"""The arguments of `xaudit.score` become a table, and the names of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaudit.engine.arrays import Columns, as_frame, without_torch
from xaudit.errors import InputError
from xaudit.record.finding import as_text


@dataclass(frozen=True)
class ScoreColumns:
    table: Path | pd.DataFrame
    label: str | None
    subject: str | None
    groups: list[str]
    models: list[str]  # a column of scores for each model
    by_class: dict[str, str]  # or one model's column of probabilities for each class


def score_columns(
    data: Any, score: Any, *, label: Any, proba: Mapping[Any, Any] | None, subject: Any, groups: Any
) -> ScoreColumns:
    if (score is None) == (proba is None):
        raise InputError("Give `score` for two classes, or `proba` for each class, but not both.")
    if isinstance(data, str | PathLike):
        by_class = {as_text(name): column for name, column in (proba or {}).items()}
        return ScoreColumns(Path(data), label, subject, _names(groups), _names(score), by_class)

    score = _as_array(score)
    if label is None:
        data = _as_array(data)
        if isinstance(data, pd.DataFrame) and data.shape[1] == 1:
            data = data.iloc[:, 0]
        if np.ndim(data) == 1:  # as in score(y_true, y_score)
            label = data
            data = pd.DataFrame(index=pd.Series(label).index)
    columns = Columns(as_frame(data))
    label = columns.add("label", label)
    subject = columns.add("subject", subject)
    if np.ndim(score) == 2 and not isinstance(score, pd.DataFrame):
        proba = _by_sorted_class(np.asarray(score), columns.frame.get(label))
        score = None
    models = _add_scores(columns, score)
    by_class = {
        as_text(name): columns.add(f"p_{name}", values) for name, values in (proba or {}).items()
    }
    groups = columns.add_groups(groups)
    return ScoreColumns(columns.frame, label, subject, groups, models, by_class)


def _as_array(given: Any) -> Any:
    """A tensor as an array, and a network's one output, of shape (n, 1), as a flat one."""
    given = without_torch(given)
    if isinstance(given, np.ndarray | list | tuple) and np.shape(given)[1:] == (1,):
        return np.asarray(given)[:, 0]
    return given


def _names(given: str | Sequence[str] | None) -> list[str]:
    if isinstance(given, str):
        return [given]
    return list(given or [])


def _add_scores(columns: Columns, given: Any) -> list[str]:
    if given is None:
        return []
    if isinstance(given, Mapping | pd.DataFrame):
        return [columns.add(str(name), values) for name, values in given.items()]
    if isinstance(given, Sequence) and all(isinstance(name, str) for name in given):
        return _names(given)
    return [columns.add("score", given)]


def _by_sorted_class(scores: np.ndarray, labels: pd.Series | None) -> dict[Any, Any]:
    """The columns of predict_proba's output, which scikit-learn orders by class."""
    classes = [] if labels is None else sorted(labels.dropna().unique())
    if scores.shape[1] != len(classes):
        raise InputError(
            f"The scores have {scores.shape[1]} columns, but the labels have {len(classes)} "
            "classes. Give `proba`, which names the class of each column."
        )
    return dict(zip(classes, scores.T, strict=True))
