"""How people write numbers in cells of text."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xaudit.data.tables.levels import FEW_LEVELS

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_LIMIT = r"(?:[<>]=?|[≤≥]) ?"  # before a number that an assay could not measure, as in >1700
_WHOLE_NUMBER = r"[+-]?[0-9]{1,15}"  # a float holds 15 digits exactly
_PLAIN_NUMBER = NUMBER.replace("[.,]", "[.]")
_LEADING_DIGITS = r"[+-]?[1-9][0-9]{0,2}"  # before the first thousands separator
_MAYBE_THOUSANDS = rf"{_LEADING_DIGITS}[.,][0-9]{{3}}"  # such as 1,046
_SPACED_THOUSANDS = rf"{_LEADING_DIGITS}(?:[\s'’][0-9]{{3}})+(?:[.,][0-9]+)?"  # such as 1 200,5
# Numbers with thousands separators, by their decimal mark.
_GROUPED = {
    ".": rf"{_LEADING_DIGITS}(?:,[0-9]{{3}})+(?:\.[0-9]*)?",
    ",": rf"{_LEADING_DIGITS}(?:\.[0-9]{{3}})+(?:,[0-9]*)?",
}
ANY_NUMBER = "(?:" + "|".join([NUMBER, *_GROUPED.values()]) + ")"
_MEASUREMENT = r"[~+-]? ?[0-9][0-9.,' ]* ?%?"  # such as "~5" and "12 %"
_OTHER_MARK = {".": ",", ",": "."}
_PLAIN_SIGNS = str.maketrans("−－＋．，＜＞", "--+.,<>")
# These are real levels of a text column, but in a numeric one they stand for no number.
_NO_NUMBER = {"none", "-", "--", "–", "—", "missing", "\\n"}  # the last is SQL's \N
_NO_NUMBER |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # a spreadsheet's errors


def plain_numbers(cells: pd.Series) -> pd.Series | None:
    """The numbers, if each cell is empty or holds one as programs write it. Otherwise None."""
    text = pa.array(cells)
    if pc.all(pc.match_substring_regex(text, f"^{_WHOLE_NUMBER}$")).as_py():
        return pd.Series(text.cast(pa.float64()).to_numpy(), name=cells.name).astype(np.int64)
    if not pc.all(pc.match_substring_regex(text, f"^(?:{_PLAIN_NUMBER})?$")).as_py():
        return None
    numbers = pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False), name=cells.name, copy=True)


def as_numerals(text: pd.Series) -> pd.Series:
    """The text in ASCII digits and signs, and with NaN where a word or dash stands for no number."""
    is_unusual = text.notna() & ~text.str.fullmatch(NUMBER)
    if not is_unusual.any():
        return text
    unusual = text[is_unusual]
    plain = unusual.map({cell: _plain(cell) for cell in unusual.unique().tolist()})
    return text.mask(is_unusual, plain.astype("str"))


def _plain(cell: str) -> str | None:
    if cell.lower() in _NO_NUMBER:
        return None
    if not cell.isascii():
        # Not by NFKC, which would turn 10² into 102.
        cell = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), cell)
        cell = cell.translate(_PLAIN_SIGNS)
    if re.fullmatch(_SPACED_THOUSANDS, cell):
        return re.sub(r"[\s'’]", "", cell)
    return cell


def without_limits(numerals: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numerals with 1700 for >1700, and which cells were such limits."""
    is_limit = numerals.str.fullmatch(_LIMIT + ANY_NUMBER)
    if not is_limit.any():
        return numerals, is_limit
    return numerals.mask(is_limit, numerals.str.replace(_LIMIT, "", regex=True)), is_limit


def has_many_values(numerals: pd.Series) -> bool:
    """Whether there are too many different numbers for each to be a level."""
    return numerals[numerals.str.fullmatch(ANY_NUMBER)].nunique() > FEW_LEVELS


def are_measurements(numerals: pd.Series) -> bool:
    """Whether there are many different numbers or, in a short column, few that repeat."""
    numbers = numerals[numerals.str.fullmatch(ANY_NUMBER)]
    return has_many_values(numbers) or numbers.nunique() > len(numbers) / 2


def meant_as_numbers(numerals: pd.Series) -> bool:
    """Whether half of the filled cells are numbers, or all are measurements as people type them."""
    filled = numerals.dropna()
    if filled.str.fullmatch(ANY_NUMBER).sum() >= len(filled) / 2:
        return True
    return bool(filled.str.fullmatch(_MEASUREMENT).all())


def parse_numbers(numerals: pd.Series, decimal_mark: str) -> pd.Series:
    """Integers if every cell holds one, and otherwise floats. The other mark separates thousands."""
    plain = numerals.str.replace(_OTHER_MARK[decimal_mark], "").str.replace(",", ".")
    numbers = plain.astype("double[pyarrow]").astype(float)  # Arrow parses far faster
    if plain.str.fullmatch(_WHOLE_NUMBER).all():
        return numbers.astype(np.int64)
    return numbers


def contradicting(numerals: pd.Series, decimal_mark: str) -> pd.Series:
    """The cells that cannot be read with this decimal mark."""
    ungrouped = NUMBER.replace("[.,]", f"[{decimal_mark}]")
    return numerals.notna() & ~numerals.str.fullmatch(f"(?:{ungrouped}|{_GROUPED[decimal_mark]})")


def find_decimal_mark(numerals: pd.Series) -> str | None:
    """The commoner mark in cells such as 0,5 and 1,046.25, which leave no doubt, unlike 1,046."""
    marked = numerals[numerals.str.contains("[.,]")]
    fits_point = ~contradicting(marked, ".")
    fits_comma = ~contradicting(marked, ",")
    for_comma = (fits_comma & ~fits_point).sum()
    for_point = (fits_point & ~fits_comma).sum()
    if for_comma > for_point:
        return ","
    return "." if for_point else None


def maybe_thousands(numerals: pd.Series) -> pd.Series:
    """The numbers, such as 1,046, whose one mark could be of either kind."""
    return numerals.str.fullmatch(_MAYBE_THOUSANDS)


def likely_decimal_mark(
    numerals: pd.Series, of_table: str | None, *, points_are_usual: bool
) -> str | None:
    """For a column whose only marks are as in 1,046. None if that remains in doubt.

    Args:
        numerals: The column.
        of_table: The decimal mark that other columns show, if any does.
        points_are_usual: Whether this kind of table has decimal points unless it shows otherwise.
    """
    written = "," if numerals.str.contains(",", regex=False).any() else "."
    if written == of_table:
        return written
    # Beside 987, 1.073 looks like the next number up.
    has_hundreds = numerals.str.fullmatch(r"[1-9][0-9]{1,2}").any()
    if of_table:
        return of_table if has_hundreds else None
    if written == "." and points_are_usual and not has_hundreds:
        return "."
    return None
