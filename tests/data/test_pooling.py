import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError
from xaudit.data.pooling import codes_to_write, pooled


def column(**people):
    return np.repeat(list(people), list(people.values()))


def pool(fewest=10, **people):
    values = column(**people)
    return pooled(pd.Categorical(values), np.arange(len(values)), fewest)


def cohorts(**people):
    sites = column(**people)
    table = pd.DataFrame({"y": np.arange(len(sites)) % 2, "site": sites})
    return cohort_of(table=table, label="y", cohort="site").sources.value_counts().to_dict()


def test_the_floor_can_be_raised_but_not_lowered():
    assert list(pool(2, a=20, b=10, c=9).categories) == ["a", "b", "(other)"]
    assert list(pool(11, a=20, b=10, c=9).categories) == ["a", "(other)"]


@pytest.mark.parametrize(("last", "expected"), [(4, {0: 20, -1: 21}), (5, {0: 20, 1: 12, 2: 10})])
def test_the_rows_of_a_small_pool_hide_among_those_of_the_smallest_level(last, expected):
    levels = pool(a=20, b=12, c=5, d=last)
    codes = codes_to_write(levels, np.arange(len(levels)))
    assert pd.Series(codes).value_counts().to_dict() == expected


def test_small_cohorts_are_tested_together():
    assert cohorts(a=20, b=12, c=5, d=5) == {"a": 20, "b": 12, "(other)": 10}
    assert cohorts(a=20, b=12, c=3) == {"a": 20, "b + (other)": 15}


def test_one_cohort_and_a_few_people_are_not_two_cohorts():
    with pytest.raises(InputError, match="two cohorts of 10 people"):
        cohorts(a=20, b=3)
