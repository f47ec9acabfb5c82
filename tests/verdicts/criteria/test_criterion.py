import pytest
from made_up_records import failed, finding

from xaudit.record.finding import Finding
from xaudit.verdicts.criteria.criterion import above, bounds, criterion, unchecked, within, worst


def test_the_decorator_returns_the_criterion():
    made = criterion("Topic", "The rule.")(len)
    assert (made.topic, made.rule, made.judge) == ("Topic", "The rule.", len)


def test_a_figure_without_a_whole_interval_is_taken_as_exact():
    assert bounds(finding("m", 2, 1, 3)) == (2, 1, 3)
    assert bounds(Finding(metric="m", value=2)) == (2, 2, 2)
    assert bounds(Finding(metric="m", value=2, low=1)) == (2, 2, 2)


@pytest.mark.parametrize(
    ("figure", "outcome"),
    [
        ((5, 3, 7), "holds"),  # the interval is the range
        ((5, 2.9, 7), "unknown"),
        ((5, 3, 7.1), "unknown"),
        ((7, 6, 8), "unknown"),  # the value is on an end of the range
        ((3, 2, 4), "unknown"),
        ((7.1, 6, 8), "fails"),
        ((2.9, 2, 4), "fails"),
        ((8, 5, 9), "unknown"),  # the interval just reaches the ideal
        ((2, 1, 5), "unknown"),
        ((8, 5.1, 9), "fails"),
        ((2, 1, 4.9), "fails"),
    ],
)
def test_within(figure, outcome):
    assert within(finding("m", *figure), ideal=5, least=3, most=7) == outcome


@pytest.mark.parametrize(
    ("figure", "outcome"),
    [
        ((6, 5.1, 7), "holds"),
        ((6, 5, 7), "unknown"),
        ((4, 3, 5.1), "unknown"),
        ((4, 3, 5), "fails"),
    ],
)
def test_above(figure, outcome):
    assert above(finding("m", *figure), 5) == outcome


def test_what_has_no_figure_is_unknown():
    assert above(failed("m"), 0) == "unknown"
    assert within(failed("m"), ideal=0, least=-1, most=1) == "unknown"


def test_worst():
    assert worst(["holds", "fails", "unknown"]) == "fails"
    assert worst(["holds", "unknown"]) == "unknown"


def test_a_reason_becomes_a_sentence():
    cause = failed("m", "too few cases")
    assert unchecked(cause) == ("unknown", "Too few cases.", cause)
    assert unchecked(cause, "By 'sex', ") == ("unknown", "By 'sex', too few cases.", cause)
