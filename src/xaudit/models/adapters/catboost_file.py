"""A CatBoost classifier: an object, or a file in CatBoost's own binary format."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from xaudit.data.arrays import Floats
from xaudit.errors import InputError, listing
from xaudit.models.adapters import column_types
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.table_call import Conversion, TableCall, call_on_columns
from xaudit.models.spec import ModelSpec

if TYPE_CHECKING:
    from catboost import CatBoost, CatBoostClassifier

_THRESHOLD = "binclass_probability_threshold"
_MATTERS = 1  # per cent of importance. A level of a lesser feature may be known and change nothing.
_PROBES = 500  # cases
_NEW_LEVEL = "a level that no model has seen"


def read(path: Path) -> "CatBoostClassifier":
    from catboost import CatBoostClassifier

    return CatBoostClassifier().load_model(str(path))


def declarations(model: "CatBoost") -> Declared:
    """Its classes, and the threshold that `set_probability_threshold` has stored in it."""
    if not model.is_fitted():
        raise InputError("it has not been fitted. To train an estimator, name it as `recipe`.")
    threshold = dict(model.get_metadata()).get(_THRESHOLD)
    return Declared(
        source="its CatBoost model",
        classes=list(model.classes_) or None,
        threshold=None if threshold is None else float(threshold),
    )


def table_call(model: Any, declared: Declared, spec: ModelSpec, table: pd.DataFrame) -> TableCall:
    """The call of a CatBoostClassifier, or of the plain class CatBoost."""
    loss = model.get_all_params().get("loss_function")
    if len(model.classes_) == 0 and loss != "CrossEntropy":
        raise InputError(f"its loss function is '{loss}', so it is no classifier.")

    own_names = model.feature_names_
    is_unnamed = own_names == [str(position) for position in range(len(own_names))]
    call = call_on_columns(declared.features if is_unnamed else own_names, len(own_names), table)

    of_words = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
    conversions: dict[str, Conversion] = {}
    for position, (name, feature) in enumerate(zip(own_names, call.features, strict=True)):
        column = table[feature]
        if position in of_words:
            column_types.require_complete(column)
            conversions[name] = _as_words
        elif column_types.is_category(column):
            conversions[name] = column_types.to_numbers(column)
    call = replace(call, names=own_names, predict=partial(_predict, model), conversions=conversions)

    importances = model.get_feature_importance(type="PredictionValuesChange")
    for position in model.get_cat_feature_indices():
        if importances[position] > _MATTERS:
            call = _with_known_spelling(model, call, position, table)
    return call


def _with_known_spelling(
    model: "CatBoost", call: TableCall, position: int, table: pd.DataFrame
) -> TableCall:
    """CatBoost keeps only a hash of each level, and takes any other spelling as a new level.

    It knows a spelling if that gives other scores than a level which it cannot have seen.
    """
    name = call.names[position]
    column = table[call.features[position]]
    if column.nunique() < 2:
        return call
    one_of_each = table[~column.duplicated()]
    probes = pd.concat([one_of_each[:_PROBES], table[:_PROBES]], ignore_index=True)
    inputs = call.inputs(probes)
    words = inputs[name]
    with_new_level = _predict(model, inputs.assign(**{name: _NEW_LEVEL}))
    for respelled in _spellings(words.unique().tolist()):
        scores = _predict(model, inputs.assign(**{name: words.replace(respelled)}))
        if not np.array_equal(scores, with_new_level):
            conversion = partial(_as_words, respelled=respelled)
            return replace(call, conversions={**call.conversions, name: conversion})
    raise InputError(
        f"it knows none of the levels in column '{column.name}': {listing(words.unique())}. "
        "Spell them as in its training. If they are all new, give every case the same one."
    )


def _spellings(words: list[str]) -> Iterator[dict[str, str]]:
    """The words as they are, and then as they may have been before a file made numbers of them."""
    yield {}
    if set(words) == {"0", "1"}:
        yield {"0": "False", "1": "True"}
    if set(words) == {"False", "True"}:
        yield {"False": "0", "True": "1"}
    if all(word.lstrip("-").isdecimal() for word in words):
        yield {word: f"{word}.0" for word in words}


def _as_words(column: pd.Series, respelled: dict[str, str] | None = None) -> pd.Series:
    """CatBoost refuses 3.0 as a level, and the empty cells that a check of robustness makes."""
    if is_bool_dtype(column):
        column = column.astype("Int8")  # as CatBoost itself reads True and False
    words = column_types.as_words(column).fillna("nan")
    return words.replace(respelled) if respelled else words


def _predict(model: "CatBoost", table: pd.DataFrame) -> Floats:
    return model.predict(table, prediction_type="Probability")
