"""Numbers and text as the summary and the report print them."""

import re
import sys

from xaudit.record.finding import Finding

_NO_VALUE = "–"
_SMALLEST_P = 0.001
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"  # controls, and each line end but the line feed
    r"\u202a-\u202e\u2066-\u2069"  # changes of direction, which reverse the text after them
    r"\ud800-\udfff\ufffe\uffff]"  # what XML forbids
)
_IN_ASCII = {"−": "-", "–": "-", "≥": ">=", "≤": "<=", "→": "->", "\N{REPLACEMENT CHARACTER}": "?"}


def number(value: float | None, digits: int = 3) -> str:
    """With a true minus sign, and none before a value that rounds to zero."""
    if value is None:
        return _NO_VALUE
    return f"{value:z,.{digits}f}".replace("-", "−")


def figure(finding: Finding, digits: int = 3) -> str:
    """The value, with its interval in brackets."""
    value = number(finding.value, digits)
    if finding.low is None:
        return value
    return f"{value} ({number(finding.low, digits)} to {number(finding.high, digits)})"


def p_value(p: float | None) -> str:
    """To three decimals, and never as 0."""
    if p is None:
        return _NO_VALUE
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    return f"{p:.3f}"


def counted(count: int, noun: str) -> str:
    """Such as "1 case" or "1,200 cases"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def printable(text: str) -> str:
    """Without characters that could move a cursor, reverse a sentence or break an XML file."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\t", " "))


def one_line(text: str) -> str:
    """So that a line break in a name cannot start what looks like a line of xaudit's."""
    return text.replace("\n", " ")


def for_console(text: str) -> str:
    """Printable text that standard output can encode, as under Windows-1252 it could not."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = printable(text)
    for sign, plain in _IN_ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, plain)
    return text.encode(encoding, "backslashreplace").decode(encoding)
