"""A file keeps no types, so a column is given the one that the model was trained on."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.errors import InputError, listing
from xaudit.models.adapters.table_call import Conversion
from xaudit.record.finding import as_text

_TRUTH_VALUES = {"true": "1", "false": "0"}


def to_levels(column: pd.Series, levels: Sequence[object], *, allow_new: bool) -> Conversion:
    """What makes `column` a category with the model's `levels`, in their order.

    Args:
        column: The cohort's values.
        levels: Those of the model's training.
        allow_new: Whether its library takes a level that it has never seen, as a missing one.
    """
    held = pd.Series(column.dropna().unique(), dtype=object)
    new = held[_as_levels(levels, held).isna()]
    if len(new) and (len(new) == len(held) or not allow_new):
        raise InputError(
            f"column '{column.name}' holds {listing(new)}, but the model knows only "
            f"{listing(levels)}. Spell the levels as the model does, or leave those cells empty."
        )
    return partial(_as_levels, levels)


def to_numbers(column: pd.Series) -> Conversion:
    """What makes numbers of a column that does not have their type, such as a category of them."""
    try:
        as_numbers(column)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"column '{column.name}' holds text, but the model takes it as a number. "
            "Code it as it was coded for training."
        ) from error
    return as_numbers


def as_numbers(column: pd.Series) -> pd.Series:
    return column.astype(float)


def as_words(column: pd.Series) -> pd.Series:
    """Text, in which the number 3.0 is "3". An empty cell stays empty."""
    codes, values = pd.factorize(column)
    words = [value if isinstance(value, str) else as_text(value) for value in values.tolist()]
    # A missing value has the code -1, which picks the None at the end.
    return pd.Series(np.array([*words, None], object)[codes], column.index, dtype=object)


def require_complete(column: pd.Series) -> None:
    """Refuse empty cells in a column of words, for a model that has no way to take them."""
    if column.isna().any():
        raise InputError(
            f"column '{column.name}' has {column.isna().sum()} empty cells, and the model takes "
            "none in a category. Fill them with the text that stood for them in its training."
        )


def _as_levels(levels: Sequence[object], column: pd.Series) -> pd.Series:
    # The exact spelling comes last, so that it wins where levels are as alike as "01" and "1".
    code_of: dict[object, int] = {_meaning(level): code for code, level in enumerate(levels)}
    code_of |= {level: code for code, level in enumerate(levels)}

    positions, values = pd.factorize(column)
    codes = [code_of.get(value, code_of.get(_meaning(value), -1)) for value in values.tolist()]
    # A missing value has the position -1, which picks the -1 at the end.
    category = pd.Categorical.from_codes(np.array([*codes, -1])[positions], pd.Index(levels))
    return pd.Series(category, column.index)


def _meaning(level: object) -> str:
    """What 1, 1.0, "01" and True have in common, since a file may turn one into another."""
    text = as_text(level)
    if text.lstrip("-").replace(".", "", 1).isdecimal():
        return as_text(float(text))
    return _TRUTH_VALUES.get(text.casefold(), text)


def is_category(column: pd.Series) -> bool:
    """Whether it holds text, or has been made a category."""
    return not is_numeric_dtype(column)
