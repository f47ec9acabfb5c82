from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

from xaudit.verdicts.claims.printed import Printed


@pytest.mark.parametrize(
    ("text", "value", "low", "high"),
    [
        ("0.87", "0.87", "0.865", "0.88"),
        ("0,87", "0.87", "0.865", "0.88"),
        (" .9 ", "0.9", "0.85", "1"),
        ("0.90", "0.9", "0.895", "0.91"),
        ("3", "3", "2.5", "4"),
        ("91.33%", "0.9133", "0.91325", "0.9134"),
        ("90 %", "0.9", "0.895", "0.91"),
        ("-0.25", "-0.25", "-0.26", "-0.244999999"),
        ("−0.25", "-0.25", "-0.26", "-0.244999999"),
        ("5e-04", "0.0005", "0.00045", "0.0006"),
        ("0.1234567890123456", "0.1234567890123456", "0.123456", "0.123458"),
        ("4/5", "0.8", "0.8", "0.800000001"),
    ],
)
def test_a_figure_may_have_been_rounded_or_cut_off(text, value, low, high):
    assert Printed.parse(text) == Printed(
        Fraction(value), Fraction(low), Fraction(high), averaged=False, bound=False
    )


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("> 0.5", "0.5", "1e9"),
        (">=0.5", "0.5", "1e9"),
        ("≥ 50%", "0.5", "1e9"),
        ("< 0.5", "-1e9", "0.500000001"),
        ("≤0.5", "-1e9", "0.500000001"),
    ],
)
def test_a_bound_includes_its_end(text, low, high):
    assert Printed.parse(text) == Printed(Fraction(1, 2), Fraction(low), Fraction(high), bound=True)


@pytest.mark.parametrize("text", ["0.94 ± 0.02", "0.94+/-0.02", "94 ± 2%"])
def test_a_spread_marks_a_mean_and_does_not_widen_it(text):
    assert Printed.parse(text) == Printed(
        Fraction("0.94"), Fraction("0.935"), Fraction("0.95"), averaged=True
    )


def test_the_range_includes_its_lower_end_only():
    values = ["0.8649", "0.865", "0.8799", "0.88"]
    allowed = [Printed.parse("0.87").allows(Fraction(value)) for value in values]
    assert allowed == [False, True, True, False]


@pytest.mark.parametrize("text", ["", "-", "%", "high", "1/0", "1e3"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="write it as printed"):
        Printed.parse(text)


def test_a_figure_cannot_be_altered():
    with pytest.raises(FrozenInstanceError):
        Printed.parse("0.87").low = 0
