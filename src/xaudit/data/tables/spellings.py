"""Which spellings in a column are one level."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize

from xaudit.data.tables.numerals import NUMBER
from xaudit.record.finding import as_text

_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1)+")  # such as aa, a/a and ccee
_SHORT_WORDS = {"m", "f", "y", "n", "no"}
_SHORTEST_WORD = 3  # in a shorter code, letter case may well mean something
_SLIP_SHARE = 0.1  # of a level's cells: a rarer spelling is a slip


class Levels(NamedTuple):
    of_spelling: dict[str, str]
    merged: list[str]  # spellings that were read as another
    in_doubt: list[str]  # spellings that may or may not be one level


def name_key(name: object) -> str:
    """What two spellings of a name have in common: not case, padding or a closing full stop."""
    words = normalize("NFKC", str(name)).split()
    return " ".join(words).casefold().rstrip(".")


def find_levels(counts: Mapping[str, int], rule: str | None) -> Levels:
    """Gives "Male" and "male", or 1 and 1.0, one spelling.

    Args:
        counts: How many cells have each spelling.
        rule: The spec's `spellings`. Without one, words are merged and genotypes are not.
    """
    numbers = {text: _number(text) for text in counts if re.fullmatch(NUMBER, text)}
    groups = defaultdict(list)
    # Ties go by spelling, so that they do not depend on the order of the rows.
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if rule == "keep apart":
            key: object = normalize("NFC", text)
        else:
            key = numbers[text] if text in numbers else name_key(text)
        groups[key].append(text)

    levels = Levels({}, [], [])
    for key, spellings in groups.items():
        if isinstance(key, Decimal):
            name = _name_of_number(key, spellings, alone=len(numbers) == len(counts))
            # 1 and 1.0 are plainly one. 01 and 1, or 250.1 and 250.10, could be two codes.
            variants = {re.sub(r"[.,]0*$", "", text) for text in spellings}
        else:
            name = normalize("NFC", spellings[0])
            variants = {normalize("NFC", text) for text in spellings}
        if len(variants) > 1 and rule is None and isinstance(key, str):
            if is_genotype(key):
                levels.of_spelling.update({text: text for text in spellings})
                continue
            if not _is_word(key) and not _are_slips([counts[text] for text in spellings]):
                levels.in_doubt.extend(spellings)
        levels.of_spelling.update(dict.fromkeys(spellings, name))
        if len(variants) > 1:
            levels.merged.extend(text for text in spellings if text != name)
    return levels


def is_genotype(text: str) -> bool:
    """Whether letter case is what tells this level from others, as in AA, Aa and aa."""
    return bool(_GENOTYPE.fullmatch(text.casefold()))


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))  # a float would round long codes to the same


def _name_of_number(number: Decimal, spellings: list[str], *, alone: bool) -> str:
    """Among words it keeps a spelling from the file. `alone` says that there are no words."""
    if not alone:
        return min(spellings, key=len)
    if number.adjusted() < 100 and number == int(number):
        return str(int(number))
    return as_text(float(number))


def _is_word(key: str) -> bool:
    letters = sum(map(str.isalpha, key))
    return letters >= _SHORTEST_WORD or key in _SHORT_WORDS


def _are_slips(counts: list[int]) -> bool:
    """Whether all spellings but the first are rare."""
    others = sum(counts[1:])
    return others <= max(1, _SLIP_SHARE * sum(counts))
