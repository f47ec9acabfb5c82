"""What one cell of a table of results says: as a heading, as a row's name or as a figure."""

import re
from typing import NamedTuple

from xaudit.data.tables.spellings import name_key
from xaudit.record.finding import as_text
from xaudit.verdicts.claims.formats import scikit_learn
from xaudit.verdicts.claims.measures import is_known, measure_name
from xaudit.verdicts.claims.printed import Printed

LONGEST_CELL = 100  # that is read as a heading or figure

_BLANK = re.compile(r"[-–—:/ ]*|n/?a|nan|n\.a\.?|nr|<na>")
_AVERAGE = re.compile(r"\b(macro|weighted|micro)([ -]?(averaged|average|avg)\b)?\.?")
_UNIT = re.compile(r"\((in )?%\)|\[%\]|[(\[]95 ?% ?ci[)\]]|,? ?%|[↑↓*:]")
_BRACKETS = re.compile(r"(?P<figure>[^(\[]+)[(\[](?P<inside>[^)\]]*)[)\]]")
_SPREAD = re.compile(r"(±|sd ?=?)? ?(?P<spread>\d*[.,]\d+ ?%?)")
_NOISY_FLOAT = re.compile(r"\d{1,3}\.\d{0,6}(0{8}|9{8})\d{0,9}")  # such as 0.9100000000000001


class Heading(NamedTuple):
    metric: str  # as it is spelled
    average: str | None
    in_percent: bool


def text_of(cell: object) -> str:
    """Without marks of emphasis or footnotes, and empty where the cell says that it has nothing."""
    if cell is None:
        return ""
    text = as_text(cell).strip("*†‡ ")
    if _BLANK.fullmatch(text.casefold()):
        return ""
    return text


def heading_of(text: str) -> Heading:
    """Such as "Macro F1 (%)"."""
    words = text[:LONGEST_CELL].casefold().replace("_", " ")
    in_percent = "%" in re.sub(r"95 ?%", "", words)
    words = _UNIT.sub("", words)
    if is_known(measure_name(words)):
        return Heading(words.strip(), None, in_percent)

    average = _AVERAGE.search(words)
    words = _AVERAGE.sub("", words).replace("()", "").strip(" -,.")
    spellings = re.split(r"[(/]", words.rstrip(")"))  # as in "Sensitivity (Recall)"
    if len(set(map(measure_name, spellings))) == 1:
        words = spellings[0].strip()
    is_weighted_kappa = average and "kappa" in measure_name(words)  # which is no average
    if is_weighted_kappa or not is_known(measure_name(words)):
        return Heading(text, None, in_percent)
    return Heading(words, average[1] if average else None, in_percent)


def average_in(text: str) -> str | None:
    """The average that a row's name is, such as "macro avg"."""
    average = _AVERAGE.fullmatch(name_key(text))
    if average:
        return average[1]
    return scikit_learn.AVERAGES.get(name_key(text))


def value_of(text: str) -> str:
    """The figure as a claim states it: without its interval, and with ± before a spread."""
    parts = _BRACKETS.fullmatch(text) if len(text) <= LONGEST_CELL else None
    if parts:
        figure = parts["figure"].strip()
        spread = _SPREAD.fullmatch(parts["inside"].strip().casefold())
        if spread and "/" not in figure:
            return f"{figure} ± {spread['spread']}"
        return figure
    if _NOISY_FLOAT.fullmatch(text):
        return f"{float(text):.8g}"
    return text


def is_figure(text: str) -> bool:
    try:
        Printed.parse(value_of(text))
    except ValueError:
        return False
    return True
