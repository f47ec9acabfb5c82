"""Dates as people write them."""

import pandas as pd

_ISO_DATE = r"\d{4}-\d\d-\d\d.*"
_DATE_AND_TIME = r"^(.*?)(?:(?:,? +|(?<=\d)[T:])(\d{1,2}:\d\d.*))?$"
_YEARS = (1900, 2100)
# Formats for a date whose parts stand between single spaces.
_IN_ANY_ORDER = ["%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d", "%b %Y", "%m %Y"]
_FORMATS = {
    "day first": ["%d %m %Y", "%d %m %y"],
    "month first": ["%m %d %Y", "%m %d %y"],
    "year first": ["%Y %m %d", "%Y %m"],
}
# Formats for bare digits, by their number.
_COMPACT = {
    "day first": {8: ["%d%m%Y"], 6: ["%d%m%y"]},
    "month first": {8: ["%m%d%Y"], 6: ["%m%Y", "%m%d%y"]},
    "year first": {8: ["%Y%m%d"], 6: ["%Y%m", "%y%m%d"]},
}


def readings(text: pd.Series) -> dict[str, pd.Series]:
    """The column as moments in time, under each `date_order`. A cell that does not fit is NaT."""
    if text.dropna().str.fullmatch(_ISO_DATE).all():
        return {"year first": pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)}
    if text.dropna().str.fullmatch(r"[0-9]{5,8}").all():
        return _compact_readings(text)

    parts = text.str.extract(_DATE_AND_TIME)
    days = _spaced(parts[0])
    time_of_day = _time_of_day(parts[1])
    formats = {order: [*own, *_IN_ANY_ORDER] for order, own in _FORMATS.items()}
    # Only with hyphens or in East Asia does a year of two digits come first.
    if parts[0].str.contains("[-年]").any():
        formats["year first"].append("%y %m %d")
    return {order: _parse(days, formats[order]) + time_of_day for order in formats}


def _compact_readings(text: pd.Series) -> dict[str, pd.Series]:
    longest = text.str.len().max()
    if longest == 5:
        return {}  # a spreadsheet's serial numbers, which are in order as they are
    digits = 8 if longest > 6 else 6
    padded = text.str.zfill(digits)  # a number has lost its leading zero
    found = {}
    for order, formats in _COMPACT.items():
        candidates = [_parse(padded, [layout]) for layout in formats[digits]]
        found[order] = max(candidates, key=pd.Series.count)
    return found


def _spaced(days: pd.Series) -> pd.Series:
    """31JAN2020 and 31st January, 2020 both become "31 jan 2020"."""
    days = days.str.lower()
    days = days.str.replace(r"^(\d\d?\.(?:19|20)\d)$", r"\g<1>0", regex=True)  # 11.2020 as a number
    days = days.str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
    days = days.str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
    return days.str.replace(r"[\s.,/年月日-]+", " ", regex=True).str.strip()


def _time_of_day(times: pd.Series) -> pd.Series:
    midnight = pd.Timestamp("2000-01-01", tz="UTC")
    written = "2000-01-01 " + times.astype("str").fillna("00:00")
    return pd.to_datetime(written, format="mixed", errors="coerce", utc=True) - midnight


def _parse(days: pd.Series, formats: list[str]) -> pd.Series:
    """Each cell by the first format that fits it."""
    moments = pd.Series(pd.NaT, index=days.index, dtype="datetime64[us]")
    for layout in formats:
        parsed = pd.to_datetime(days[moments.isna()], format=layout, errors="coerce")
        moments = moments.fillna(parsed.where(parsed.dt.year.between(*_YEARS)))
    return moments
