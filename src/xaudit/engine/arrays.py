"""What Python users already hold becomes one table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.images.scan import column_of
from xaudit.errors import InputError


def as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data.rename(columns=str)
    if hasattr(data, "to_pandas"):  # Polars and Arrow
        return as_frame(data.to_pandas())
    array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    if array.ndim != 2:
        raise InputError(f"X must be a table of cases × features, but its shape is {array.shape}.")
    return pd.DataFrame(array).add_prefix("x").infer_objects()


def split_inputs(X: Any, y: Any, images: Any) -> tuple[Any, Any, Any]:
    """The table, the labels and the images, wherever among the arguments they are."""
    if y is None:
        pairs = getattr(X, "dataset", X)  # a DataLoader may shuffle; its Dataset does not
        if isinstance(pairs, pd.DataFrame) or not isinstance(pairs[0], tuple | list):
            raise InputError("Give the labels as `y`, or give a Dataset of inputs and labels.")
        X, y, *_ = zip(*(pairs[at] for at in range(len(pairs))), strict=True)
        y = np.array([np.asarray(label).item() for label in y])
    if hasattr(X, "detach"):
        X = X.detach().cpu().numpy()
    if isinstance(X, np.ndarray | list | tuple) and (
        np.ndim(X[0]) > 1 or isinstance(X[0], str | Path)
    ):
        return pd.DataFrame(index=range(len(X))), y, X
    return X, y, images


class Columns:
    """A table to which arrays are added by position, as scikit-learn pairs them."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame.copy(deep=False)

    def name(self, role: str, values: Any) -> Any:
        """The column that holds `values`, which may be the name of one already."""
        if values is None or isinstance(values, str):
            return values
        if np.shape(values) not in ((len(self.frame),), (len(self.frame), 1)):
            raise InputError(
                f"`{role}` has shape {np.shape(values)}, but there are {len(self.frame)} cases."
            )
        index, own = self.frame.index, getattr(values, "index", None)
        if isinstance(own, pd.Index) and not own.equals(index) and set(own) == set(index):
            raise InputError(
                f"`{role}` has the data's index in another order. Sort both the same way."
            )
        values = values.array if isinstance(values, pd.Series) else np.asarray(values).ravel()
        while role in self.frame and not self.frame[role].reset_index(drop=True).equals(
            pd.Series(values)
        ):
            role += "_"
        self.frame[role] = values
        return role

    def images(self, role: str, values: Any) -> Any:
        """Like `name`, for an array or a path for each case."""
        if values is None or isinstance(values, str):
            return values
        cells = (each.numpy(force=True) if hasattr(each, "detach") else each for each in values)
        return self.name(role, column_of(cells))

    def groups(self, groups: Any) -> list[str]:
        """Column names, or named arrays as a mapping or DataFrame, or one array."""
        if groups is None:
            return []
        if isinstance(groups, Mapping | pd.DataFrame):
            return [self.name(str(name), values) for name, values in groups.items()]
        if isinstance(groups, list | tuple) and len(groups) != len(self.frame):
            return [self.name("group", each) for each in groups]
        return [self.name(str(getattr(groups, "name", None) or "group"), groups)]
