"""The findings, one a row, for a spreadsheet."""

from xaudit.record.record import Record

_FORMULA_STARTS = ("=", "+", "-", "@")


def render(record: Record) -> str:
    """The findings or claims of a record, in which users' text stays text."""
    frame = record.to_frame().astype(object)
    frame = frame.map(_inert).rename(columns=_inert)
    return frame.to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
