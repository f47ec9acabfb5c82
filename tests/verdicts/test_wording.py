import pytest
from made_up_records import failed, finding

from xaudit.record.finding import Finding
from xaudit.verdicts.wording import counted, figure, number, p_value, printable


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "–"), (0.12345, "0.123"), (-0.5, "−0.500"), (-0.0001, "0.000"), (1234.5, "1,234.500")],
)
def test_number(value, text):
    assert number(value) == text


def test_a_figure_has_its_interval_where_there_is_one():
    assert figure(finding("m", 0.5, 0.25, 0.75)) == "0.500 (0.250 to 0.750)"
    assert figure(finding("m", 0.5, 0.2, 0.7), 1) == "0.5 (0.2 to 0.7)"
    assert figure(Finding(metric="m", value=0.5), 2) == "0.50"
    assert figure(failed("m")) == "–"


@pytest.mark.parametrize(
    ("p", "text"), [(None, "–"), (0.00099, "<0.001"), (0.001, "0.001"), (0.0456, "0.046")]
)
def test_p_value(p, text):
    assert p_value(p) == text


def test_counted():
    assert [counted(n, "case") for n in (0, 1, 2, 1200)] == [
        "0 cases",
        "1 case",
        "2 cases",
        "1,200 cases",
    ]


def test_only_the_line_feed_survives_of_the_control_characters():
    assert printable("a\x1b[2J\tb\nc\x9f\ufffe é") == "a�[2J b\nc�� é"
