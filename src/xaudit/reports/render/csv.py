"""The findings, one a row, for a spreadsheet."""

import re
from pathlib import Path

from xaudit.record.record import Record
from xaudit.verdicts.wording import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_HEADER = re.compile(
    rb"metric,model,cohort,.*value,low,high,p,p_adjusted,control,.*,status,reason,note"
    rb"|metric,stated,verdict,reason,.*low,high.*"
)
_LONGEST_HEADER = 10_000


def render(record: Record) -> str:
    """The findings or claims of a record, in which users' text stays text."""
    frame = record.to_frame().astype(object)
    frame = frame.map(_inert).rename(columns=_inert)
    return frame.to_csv(index=False, lineterminator="\n")


def has_own_header(path: Path) -> bool:
    """Whether a file begins as `render` begins it."""
    with path.open("rb") as file:
        header = file.readline(_LONGEST_HEADER)
    return _HEADER.fullmatch(header.removesuffix(b"\n")) is not None


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, and a terminal an escape code."""
    if not isinstance(cell, str):
        return cell
    if cell.lstrip().startswith(_FORMULA_STARTS):
        cell = f"'{cell}"
    return printable(cell)
