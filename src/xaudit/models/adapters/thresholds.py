"""The threshold at which a fitted estimator makes its own decisions."""

from dataclasses import replace
from inspect import ismethod
from math import floor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.errors import InputError
from xaudit.models.capabilities import Decides, GivesProbabilities, RunsElsewhere, has
from xaudit.models.model import Model
from xaudit.models.pipelines import comes_from, fitted_part, wrapped_by
from xaudit.models.selection import in_row_order

# Their classifiers predict the likeliest class, or have no other threshold to declare.
_WITHOUT_THRESHOLDS = ("sklearn", "xgboost", "lightgbm", "xaudit")
# Turns "above" into "at least". It is more than the rounding of 1 - p, and less than any real gap.
_HAIR = 1e-12
_MOST_DECIMALS = 15


def on_positive_class(threshold: float, positive_output: int, columns: Ints) -> float:
    """A threshold on one of a model's two outputs, as one on the cohort's positive class.

    Args:
        threshold: The model calls the class of that output from this probability on.
        positive_output: Which of its outputs that is.
        columns: The cohort's class for each of its outputs.
    """
    if columns[positive_output] == 1:
        return threshold
    # A case that lies on the threshold goes to the class that the model calls positive.
    return min(1 - threshold + _HAIR, 1.0)


def with_own_threshold(model: Model, cases: pd.DataFrame) -> Model:
    """The Model of an estimator, with the threshold of its `predict` if it has one.

    Args:
        model: With its classes matched.
        cases: For an estimator that states no probability, whose decisions must then show it.
    """
    if model.class_count != 2 or model.head is not None:
        return model
    estimator = fitted_part(model.native) if ismethod(model.native) else model.native
    decider = _decider(estimator)
    if not isinstance(decider, FixedThresholdClassifier | TunedThresholdClassifierCV):
        could_have_one = has(decider, RunsElsewhere) or not comes_from(
            decider, *_WITHOUT_THRESHOLDS
        )
        if not could_have_one or not has(estimator, Decides):
            return model
        threshold = _shown_by_decisions(estimator, model, cases)
    elif decider.response_method == "decision_function" or not has(decider, GivesProbabilities):
        threshold = _from_margins(estimator, model, cases)
    else:
        threshold = _stated_by(decider, model.columns)
    return replace(model, threshold=threshold)


def _stated_by(decider: Any, columns: Ints) -> float | None:
    if isinstance(decider, FixedThresholdClassifier):
        threshold = decider.threshold
        positive_label = decider.pos_label
    else:
        threshold = decider.best_threshold_
        positive_label = decider._curve_scorer._get_pos_label()  # as its own `predict` reads it
    if threshold == "auto":
        return None
    positive_output = 1
    if positive_label is not None:
        positive_output = list(decider.classes_).index(positive_label)
    return on_positive_class(float(threshold), positive_output, columns)


def _decider(estimator: Any) -> Any:
    """The part to which pipelines, searches and frozen estimators leave `predict`."""
    if isinstance(estimator, Pipeline):
        return _decider(estimator[-1])
    inner = wrapped_by(estimator)
    return estimator if inner is None else _decider(inner)


def _from_margins(estimator: Any, model: Model, cases: pd.DataFrame) -> float:
    """Its threshold is on the scale of `decision_function`, so the cases must translate it."""
    threshold = _cut(*_risks_and_calls(estimator, model, cases))
    if threshold is None:
        raise InputError(
            "its threshold is on `decision_function`, and no threshold on its probabilities gives "
            "the same decisions. Load the estimator that it wraps, and set `threshold`."
        )
    return threshold


def _shown_by_decisions(estimator: Any, model: Model, cases: pd.DataFrame) -> float | None:
    """The threshold in the `predict` of someone's own class, where that is not 0.5."""
    try:
        risks, called_positive = _risks_and_calls(estimator, model, cases)
    except Exception:  # an audit needs no `predict`, so this may be a stub or give anything
        return None
    decided = risks != 0.5
    if np.array_equal(risks[decided] > 0.5, called_positive[decided]):
        return None
    return _cut(risks, called_positive)


def _risks_and_calls(estimator: Any, model: Model, cases: pd.DataFrame) -> tuple[Floats, Mask]:
    """Each case's probability of the cohort's positive class, and whether it is called so."""
    inputs = model.native_inputs(cases)
    predicted = estimator.predict(inputs.to_numpy() if model.by_position else inputs)
    predicted = np.asarray(in_row_order(predicted)).reshape(len(cases))
    classes = np.asarray(getattr(estimator, "classes_", [0, 1]))
    if not np.isin(predicted, classes).all():
        raise InputError("its `predict` gives something other than its classes.")
    positive_output = np.argmax(model.columns)
    return model.predict(cases)[:, 1], predicted == classes[positive_output]


def _cut(risks: Floats, called_positive: Mask) -> float | None:
    """The threshold with the fewest decimals that gives exactly these calls, if any does."""
    highest_negative = risks[~called_positive].max(initial=0.0)
    lowest_positive = risks[called_positive].min(initial=1.0)
    if highest_negative >= lowest_positive:
        return None
    for decimals in range(1, _MOST_DECIMALS):
        rounded_down = floor(lowest_positive * 10**decimals) / 10**decimals
        if highest_negative < rounded_down <= lowest_positive:
            return rounded_down
    return float(lowest_positive)
