"""Which features matter overall, and in which direction."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.cohort import Floats, count
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.record.finding import Curve
from xaudit.record.measures.agreement import ERROR_ATTRIBUTION
from xaudit.record.measures.explanations import ATTRIBUTION_ERROR, COMPLETENESS_ERROR, IMPORTANCE
from xaudit.xai_validation.explained import Explained
from xaudit.xai_validation.settings import Explanations

_FEATURES_SUMMARISED = 10
_FEATURES_IN_ATTENTION_PLOT = 40
_BINS = 5
_SUBJECTS_PER_BIN = 5
_QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}


@check(of=Explained, measures=[IMPORTANCE])
def importance(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """Mean absolute attribution toward the predicted class."""
    if explained.spatial:
        raise NotApplicable("it is a check of tables")
    sizes = np.abs(explained.values)
    ranked = np.argsort(-sizes.mean(axis=0), kind="stable")
    for at in ranked:
        found = explained.scores("importance", sizes[:, at]).finding(
            {"feature": explained.inputs.columns[at]}
        )
        yield found.replace(low=found.low and max(found.low, 0))
    ranked = ranked[~explained.inputs.columns[ranked].isin([IMAGE, HISTORY])]
    if by_class := [each.by_class for each in explained.attributions if each.by_class is not None]:
        yield from _summaries(explained, np.concatenate(by_class), ranked[:_FEATURES_SUMMARISED])


@check(of=Explained, measures=[ERROR_ATTRIBUTION])
def mistakes(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """The features that pushed misclassified cases hardest toward the wrong class."""
    if explained.spatial:
        raise NotApplicable("it is a check of tables")
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    right, values = explained.sample.predictions.correct, explained.values
    if (
        explained.explainer.signed
        and right.any()
        and count(explained.sample.predictions.subjects[~right]) >= _SUBJECTS_PER_BIN
    ):
        for at in np.argsort(-values[~right].mean(axis=0), kind="stable")[: settings.top]:
            scores = explained.scores("error_attribution", values[:, at]).take(~right)
            yield scores.finding(
                {"feature": explained.inputs.columns[at]}, control=values[right, at].mean()
            )


@check(of=Explained)
def attention_pairs(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    if explained.spatial:
        raise NotApplicable("it is a check of tables")
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    if pairs := [each.pairs for each in explained.attributions if each.pairs is not None]:
        shown = np.sort(np.argsort(-explained.values.mean(axis=0))[:_FEATURES_IN_ATTENTION_PLOT])
        rows = np.mean(pairs, axis=0)[np.ix_(shown, shown)].round(4).tolist()
        yield Curve(
            kind="attention", series=dict(zip(explained.inputs.columns[shown], rows, strict=True))
        )


@check(of=Explained, measures=[ATTRIBUTION_ERROR, COMPLETENESS_ERROR])
def own_errors(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """What the explainer says of its own accuracy."""
    if not explained.explainer.per_case:
        raise NotApplicable("the explainer gives one ranking for all cases")
    if errors := [each.errors for each in explained.attributions if each.errors is not None]:
        yield explained.scores(
            "attribution_error", np.sqrt((np.vstack(errors) ** 2).mean(axis=1))
        ).finding()
    for name in explained.attributions[0].scores:
        yield explained.scores(
            name, np.hstack([each.scores[name] for each in explained.attributions]), "log"
        ).finding()


def _summaries(explained: Explained, by_class: Floats, features: np.ndarray) -> Iterator[Curve]:
    """Attributions by the rank of the feature's value. No value, and no small bin, is kept."""
    predictions = explained.sample.predictions
    for at in features:
        column = explained.inputs.iloc[:, at]
        bins, shades = _bins(column)
        kept = [b for b in shades if count(predictions.subjects[bins == b]) >= _SUBJECTS_PER_BIN]
        for target in predictions.targets:
            series = {
                name: [float(np.quantile(by_class[bins == b, at, target], q)) for b in kept]
                for name, q in _QUANTILES.items()
            }
            yield Curve(
                kind="attribution_summary",
                where=explained.where(feature=column.name) | {"class": predictions.classes[target]},
                series=series | {"shade": [shades[b] for b in kept]},
            )


def _bins(column: pd.Series) -> tuple[np.ndarray, dict[int, float]]:
    """Each case's bin, and each bin's shade from 0 (low) to 1 (high), or -1 for a category."""
    if not is_numeric_dtype(column):
        bins = pd.Index(column.value_counts().index[:_BINS]).get_indexer(column)
        return bins, dict.fromkeys(range(_BINS), -1.0)
    ranks = column.astype(float).rank(pct=True, method="average").fillna(-1).to_numpy()
    bins = np.minimum(np.floor(ranks * _BINS), _BINS - 1).astype(int)
    present = np.unique(bins[bins >= 0]).tolist()
    return bins, dict(zip(present, np.linspace(0, 1, len(present)).tolist(), strict=True))
