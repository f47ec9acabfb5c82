"""A LightGBM classifier or Booster: an object, or the text that `save_model` writes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xaudit.errors import InputError, listing
from xaudit.models.adapters import column_types
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.table_call import (
    Conversion,
    TableCall,
    call_on_columns,
    require_stated_output,
)
from xaudit.models.spec import ModelSpec

if TYPE_CHECKING:
    from lightgbm import Booster

_GIVE_PROBABILITIES = ("binary", "multiclass", "multiclassova", "cross_entropy")


def read(path: Path) -> "Booster":
    from lightgbm import Booster

    # LightGBM ends the whole process on a file that is cut short, or has Windows' line endings.
    text = path.read_text(encoding="utf-8-sig")
    if not text.startswith("tree\n") or "\nend of trees" not in text:
        raise InputError(f"{path} is not a whole LightGBM model, as `save_model` writes one.")
    return Booster(model_str=text)


def table_call(model: Any, declared: Declared, spec: ModelSpec, table: pd.DataFrame) -> TableCall:
    """The call of a Booster, or of one of LightGBM's scikit-learn estimators."""
    booster = getattr(model, "booster_", model)
    names = booster.feature_name()
    if names == [f"Column_{position}" for position in range(len(names))]:
        call = call_on_columns(declared.features, len(names), table)
    else:
        call = call_on_columns(names, len(names), table, lambda name: name.replace(" ", "_"))

    text = booster.model_to_string(num_iteration=1)
    call = replace(call, conversions=_conversions(booster, text, call, table))

    stated = re.search(r"^objective=(\w+)", text, re.MULTILINE)
    objective = stated[1] if stated else "custom"
    if objective not in _GIVE_PROBABILITIES:
        require_stated_output(objective, spec)
    elif hasattr(model, "predict_proba"):
        return call
    return replace(call, predict=booster.predict)


def _conversions(
    booster: "Booster", text: str, call: TableCall, table: pd.DataFrame
) -> dict[str, Conversion]:
    columns = [table[feature] for feature in call.features]
    levels_at = _levels_by_position(booster.pandas_categorical or [], text, columns)
    conversions = {}
    for position, (name, column) in enumerate(zip(call.names, columns, strict=True)):
        if position in levels_at:
            conversions[name] = column_types.to_levels(column, levels_at[position], allow_new=True)
        elif column_types.is_category(column):
            conversions[name] = column_types.to_numbers(column)
    return conversions


def _levels_by_position(
    levels: list[list[object]], text: str, columns: list[pd.Series]
) -> dict[int, list[object]]:
    """LightGBM keeps the levels of its pandas categories in order, but not whose they are.

    It lists the columns that it splits as categories. Those leave out an ordered category, and
    may include plain numbers.
    """
    if not levels:
        return {}
    listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    split_as_categories = set(map(int, listed[1].split(","))) if listed else set()
    in_the_table = {at for at, column in enumerate(columns) if column_types.is_category(column)}
    for positions in (in_the_table | split_as_categories, in_the_table, split_as_categories):
        if len(positions) == len(levels):
            return dict(zip(sorted(positions), levels, strict=True))
    raise InputError(
        f"{len(levels)} of its columns are categories, and it does not say which. Name just those "
        f"under `categorical`. Their levels are: {'; '.join(map(listing, levels))}."
    )
