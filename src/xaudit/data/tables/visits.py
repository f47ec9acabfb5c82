"""What was known of a subject before each visit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xaudit.data.images.scan import column_of

HISTORY = "earlier_visits"  # the column of a model's inputs that holds them


@dataclass(frozen=True, eq=False)
class Visits:
    table: pd.DataFrame
    rows: np.ndarray  # oldest first

    def __repr__(self) -> str:
        return f"<{len(self.rows)} visits>"


def earlier_visits(table: pd.DataFrame, subjects: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each row, its subject's strictly earlier rows. No visit ever sees a later one."""
    times, history = np.asarray(times), np.empty(len(table), object)
    for rows in pd.Series(times).groupby(np.asarray(subjects)).indices.values():
        moments, first = np.unique(times[rows], return_index=True)
        counts = np.searchsorted(moments, times[rows])
        history[rows] = column_of(Visits(table, rows[first[:count]]) for count in counts)
    return history
