"""Columns become a few named levels."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from xaudit.record.finding import as_text

MISSING_LEVEL = "(missing)"
FEW_LEVELS = 10
MAX_LEVELS = 50  # text with more is an identifier or a date, not a category


def is_continuous(column: pd.Series) -> bool:
    """Whether a column holds numbers, and too many different ones for each to be a level."""
    return is_numeric_dtype(column) and column.nunique() > FEW_LEVELS


def to_levels(column: pd.Series, bands: int | Sequence[float] = 3) -> pd.Categorical:
    """The column's own levels, or bands of a continuous one: so many, or cut at given edges."""
    if not isinstance(bands, int):
        levels = _cut(column, sorted(set(bands)))
    elif is_continuous(column):
        levels = _cut(column, _round_quantiles(column.astype(float).dropna(), bands))
    else:
        levels = _distinct_values(column)
    if levels.isna().any():
        levels = levels.add_categories(MISSING_LEVEL).fillna(MISSING_LEVEL)
    return levels.remove_unused_categories()


def _distinct_values(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column, sort=True)
    if is_datetime64_any_dtype(column):
        values = values.astype("str")  # as a file has them: with no time, if all are at midnight
    names = np.array([as_text(value) for value in values.tolist()], dtype=object)
    # A missing value has the code -1, which picks the None at the end.
    name_of_code = np.append(names, [None])
    return pd.Categorical(name_of_code[codes], categories=pd.unique(names))


def _round_quantiles(values: pd.Series, bands: int) -> list[float]:
    """Edges are rounded so that they read well and quote nobody's exact measurement."""
    edges = values.quantile(np.arange(1, bands) / bands)
    # A floor that many share, such as 0, stays a band of its own.
    second_least = values[values > values.min()].min()
    edges = edges.clip(lower=second_least)

    low, high = values.quantile([0.1, 0.9])
    spread = high - low
    if spread == 0:
        spread = values.std()
    decimals = 1 - int(np.floor(np.log10(spread)))  # to the spread's second significant digit
    return sorted(set(edges.round(decimals)))


def _cut(column: pd.Series, edges: list[float]) -> pd.Categorical:
    """A value on an edge belongs to the band above it."""
    shown = [f"{edge:.12g}" for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(shown)]
    names = [f"under {shown[0]}", *between, f"{shown[-1]} and over"]
    values = column.astype(float).to_numpy()
    codes = np.searchsorted(edges, values, side="right")
    codes[np.isnan(values)] = -1
    return pd.Categorical.from_codes(codes, categories=names)
