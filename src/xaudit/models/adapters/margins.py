"""A classifier without probabilities, such as an SVM, still ranks cases by their margins."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.models.capabilities import (
    GivesMargins,
    GivesProbabilities,
    KnowsFeatureNames,
    KnowsItsClasses,
    has,
)
from xaudit.models.pipelines import parts


def gives_only_margins(native: object) -> bool:
    is_fitted_classifier = has(native, GivesMargins) and has(native, KnowsItsClasses)
    return is_fitted_classifier and not has(native, GivesProbabilities)


def predictor(classifier: Any) -> Callable[[pd.DataFrame], Floats]:
    """A scikit-learn classifier's `decision_function`, as a function of a DataFrame."""
    margins_of = _by_class(classifier).decision_function
    return margins_of if has(classifier, KnowsFeatureNames) else partial(_on_array, margins_of)


def _by_class(classifier: Any) -> Any:
    """The classifier, or a copy that gives a margin for each class and not for each pair."""
    if not any(map(_is_by_pair, parts(classifier))):
        return classifier
    copy = deepcopy(classifier)
    for part in parts(getattr(copy, "best_estimator_", copy)):
        if _is_by_pair(part):
            part.decision_function_shape = "ovr"
    return copy


def _is_by_pair(part: object) -> bool:
    return getattr(part, "decision_function_shape", None) == "ovo"


def _on_array(margins_of: Callable[[Any], Floats], table: pd.DataFrame) -> Floats:
    return margins_of(table.to_numpy())
