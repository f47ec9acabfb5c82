"""Numbers and text as the summary and the report print them."""

import re

from xaudit.record.finding import Finding

_NO_VALUE = "–"
_SMALLEST_P = 0.001
# All control characters but the line feed, and the code points that XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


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
    """Without control characters, which could move a cursor or break an XML file."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
