"""The words and numbers that stand for a missing value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from xaudit.data.tables.numerals import NUMBER, as_numerals
from xaudit.data.tables.spellings import name_key

USUAL_WORDS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", ".", "?"})
EVERY_COLUMN = "*"  # in a table of codes by column


@dataclass(frozen=True)
class Codes:
    """Words, whatever their letter case, and numbers, however they are written."""

    words: frozenset[str]  # every code, as text
    numbers: frozenset[float]

    @classmethod
    def of(cls, codes: Iterable[str]) -> Self:
        words = frozenset(code.lower() for code in codes)
        return cls(words, frozenset(_number(word) for word in words if re.fullmatch(NUMBER, word)))

    def __sub__(self, other: "Codes") -> "Codes":
        return Codes(self.words - other.words, self.numbers - other.numbers)

    def among_numbers(self, numbers: pd.Series) -> pd.Series:
        """Which of these are codes."""
        found = pd.Series(False, index=numbers.index)
        for code in self.numbers:
            # Unlike `isin`, this finds 99.9 among 32-bit floats.
            found |= (numbers == code).fillna(False).astype(bool)
        return found

    def among_text(self, text: pd.Series) -> pd.Series:
        """Which of these are codes. -99.0 and -99,00 are the code -99."""
        found = text.str.lower().isin(self.words)
        if not self.numbers:
            return found
        numerals = as_numerals(text)
        numerals = numerals.where(numerals.str.fullmatch(NUMBER)).str.replace(",", ".")
        return found | self.among_numbers(numerals.astype("double[pyarrow]").astype(float))


def listed_for(
    name: str, setting: list[str] | Mapping[str, list[str]]
) -> tuple[list[str], list[str]]:
    """What `missing` or `not_missing` lists for every column, and for this one."""
    if isinstance(setting, list):
        return setting, []
    key = name_key(name)
    own = setting.get(name) or next(
        (setting[each] for each in setting if name_key(each) == key), []
    )
    return setting.get(EVERY_COLUMN, []), own


def _number(word: str) -> float:
    return float(word.replace(",", "."))
