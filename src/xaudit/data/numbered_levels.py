"""Without a subject, a level could be one person's name or ID. Such levels are given numbers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from xaudit.data.spec import DataSpec
from xaudit.data.tables import column_names
from xaudit.data.tables.levels import FEW_LEVELS
from xaudit.data.tables.table import Table
from xaudit.record.finding import as_text

Numbering = Mapping[Any, str]  # from each level of a column to what is written in its place

_EDGE = r"(?:0|[1-9]\d{0,2}|[1-9][\d,]*(?:000|999))(?:\.\d+)?"
_IMPERSONAL = "|".join(
    [
        r".{1,3}",  # a number in its place would hide nothing
        r"(?:19|20)\d\d(?:[-/ ]?[QH]?\d\d?)?",  # a year, quarter or month
        r"(?:\d{4}|\d\d?)[-./]\d\d?[-./]\d{2,4}(?:[ T].*)?",  # a date
        r"-?\d*[.,]\d+|[1-9]\d*00",  # an amount
        rf"[<>≤≥].*|\d+\+|{_EDGE} ?(?:-|–|to) ?{_EDGE}(?: .*)?",  # a band
        r"[(\[]-?\d.*, .*[)\]]",  # a band, as `pandas.cut` writes it
    ]
)


def numberings(
    spec: DataSpec, table: Table, columns: Mapping[str, pd.Series]
) -> dict[str, Numbering]:
    """For those of these columns of levels that could name people, "level 1" and so on.

    Args:
        spec: With a `subject`, people can be counted, and the floor protects them. Columns under
            `categorical` are vouched for.
        table: The main table.
        columns: By name.
    """
    if spec.subject:
        return {}
    vouched_for = {table.find(name) for name in spec.categorical}
    found: dict[str, Numbering] = {}
    for name, column in columns.items():
        if name in vouched_for or column_names.names_category(name):
            continue
        _, distinct = pd.factorize(column, sort=True)
        levels = distinct.tolist()
        if _could_name_people(pd.Series(map(as_text, levels), dtype="str")):
            width = len(str(len(levels)))  # so that the names sort as the levels do
            found[name] = {level: f"level {at:0{width}}" for at, level in enumerate(levels, 1)}
    return found


def numbered(frame: pd.DataFrame, numbering_of: Mapping[str, Numbering]) -> pd.DataFrame:
    """The frame, with the numbers in place of the levels of those columns that have them."""
    changed = {
        name: frame[name].astype(object).map(numbering).astype("str")
        for name, numbering in numbering_of.items()
        if name in frame
    }
    return frame.assign(**changed) if changed else frame


def _could_name_people(levels: pd.Series) -> bool:
    """Many names or codes, or a few long codes."""
    if len(levels) <= 2:
        return False
    in_doubt = ~levels.str.fullmatch(f"(?:{_IMPERSONAL})")
    if len(levels) <= FEW_LEVELS:
        in_doubt &= levels.str.contains(r"\d{3}") & ~levels.str.contains(" ")
    if in_doubt.mean() <= 0.5:
        return False
    words = levels.str.replace(r"\d+", " ", regex=True)
    return not all(map(column_names.names_category, words))  # as "Site 12" does
