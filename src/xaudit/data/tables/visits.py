"""What was known of a subject before each visit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xaudit.data.arrays import column_of

HISTORY = "earlier_visits"  # the column of a model's inputs that holds them


@dataclass(frozen=True, eq=False)
class Visits:
    """Some rows of a table, which is shared and not copied."""

    table: pd.DataFrame
    rows: np.ndarray  # oldest first

    def __repr__(self) -> str:
        return f"<{len(self.rows)} visits>"


def earlier_visits(table: pd.DataFrame, subjects: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each row, its subject's strictly earlier visits. No visit ever sees a later one.

    Args:
        table: The features, with a row for each case.
        subjects: Whose case each row is.
        times: Numbers that put a subject's rows in order. Rows of one time, such as the slices of a
            scan, are one visit, for which the first of them stands.

    Returns:
        A `Visits` for each row, to be a column of a model's inputs.
    """
    times = np.asarray(times)
    history = np.empty(len(table), object)
    rows_by_subject = pd.Series(times).groupby(np.asarray(subjects)).indices
    for rows in rows_by_subject.values():
        visit_times, first_of_visit = np.unique(times[rows], return_index=True)
        visit_rows = rows[first_of_visit]
        earlier_counts = np.searchsorted(visit_times, times[rows])
        history[rows] = column_of(Visits(table, visit_rows[:count]) for count in earlier_counts)
    return history
