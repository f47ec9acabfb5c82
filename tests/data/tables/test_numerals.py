import pandas as pd
import pytest
from data_files import column_in_file

from xaudit import InputError
from xaudit.data.tables.numerals import as_numerals, find_decimal_mark, parse_numbers


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (["0,5", "1,046"], ","),
        (["12.25", "1,046"], "."),
        (["1.046,5"], ","),
        (["1,046,000"], "."),
        (["1,046", "7"], None),
        (["1.046", "31.12.2019"], None),
    ],
)
def test_the_decimal_mark_comes_from_cells_that_leave_no_doubt(cells, mark):
    assert find_decimal_mark(pd.Series(cells)) == mark


def test_numbers_are_read_as_people_type_them():
    numbers = parse_numbers(as_numerals(pd.Series(["−1,5", "2e3", "none", "—", "７１"])), ",")
    pd.testing.assert_series_equal(numbers, pd.Series([-1.5, 2000, None, None, 71]))


def test_whole_numbers_stay_whole():
    pd.testing.assert_series_equal(parse_numbers(pd.Series(["3", "-4"]), "."), pd.Series([3, -4]))


@pytest.mark.parametrize(
    ("cells", "keys", "numbers"),
    [
        (["987", "1.073"], {"decimal": ","}, [987, 1073]),
        (["987", "1.073"], {"decimal": "."}, [987, 1.073]),
        (["987", "1.073"], {"beside": "0,5"}, [987, 1073]),
        (["987", "1,073"], {"beside": "0.5"}, [987, 1073]),
        (["1,046", "1,250"], {"beside": "0,5"}, [1.046, 1.25]),
        (["1.046", "1.250"], {"delimiter": ","}, [1.046, 1.25]),
        (["1.234,5", "1.073"], {}, [1234.5, 1073]),
        (["1,234,567", "1,073"], {}, [1234567, 1073]),
        (["1\xa0234,5", "1'073"], {}, [1234.5, 1073]),
    ],
)
def test_thousands_are_read_where_the_file_or_the_spec_settles_them(tmp_path, cells, keys, numbers):
    assert column_in_file(tmp_path, cells, **keys).tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["987", "1.073"], {}, "set `decimal`"),
        (["987", "1.073"], {"delimiter": ","}, "set `decimal`"),
        (["1.046", "1.250"], {}, "set `decimal`"),
        (["1,046", "1,250"], {"beside": "0.5"}, "set `decimal`"),
        (["1,2", "3"], {"beside": "0.5"}, "'1,2' does not go with the decimal mark"),
        (["0.5", "3"], {"decimal": ","}, "'0.5' does not go with the decimal mark"),
        (["10²", "3"], {}, "'10²' is not a number"),
    ],
)
def test_a_number_in_doubt_is_not_guessed(tmp_path, cells, keys, message):
    with pytest.raises(InputError, match=message):
        column_in_file(tmp_path, cells, **keys)
