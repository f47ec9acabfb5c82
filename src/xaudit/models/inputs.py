"""A model's inputs: a table, in which the scan and the earlier visits are one column each."""

from typing import NamedTuple

import pandas as pd

from xaudit.data.arrays import Ints
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY


class Labelled(NamedTuple):
    """Cases as a model takes them, with their classes as running numbers."""

    X: pd.DataFrame
    labels: Ints


def clinical_columns(X: pd.DataFrame) -> pd.DataFrame:
    """The inputs other than the scan and the earlier visits."""
    return X.drop(columns=[IMAGE, HISTORY], errors="ignore")
