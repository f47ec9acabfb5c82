import pandas as pd
import pytest

from xaudit.data.tables.numerals import as_numerals, find_decimal_mark, parse_numbers


@pytest.mark.parametrize(
    ("cells", "mark"),
    [(["0,5", "1,046"], ","), (["12.25", "1,046"], "."), (["1,046", "7"], None), (["7"], ".")],
)
def test_the_decimal_mark_comes_from_cells_that_leave_no_doubt(cells, mark):
    assert find_decimal_mark(pd.DataFrame({"x": cells})) == mark


def test_numbers_are_read_as_people_type_them():
    numbers = parse_numbers(as_numerals(pd.Series(["−1,5", "2e3", "none", "—"])))
    pd.testing.assert_series_equal(numbers, pd.Series([-1.5, 2000, None, None]))


def test_whole_numbers_stay_whole():
    pd.testing.assert_series_equal(parse_numbers(pd.Series(["3", "-4"])), pd.Series([3, -4]))
