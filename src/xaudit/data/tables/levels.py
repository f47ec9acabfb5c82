"""Columns become a few named levels."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.spec import as_text

MISSING_LEVEL = "(missing)"
FEW_LEVELS = 10


def is_continuous(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and column.nunique() > FEW_LEVELS


def to_levels(column: pd.Series, bands: int | Sequence[float] = 3) -> pd.Categorical:
    """The column's own levels, or bands of a continuous one: so many, or cut at given edges."""
    if not isinstance(bands, int):
        levels = _cut(column, sorted(set(bands)))
    elif is_continuous(column):
        levels = _cut(column, _round_quantiles(column.astype(float).dropna(), bands))
    else:
        codes, values = pd.factorize(column, sort=True)
        names = np.array([*map(as_text, values.tolist()), None], dtype=object)
        levels = pd.Categorical(names[codes], categories=pd.unique(names[:-1]))
    if levels.isna().any():
        levels = levels.add_categories(MISSING_LEVEL).fillna(MISSING_LEVEL)
    return levels.remove_unused_categories()


def _round_quantiles(values: pd.Series, bands: int) -> list[float]:
    """Edges are rounded so that they read well and quote nobody's exact measurement."""
    edges = values.quantile(np.arange(1, bands) / bands)
    low, high = values.quantile([0.1, 0.9])
    digits = 1 - int(np.floor(np.log10(high - low or values.std())))
    above_least = values[values > values.min()].min()  # keeps a common floor, such as 0, apart
    return sorted(set(edges.clip(lower=above_least).round(digits)))


def _cut(column: pd.Series, edges: list[float]) -> pd.Categorical:
    shown = [f"{edge:.12g}" for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(shown)]
    names = [f"under {shown[0]}", *between, f"{shown[-1]} and over"]
    values = column.astype(float).to_numpy()
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return pd.Categorical.from_codes(codes, categories=names)
