"""The preprocessing step of the built-in recipes."""

from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator, TransformerMixin

from xaudit.data.arrays import Floats
from xaudit.data.tables.levels import MAX_LEVELS

_ROBUST_QUANTILES = [0.01, 0.99]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turns a table into numbers, with a 0/1 column for each level of a category.

    Levels seen once, beyond the 50 commonest, missing or new are all zeros. Columns keep their
    order, so by default a complete numeric table passes through unchanged.

    Args:
        impute: Whether a missing number becomes the median.
        scale: Whether numbers become z-scores.
        robust: Whether numbers are clipped to their 1st and 99th percentiles, a 0/1 column is left
            unscaled, and a missing level becomes the commonest.

    Attributes:
        owners_: The position of the input column behind each encoded column.
    """

    def __init__(self, *, impute: bool = True, scale: bool = False, robust: bool = False) -> None:
        self.impute = impute
        self.scale = scale
        self.robust = robust

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self._fit_categories(X)
        self.is_number_ = ~X.columns.isin(self.levels_)
        widths = [len(self.levels_[name]) if name in self.levels_ else 1 for name in X.columns]
        self.owners_ = np.repeat(np.arange(X.shape[1]), widths)
        self._fit_numbers(X.loc[:, self.is_number_].astype(float))
        return self

    def _fit_categories(self, X: pd.DataFrame) -> None:
        self.levels_: dict[str, list[str]] = {}
        self.modes_: dict[str, str] = {}
        for name, column in X.items():
            if is_numeric_dtype(column):
                continue
            counts = column.astype("str").value_counts().sort_index()  # so ties go by name
            commonest = counts[counts > 1].nlargest(MAX_LEVELS).index
            self.levels_[name] = sorted(commonest)
            self.modes_[name] = next(iter(commonest), "")

    def _fit_numbers(self, numbers: pd.DataFrame) -> None:
        self.medians_ = numbers.median().fillna(0).to_numpy()
        if self.robust:
            is_binary = (numbers.isin([0, 1]) | numbers.isna()).all().to_numpy()
            self.medians_ = np.where(is_binary, self.medians_.round(), self.medians_)
            self.limits_ = np.where(is_binary, [[0], [1]], numbers.quantile(_ROBUST_QUANTILES))
            low, high = self.limits_
            numbers = numbers.clip(low, high, axis=1)
            # A column of zeros gets a mean of 0 and a deviation of 1, which leave it as it is.
            numbers = numbers.mask(np.tile(is_binary, (len(numbers), 1)), 0)
        self.means_ = numbers.mean().fillna(0).to_numpy()
        varies = numbers.nunique() > 1
        self.deviations_ = numbers.std(ddof=0).where(varies, 1).to_numpy()

    def owner_names(self) -> list[str]:
        """The name of the input column behind each encoded column."""
        return self.feature_names_in_[self.owners_].tolist()

    def transform(self, X: pd.DataFrame) -> Floats:
        X = X[self.feature_names_in_]
        encoded = np.empty((len(X), len(self.owners_)))
        encoded[:, self.is_number_[self.owners_]] = self._numbers(X.loc[:, self.is_number_])
        for name in self.levels_:
            encoded[:, self.owners_ == X.columns.get_loc(name)] = self._one_hot(name, X[name])
        return encoded

    def _numbers(self, columns: pd.DataFrame) -> Floats:
        numbers = columns.to_numpy(float, na_value=np.nan)
        if self.impute:
            numbers = np.where(np.isnan(numbers), self.medians_, numbers)
        if self.robust:
            low, high = self.limits_
            numbers = numbers.clip(low, high)
        if self.scale:
            numbers = (numbers - self.means_) / self.deviations_
        return numbers

    def _one_hot(self, name: str, column: pd.Series) -> np.ndarray:
        text = column.astype("str")
        if self.robust:
            text = text.fillna(self.modes_[name])
        levels = pd.Index(self.levels_[name], dtype="str")
        codes = levels.get_indexer(text)  # -1 for any other level
        return codes[:, None] == np.arange(len(levels))
