"""A column of visits becomes numbers that put them in order: from numbers, dates or codes."""

import re

import pandas as pd
from pandas.api.types import is_timedelta64_dtype

from xaudit.data.tables import dates
from xaudit.data.tables.numerals import ANY_NUMBER, as_numerals
from xaudit.data.tables.spellings import name_key
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, listing

# Visits up to the baseline, as ADNI and trials call them. ADNI's "f" is a failed screening.
_FIRST_VISITS = {
    **dict.fromkeys(["sc", "scr", "screen", "screening", "f"], -2e6),  # before any "day -7"
    "scmri": -1e6,
    **dict.fromkeys(["bl", "baseline"], 0.0),
}
_DAYS_IN = {
    **dict.fromkeys(["d", "day", "days"], 1),
    **dict.fromkeys(["w", "wk", "week", "weeks"], 7),
    **dict.fromkeys(["m", "mo", "month", "months"], 365.25 / 12),
    **dict.fromkeys(["y", "yr", "year", "years"], 365.25),
}
_REDCAP_ARM = r"_arm_\d+$| \(arm \d+.*\)$"
_NUMBERED_CODE = re.compile(r"([^\W\d]*(?:[ -][^\W\d]+)*)( -|-| |)(\d+(?:\.\d+)?)[ -]?([^\W\d]*)")
_DATE_LIKE_NUMBER = r"[0-9]{5,8}|[0-9]{1,2}\.(?:19|20)[0-9]{1,2}"  # 31122019 and 11.2019


def read_visits(table: Table, column: str, labelled: pd.Series) -> pd.Series:
    """Numbers that put each subject's visits in order. `labelled` marks the rows that need one."""
    text = table.text(column).where(labelled)
    absent = text.isna() & labelled
    if absent.any():
        table.refuse(column, absent, "is no visit. Fill it in, or remove the row.")
    if table.source.visit_order:
        return _in_stated_order(table, column, text)
    cells = table.cells(column)
    is_ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered
    if is_ordered or is_timedelta64_dtype(cells):
        return cells.rank(method="dense")

    numerals = as_numerals(text)
    readings = _date_readings(numerals)
    fitting = {order: dated for order, dated in readings.items() if dated.count() == text.count()}
    if fitting:
        return _in_order_of_dates(table, column, fitting)

    closest = max(readings.values(), key=pd.Series.count, default=pd.Series())
    is_number = numerals.str.fullmatch(ANY_NUMBER)
    if is_number[labelled].all():
        if closest.count() > 0.9 * text.count():
            _refuse_date(table, column, closest.isna() & labelled)
        return table.numbers(column).astype(float)
    if closest.count() >= text.count() / 2:
        _refuse_date(table, column, closest.isna() & labelled)
    return _in_order_of_codes(table, column, text)


def holds_plain_numbers(table: Table, column: str) -> bool:
    """Whether the visits are numbers, and not codes or dates such as 31122019."""
    numerals = as_numerals(table.text(column)).dropna()
    if not numerals.str.fullmatch(ANY_NUMBER).all():
        return False
    return not any(dated.count() == numerals.count() for dated in _date_readings(numerals).values())


def _date_readings(numerals: pd.Series) -> dict[str, pd.Series]:
    filled = numerals.dropna()
    if filled.str.fullmatch(ANY_NUMBER).all():
        # 2019.11 follows 2019.2, unless months are padded as in 2019.02.
        are_months = filled.str.fullmatch(r"[0-9]{4}\.(?:[1-9]|1[0-2])").all()
        has_late_month = filled.str.contains(r"\.1[0-2]$").any()
        if (
            not (are_months and has_late_month)
            and not filled.str.fullmatch(_DATE_LIKE_NUMBER).all()
        ):
            return {}
    return dates.readings(numerals)


def _refuse_date(table: Table, column: str, rows: pd.Series) -> None:
    table.refuse(column, rows, "is no date like the others. Write dates as 2024-12-31.")


def _in_order_of_dates(table: Table, column: str, readings: dict[str, pd.Series]) -> pd.Series:
    ranks = {order: dated.rank(method="dense") for order, dated in readings.items()}
    if table.source.date_order in ranks:
        return ranks[table.source.date_order]
    first, *others = ranks
    for other in others:
        if not ranks[other].equals(ranks[first]):
            differs = readings[first].notna() & (readings[first] != readings[other])
            choices = " or ".join(f'"{order}"' for order in ranks)
            table.refuse(column, differs, f"could be two dates. Set `date_order` to {choices}.")
    return ranks[first]


def _in_stated_order(table: Table, column: str, text: pd.Series) -> pd.Series:
    positions = {name_key(code): place for place, code in enumerate(table.source.visit_order)}
    times = text.map({code: positions.get(name_key(code)) for code in text.dropna().unique()})
    unlisted = times.isna() & text.notna()
    if unlisted.any():
        table.refuse(column, unlisted, "is not in `visit_order`. Add it in its place.")
    return times.astype(float)


def _in_order_of_codes(table: Table, column: str, text: pd.Series) -> pd.Series:
    codes = sorted(text.dropna().unique())
    time_of = {}
    scales = set()
    for code in codes:
        key = re.sub(_REDCAP_ARM, "", name_key(code))
        if key in _FIRST_VISITS:
            time_of[code] = _FIRST_VISITS[key]
        elif match := _NUMBERED_CODE.fullmatch(key.replace("_", " ")):
            before, joint, number, after = match.groups()
            unit = before + after
            if unit in _DAYS_IN and joint == "-":
                continue  # D-7 could lie before the baseline or after it
            sign = -1 if joint == " -" else 1
            time_of[code] = sign * float(number) * _DAYS_IN.get(unit, 1)
            scales.add("days" if unit in _DAYS_IN else (unit, joint == "-"))
    # Nothing says where v03 lies among m06 and m12.
    if len(time_of) < len(codes) or len(scales) > 1:
        raise InputError(
            f"{table.name}: the order of the visits in column '{column}' is not known: "
            f"{listing(codes)}. List them from first to last under `visit_order`, or name a "
            "column of dates."
        )
    return text.map(time_of).astype(float)
