"""How people write numbers in cells of text."""

import numpy as np
import pandas as pd

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
_WHOLE_NUMBER = r"[+-]?\d{1,15}"  # a float holds 15 digits exactly
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # such as 1,046
_MEASUREMENT = r"[<>≤≥~−+-]? ?\d[\d.,' \xa0\u202f]* ?%?"  # such as "<5", "12 %" and "1 200"
# These are real levels of a text column, but in a numeric one they stand for no number.
_NO_NUMBER = {"none", "-", "--", "–", "—", "missing"}


def as_numerals(text: pd.Series) -> pd.Series:
    """The text with plain minus signs, and with NaN where a word or dash stands for no number."""
    text = text.str.replace("−", "-")
    return text.mask(text.str.lower().isin(_NO_NUMBER))


def meant_as_numbers(numerals: pd.Series) -> bool:
    """Whether half of the filled cells are numbers, or all are measurements as people type them."""
    filled = numerals.dropna()
    numbers = filled[filled.str.fullmatch(NUMBER)]
    if len(numbers) >= len(filled) / 2:
        return True
    return bool(filled.str.fullmatch(_MEASUREMENT).all())


def parse_numbers(numerals: pd.Series) -> pd.Series:
    """Integers if every cell holds one, and otherwise floats. A comma is a decimal mark."""
    with_points = numerals.str.replace(",", ".")
    numbers = with_points.astype("double[pyarrow]").astype(float)  # Arrow parses far faster
    if numerals.str.fullmatch(_WHOLE_NUMBER).all():
        return numbers.astype(np.int64)
    return numbers


def find_decimal_mark(cells: pd.DataFrame) -> str | None:
    """The mark in cells such as 0,5 and 12.25, which leave no doubt, unlike 1,046.

    None if there are commas, but only in cells that leave doubt.
    """
    text = pd.concat([column for _, column in cells.items()])
    numbers = text[text.str.fullmatch(NUMBER)]
    certain = numbers[~numbers.str.fullmatch(_MAYBE_THOUSANDS)]
    commas = certain.str.contains(",", regex=False).sum()
    points = certain.str.contains(".", regex=False).sum()
    if commas > points:
        return ","
    if points == 0 and numbers.str.contains(",", regex=False).any():
        return None
    return "."
