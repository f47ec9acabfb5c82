"""An XGBoost classifier or Booster: an object, or a file in XGBoost's own JSON or UBJSON."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.data.tables.undeclared_codes import likely_codes
from xaudit.errors import InputError, listing
from xaudit.models.adapters import column_types
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.table_call import (
    Conversion,
    TableCall,
    call_on_columns,
    converted,
    require_stated_output,
)
from xaudit.models.spec import ModelSpec

if TYPE_CHECKING:
    from xgboost import Booster, XGBClassifier

_GIVE_PROBABILITIES = ("binary:logistic", "reg:logistic", "multi:softprob")
_HAVE_LOGITS = ("binary:logitraw", "multi:softmax")  # the second predicts only a class
_CATEGORY = "c"  # among a booster's `feature_types`


def read(path: Path) -> "XGBClassifier":
    from xgboost import XGBClassifier

    classifier = XGBClassifier()
    classifier.load_model(path)
    return classifier


def declares(path: Path, classifier: "XGBClassifier") -> Declared:
    return Declared(source="its XGBoost file", keeps_missing_value=False)


def table_call(model: Any, declared: Declared, spec: ModelSpec, table: pd.DataFrame) -> TableCall:
    """The call of a Booster, or of one of XGBoost's scikit-learn estimators."""
    is_booster = not hasattr(model, "get_booster")
    booster = model if is_booster else model.get_booster()
    names = booster.feature_names or declared.features
    call = call_on_columns(names, booster.num_features(), table)

    conversions = _conversions(booster, call, table)
    if spec.missing_value is None:
        if is_booster or not declared.keeps_missing_value:
            _refuse_missing_codes(booster, replace(call, conversions=conversions).inputs(table))
    elif spec.missing_value != "nan":
        types = booster.feature_types or ["float"] * len(call.names)
        for name, kind in zip(call.names, types, strict=True):
            if kind != _CATEGORY:
                conversions[name] = partial(_without_code, spec.missing_value)
    call = replace(call, conversions=conversions)

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    has_logits = objective in _HAVE_LOGITS
    # `predict_proba` passes off the output of any other objective as a probability.
    if hasattr(model, "predict_proba") and objective in (*_GIVE_PROBABILITIES, "multi:softmax"):
        return call
    call = replace(call, predict=partial(_predict, model, has_logits))
    if has_logits:
        return replace(call, output="logits")
    if objective not in _GIVE_PROBABILITIES:
        require_stated_output(objective, spec)
    return call


def _predict(model: Any, as_logits: bool, table: pd.DataFrame) -> Floats:
    if hasattr(model, "get_booster"):
        return model.predict(table, output_margin=as_logits)
    from xgboost import DMatrix

    cases = DMatrix(table, enable_categorical=True)
    return model.predict(cases, output_margin=as_logits, validate_features=False)


def _conversions(booster: "Booster", call: TableCall, table: pd.DataFrame) -> dict[str, Conversion]:
    types = booster.feature_types or ["float"] * len(call.names)
    stored = _stored_levels(booster) if _CATEGORY in types else {}
    conversions = {}
    for position, (name, feature) in enumerate(zip(call.names, call.features, strict=True)):
        column = table[feature]
        # A model that was trained on an array takes the codes of its categories as numbers.
        if types[position] != _CATEGORY or not (position in stored or booster.feature_names):
            if column_types.is_category(column):
                conversions[name] = column_types.to_numbers(column)
        elif position in stored:
            levels = _restored(stored[position], column)
            conversions[name] = column_types.to_levels(column, levels, allow_new=False)
        elif isinstance(column.dtype, pd.CategoricalDtype):
            levels = column.cat.categories.tolist()
            conversions[name] = column_types.to_levels(column, levels, allow_new=False)
        else:
            raise InputError(
                f"it takes '{feature}' as a category but does not keep the levels, as XGBoost does "
                "from 3.1 on. Name the column under `categorical` if the table has every level of "
                "its training, and they were in sorted order. Otherwise pass a DataFrame with the "
                "categories of its training."
            )
    return conversions


def _stored_levels(booster: "Booster") -> dict[int, dict[str, Any]]:
    """How each column's levels are stored, by its position, where the model keeps them."""
    boosting = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    trees = boosting.get("gbtree", boosting)["model"]  # DART holds its trees one level down
    encodings = trees.get("cats", {}).get("enc", [])
    return {position: stored for position, stored in enumerate(encodings) if stored["values"]}


def _restored(stored: dict[str, Any], column: pd.Series) -> Sequence[object]:
    """The levels: numbers as they are, or words that are stored as one run of bytes."""
    if "offsets" not in stored:
        return stored["values"]
    content = bytes(byte % 256 for byte in stored["values"])
    offsets = stored["offsets"]

    # XGBoost 3.1 and 3.2 count characters as bytes, and so cut words with accents in the wrong
    # places. The table's own levels are the model's if they would be cut in just that way.
    own = column.astype("category").cat.categories.tolist()
    if not content.isascii() and all(isinstance(level, str) for level in own):
        same_offsets = np.cumsum([0, *map(len, own)]).tolist() == offsets
        if same_offsets and "".join(own).encode().startswith(content):
            return own
    return [content[start:end].decode(errors="replace") for start, end in pairwise(offsets)]


def _without_code(code: float, column: pd.Series) -> pd.Series:
    numbers = column.astype(float)
    return numbers.mask(numbers.astype(np.float32) == np.float32(code))  # as XGBoost compares


def _refuse_missing_codes(booster: "Booster", inputs: pd.DataFrame) -> None:
    """Neither a file nor a Booster keeps `missing`, so ask where it could change a score."""
    suspects: dict[str, list[str]] = {}
    for name, column in inputs.select_dtypes("number").items():
        for code in likely_codes(column):
            suspects.setdefault(code, []).append(name)
    for code, names in suspects.items():
        as_values = inputs[(inputs[names] == float(code)).any(axis=1)]
        as_missing = converted(dict.fromkeys(names, partial(_without_code, float(code))), as_values)
        if np.array_equal(_predict(booster, True, as_values), _predict(booster, True, as_missing)):
            continue
        raise InputError(
            f"{code} in {listing(names)} may stand for a missing value, and XGBoost does not keep "
            f"its `missing` with the trees. Set `missing_value = {code}` if it was trained so, or "
            '`missing_value = "nan"` if it takes that as a number.'
        )
