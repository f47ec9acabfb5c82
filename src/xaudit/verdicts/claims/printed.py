"""What a printed figure allows the true one to be."""

import re
from dataclasses import dataclass
from fractions import Fraction

_RATIO = re.compile(r"(?P<numerator>\d{1,8}) ?/ ?(?P<denominator>[1-9]\d{0,7})")
_DECIMAL = re.compile(
    r"(?P<side>[<>≤≥])?=? ?"
    r"(?P<whole>-?\d{0,9})(?:[.,](?P<decimals>\d{1,30}))?"
    r"(?:[eE](?P<exponent>-\d{1,2}|\+?0{1,2}))? ?%?"
    r"(?P<spread> ?(?:±|\+/?-) ?[\d.,]+ ?%?)?"
)
FAR = Fraction(1_000_000_000)  # stands in for infinity, which no fraction is
_HAIR = 1 / FAR  # added to an upper end, so that the range includes it
# Figures are often computed in single precision, and then printed with far more digits than it has.
_FINEST_DIGIT = Fraction(1, 1_000_000)


@dataclass(frozen=True)
class Printed:
    """A figure as printed. The true one is at least `low` and under `high`."""

    value: Fraction
    low: Fraction
    high: Fraction
    averaged: bool = False  # it has a ±, and so is a mean over runs
    bound: bool = False  # it has a < or a >

    @staticmethod
    def parse(text: str) -> "Printed":
        """Read a decimal, a percentage, a ratio, a mean with its spread, or a bound."""
        text = " ".join(text.replace("−", "-").split())
        ratio = _RATIO.fullmatch(text)
        if ratio:
            value = Fraction(int(ratio["numerator"]), int(ratio["denominator"]))
            return Printed(value, low=value, high=value + _HAIR)

        parts = _DECIMAL.fullmatch(text)
        if not parts or not (parts["whole"].strip("-") or parts["decimals"]):
            raise ValueError(
                'write it as printed, such as "0.87", "91.33%", "0.94 ± 0.02", "4/5" or "> 1"'
            )
        decimals = parts["decimals"] or ""
        last_digit = Fraction(1, 10 ** len(decimals))
        if parts["exponent"]:
            last_digit *= Fraction(10) ** int(parts["exponent"])
        if "%" in text:
            last_digit /= 100
        value = int(parts["whole"] + decimals) * last_digit

        if parts["side"] in (">", "≥"):
            return Printed(value, low=value, high=FAR, bound=True)
        if parts["side"] in ("<", "≤"):
            return Printed(value, low=-FAR, high=value + _HAIR, bound=True)

        low, high = _before_rounding(value, last_digit, negative=text.startswith("-"))
        return Printed(value, low=low, high=high, averaged=bool(parts["spread"]))

    def allows(self, value: Fraction | float) -> bool:
        """Whether this true value could have been printed so."""
        return self.low <= value < self.high


def _before_rounding(
    value: Fraction, last_digit: Fraction, *, negative: bool
) -> tuple[Fraction, Fraction]:
    """Rounding moves a figure by up to half of its last digit, and cutting it off by a whole one."""
    if last_digit < _FINEST_DIGIT:
        nearest = round(value / _FINEST_DIGIT) * _FINEST_DIGIT
        return nearest - _FINEST_DIGIT, nearest + _FINEST_DIGIT
    if negative:
        return value - last_digit, value + last_digit / 2 + _HAIR
    return value - last_digit / 2, value + last_digit
