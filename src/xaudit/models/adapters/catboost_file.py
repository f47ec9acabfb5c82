"""A CatBoost classifier: an object, or a file in CatBoost's own binary format."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pandas.api.types import is_bool_dtype

from xaudit.data.arrays import Floats
from xaudit.errors import InputError
from xaudit.models.adapters import column_types
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.table_call import Conversion, TableCall, call_on_columns
from xaudit.models.spec import ModelSpec

if TYPE_CHECKING:
    from catboost import CatBoost, CatBoostClassifier

_THRESHOLD = "binclass_probability_threshold"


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
            if not is_bool_dtype(column):
                conversions[name] = _as_words
        elif column_types.is_category(column):
            conversions[name] = column_types.to_numbers(column)
    predict = partial(_predict, model)
    return replace(call, names=own_names, predict=predict, conversions=conversions)


def _as_words(column: pd.Series) -> pd.Series:
    """CatBoost refuses 3.0 as a level, and the empty cells that a check of robustness makes."""
    return column_types.as_words(column).fillna("nan")


def _predict(model: "CatBoost", table: pd.DataFrame) -> Floats:
    return model.predict(table, prediction_type="Probability")
