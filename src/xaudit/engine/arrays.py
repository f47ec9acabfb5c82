"""What Python users already hold becomes one table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import column_of
from xaudit.data.tables.groups import OLDEST_AGE
from xaudit.data.tables.levels import FEW_LEVELS
from xaudit.errors import InputError


def as_frame(data: Any) -> pd.DataFrame:
    """A table with names that are text. An array's columns are named x0, x1, and so on."""
    if isinstance(data, pd.DataFrame):
        return data.rename(columns=str)
    if hasattr(data, "to_pandas"):  # Polars and Arrow
        return as_frame(data.to_pandas())
    if hasattr(data, "toarray"):  # a sparse matrix
        data = data.toarray()
    array = np.asarray(data)
    if array.ndim != 2:
        raise InputError(f"X must be a table of cases × features, but its shape is {array.shape}.")
    return pd.DataFrame(array).add_prefix("x").infer_objects()


def split_inputs(X: Any, y: Any, images: Any) -> tuple[pd.DataFrame, Any, Any]:
    """The table, the labels and the images, wherever among the arguments they are."""
    if y is None:
        X, y = _read_dataset(X)
    X = without_torch(X)
    if _holds_images(X):
        return pd.DataFrame(index=range(len(X))), y, X
    return as_frame(X), y, images


def _read_dataset(given: Any) -> tuple[list[Any], np.ndarray]:
    dataset = getattr(given, "dataset", given)  # a DataLoader may shuffle; its Dataset does not
    if isinstance(dataset, pd.DataFrame) or not isinstance(dataset[0], tuple | list):
        raise InputError("Give the labels as `y`, or give a Dataset of inputs and labels.")
    items = [dataset[index] for index in range(len(dataset))]
    inputs = [item[0] for item in items]
    labels = np.array([np.asarray(item[1]).item() for item in items])
    return inputs, labels


def without_torch(value: Any) -> Any:
    """A tensor as an array, without importing torch to recognise it."""
    return value.numpy(force=True) if hasattr(value, "detach") else value


def _holds_images(X: Any) -> bool:
    if not isinstance(X, np.ndarray | list | tuple):
        return False
    return isinstance(X[0], str | Path) or np.ndim(X[0]) > 1


def refuse_subjects_as_groups(groups: Any) -> None:
    """To scikit-learn, `groups` are the subjects. A bare array of many codes could mean either."""
    is_bare = getattr(groups, "name", None) in (None, "group", "groups")
    if not is_bare or isinstance(groups, Mapping | str) or np.ndim(groups) != 1:
        return
    values = pd.Series(np.asarray(groups)).dropna()
    levels = values.nunique()
    if levels <= FEW_LEVELS or values.is_unique or _could_be_amounts(values):
        return
    raise InputError(
        f"`groups` has {levels:,} different values, and there is no `subject`. If they say whose "
        "each row is, as in scikit-learn, pass them as `subject`. If they are groups to check for "
        'fairness, name them, as in `groups={"site": codes}`.'
    )


def _could_be_amounts(values: pd.Series) -> bool:
    """Fractions, or whole numbers such as ages."""
    if not is_numeric_dtype(values):
        return False
    return bool((values % 1 != 0).any() or values.between(2, OLDEST_AGE).all())


class Columns:
    """A table to which arrays are added by position, as scikit-learn pairs them."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame.copy(deep=False)

    def add(self, role: str, values: Any) -> Any:
        """The name of the column that holds `values`, which may be such a name already."""
        if isinstance(values, str) and self._is_only_in_index(values):
            return self.add(values, self.frame.index.get_level_values(values))
        if values is None or isinstance(values, str):
            return values
        self._require_one_for_each_case(role, values)
        column = values.array if isinstance(values, pd.Series) else np.asarray(values).ravel()
        name = role
        while name in self.frame and not self._holds(name, column):
            name += "_"
        self.frame[name] = column
        return name

    def add_images(self, role: str, values: Any) -> Any:
        """Like `add`, for an array or a path for each case."""
        if values is None or isinstance(values, str):
            return values
        return self.add(role, column_of(map(without_torch, values)))

    def add_groups(self, groups: Any) -> list[str]:
        """Column names, or named arrays as a mapping or DataFrame, or one array."""
        if groups is None:
            return []
        if isinstance(groups, Mapping | pd.DataFrame):
            return [self.add(str(name), values) for name, values in groups.items()]
        if isinstance(groups, list | tuple) and len(groups) != len(self.frame):
            return [self.add("group", group) for group in groups]
        name = getattr(groups, "name", None) or "group"
        return [self.add(str(name), groups)]

    def _is_only_in_index(self, name: str) -> bool:
        return name not in self.frame and name in self.frame.index.names

    def _require_one_for_each_case(self, role: str, values: Any) -> None:
        cases = len(self.frame)
        if np.shape(values) not in ((cases,), (cases, 1)):
            raise InputError(f"`{role}` has shape {np.shape(values)}, but there are {cases} cases.")
        index = getattr(values, "index", None)
        if not isinstance(index, pd.Index) or index.equals(self.frame.index):
            return
        if set(index) == set(self.frame.index):
            raise InputError(
                f"`{role}` has the data's index in another order. Sort both the same way."
            )

    def _holds(self, name: str, column: Any) -> bool:
        return self.frame[name].reset_index(drop=True).equals(pd.Series(column))
