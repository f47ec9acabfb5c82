"""Estimators that hold other estimators."""

from inspect import ismethod
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from xaudit import extras
from xaudit.models.capabilities import NamesItsLibraries, has
from xaudit.models.encoding import TableEncoder


def prepared(classifier: Any, *, impute: bool = True, scale: bool = False) -> Pipeline:
    """The classifier behind a TableEncoder, so that it takes text and missing values."""
    encoder = TableEncoder(impute=impute, scale=scale)
    return Pipeline([("encode", encoder), ("classify", classifier)])


def is_prepared(estimator: object) -> bool:
    """Whether it is a TableEncoder and then a classifier, as `prepared` makes."""
    if not isinstance(estimator, Pipeline):
        return False
    return len(estimator) == 2 and isinstance(estimator[0], TableEncoder)


def classifier_of(estimator: Any) -> Any:
    """The estimator as the user knows it, without the step that `prepared` adds."""
    return estimator[-1] if is_prepared(estimator) else estimator


def fitted_part(model: Any) -> Any:
    """The object that knows what a model was fitted on. As a rule, that is the model itself."""
    if ismethod(model) and model.__name__ == "predict_proba":
        return model.__self__
    # It can be put around a fitted estimator, and then needs no fitting.
    if isinstance(model, FixedThresholdClassifier) and not hasattr(model, "estimator_"):
        return model.estimator
    return model


def wrapped_by(estimator: Any) -> Any:
    """The one to which a search or a frozen estimator leaves every prediction, or else None."""
    if isinstance(estimator, FrozenEstimator):
        return estimator.estimator
    return getattr(estimator, "best_estimator_", None)


def parts(estimator: Any) -> list[Any]:
    """An estimator, and the value of every parameter nested in it."""
    try:
        return [estimator, *estimator.get_params().values()]
    except (AttributeError, RuntimeError):  # a fitted model need not keep scikit-learn's rules
        return [estimator]


def comes_from(part: object, *packages: str) -> bool:
    """Whether its class is defined in one of these packages."""
    package = type(part).__module__.partition(".")[0]
    return package in packages


def require_libraries(estimator: object, purpose: str | None = None) -> None:
    """Refuse an estimator if it, or any part of it, needs an extra that is not installed."""
    for part in parts(estimator):
        if has(part, NamesItsLibraries):
            extras.require(purpose or type(part).__name__, *part.libraries)
