"""A fitted estimator, or a function of a DataFrame, becomes a Model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator

from xaudit.data.arrays import Floats, Ints
from xaudit.data.images.scan import IMAGE, Scan
from xaudit.models.adapters.table_call import TableCall, converted
from xaudit.models.capabilities import (
    GivesProbabilities,
    HasEncoding,
    HasNetwork,
    HasView,
    KnowsFeatureCount,
    KnowsFeatureNames,
    has,
)
from xaudit.models.model import Encoding, Model
from xaudit.models.pipelines import comes_from, fitted_part, is_prepared, parts, require_libraries
from xaudit.models.set_up import SetUp
from xaudit.models.view.image_spec import ImageSpec


def from_estimator(
    estimator: Any,
    example: pd.DataFrame,
    *,
    native_names: Sequence[str] | None = None,
    columns: Ints | None = None,
    class_count: int | None = None,
    needs_frame: bool = False,
) -> Model:
    """The Model of a fitted estimator, with every capability that the estimator shows.

    Outside an audit the first two arguments are enough, and the classes keep the model's order:

    >>> from sklearn.linear_model import LogisticRegression
    >>> cases = pd.DataFrame({"age": [60.0, 70.0, 80.0, 90.0]})
    >>> fitted = LogisticRegression().fit(cases, [0, 0, 1, 1])
    >>> from_estimator(fitted, cases).predict(cases).argmax(axis=1).tolist()
    [0, 0, 1, 1]

    Args:
        estimator: Anything with `predict_proba`, or a function from a DataFrame to probabilities.
            One that was fitted on a bare array is given arrays.
        example: At least one case. Its columns, in their order, are the model's features.
        native_names: Those columns as the estimator spells them, if it spells them otherwise.
        columns: The cohort's class for each of the estimator's outputs.
        class_count: How many classes the cohort has, if the estimator has not seen them all.
        needs_frame: Whether to give it DataFrames even if it has kept no names of columns.
    """
    require_libraries(estimator)
    features = list(example)
    if native_names is None:
        native_names = features
    predict = estimator.predict_proba if has(estimator, GivesProbabilities) else estimator

    call: Callable[[pd.DataFrame], Any]
    by_position = _fitted_on_array(fitted_part(estimator)) and not needs_frame
    if by_position:
        all_numbers = all(map(is_numeric_dtype, example.dtypes))
        call = partial(_on_array, predict, float if all_numbers else object)
        encoding = _array_encoding(estimator, predict, len(features)) if all_numbers else None
    else:
        call = predict
        encoding = _frame_encoding(estimator, native_names)

    if columns is None:
        output = call(example[:1].set_axis(native_names, axis=1))
        columns = np.arange(max(2, np.size(output)))  # a single output speaks for two classes
    model = Model(
        native=estimator,
        call=call,
        features=features,
        columns=columns,
        class_count=len(columns) if class_count is None else class_count,
        native_names=native_names,
        encoding=encoding,
        by_position=by_position,
    )
    if IMAGE in features and isinstance(example[IMAGE].iloc[0], Scan):
        return _with_images(model, example[IMAGE].iloc[0])
    return model


def from_table_call(native: Any, call: TableCall, table: pd.DataFrame, class_count: int) -> Model:
    """The Model of something that is given the cohort's `table` as `call` says."""
    estimator = call.predict or native
    model = from_estimator(
        estimator,
        call.inputs(table[:1]).set_axis(call.features, axis=1),
        native_names=call.names,
        columns=np.arange(class_count),  # until its outputs are read
        needs_frame=call.predict is not None or not isinstance(fitted_part(native), BaseEstimator),
    )
    model = replace(model, native=native, by_position=call.by_position, margins=call.margins)
    if call.conversions:
        model = replace(model, convert=partial(converted, call.conversions), encoding=None)
    if call.margins:
        sentence = "It gives margins and no probabilities, so its calibration cannot be judged."
        model = replace(model, set_up=SetUp(declared=(sentence,)))
    return model


def _fitted_on_array(estimator: object) -> bool:
    return has(estimator, KnowsFeatureCount) and not has(estimator, KnowsFeatureNames)


# A Model is pickled, so it holds partials of these functions and no closures.
def _on_array(predict: Callable[[np.ndarray], Any], dtype: type, table: pd.DataFrame) -> Any:
    return predict(table.to_numpy(dtype))


def _as_floats(table: pd.DataFrame) -> Floats:
    return table.to_numpy(float)


def _encode_renamed(
    encode: Callable[[pd.DataFrame], Floats], names: Sequence[str], table: pd.DataFrame
) -> Floats:
    return encode(table.set_axis(names, axis=1))


def _array_encoding(estimator: object, predict: Callable[[Floats], Any], width: int) -> Encoding:
    """Numbers need no encoding, so rows are mixed as arrays and no DataFrame is built."""
    return Encoding(
        encode=_as_floats,
        owners=np.arange(width),
        head=predict,
        thread_safe=_is_thread_safe(estimator),
    )


def _frame_encoding(estimator: Any, native_names: Sequence[str]) -> Encoding | None:
    """The estimator's own first step, for features that come in the order of `native_names`."""
    if is_prepared(estimator):
        encoder = estimator[0]
        classifier = estimator[-1]
        encoding = Encoding(
            encode=encoder.transform,
            owners=encoder.owners_,
            head=classifier.predict_proba,
            thread_safe=_is_thread_safe(classifier),
        )
    elif has(estimator, HasEncoding):
        encoding = estimator.encoding()
    else:
        return None

    owners = encoding.owners
    if has(estimator, KnowsFeatureNames):
        # The estimator counts its features in the order in which it was fitted on them.
        positions = pd.Index(native_names).get_indexer(estimator.feature_names_in_)
        if (positions < 0).any():
            return None  # a feature is missing, which the estimator will say when it is called
        owners = positions[owners]
    encode = partial(_encode_renamed, encoding.encode, native_names)
    return replace(encoding, encode=encode, owners=owners)


def _is_thread_safe(classifier: object) -> bool:
    """Only scikit-learn's own estimators are known to predict without changing their state."""
    nested = [part for part in parts(classifier) if hasattr(part, "fit")]
    return all(comes_from(part, "sklearn") for part in [classifier, *nested])


def _with_images(model: Model, scan: Scan) -> Model:
    estimator = model.native
    if has(estimator, HasView):
        model = replace(model, view=estimator.view)
    else:
        model = replace(model, view=ImageSpec(size=scan.shape[1:]))
    if has(estimator, HasNetwork):
        model = replace(model, make_network=estimator.network)
    return model
