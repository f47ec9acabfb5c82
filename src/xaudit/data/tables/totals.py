"""A last row that sums up the others."""

import re

import pandas as pd

from xaudit.data.tables.spellings import name_key

_TOTAL = re.compile(
    r"(?:grand |sub)?totals?(?: \(.*\))?|sum|mean|average|gesamt|summe|totale?|totaal|[合总總][计計]"
)


def word_of_total_row(frame: pd.DataFrame) -> str | None:
    """The last row's first text, if it is a word such as "Total" that no other row has there."""
    for position, cell in enumerate(frame.iloc[-1]):
        if isinstance(cell, str) and cell:
            is_total = _TOTAL.fullmatch(name_key(cell).rstrip(":"))
            if is_total and frame.iloc[:, position].isin([cell]).sum() == 1:
                return cell
            return None
    return None
