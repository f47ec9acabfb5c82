import numpy as np
import pandas as pd

from xaudit.data.tables.levels import to_levels


def test_few_values_are_their_own_levels_and_a_gap_is_one_too():
    levels = to_levels(pd.Series([10, 2, np.nan, 2]))
    assert list(levels) == ["10", "2", "(missing)", "2"]
    assert list(levels.categories) == ["2", "10", "(missing)"]


def test_a_value_on_an_edge_belongs_to_the_band_above():
    levels = to_levels(pd.Series([64, 65, 80, np.nan]), [80, 65])
    assert list(levels) == ["under 65", "65 to under 80", "80 and over", "(missing)"]


def test_a_continuous_column_is_cut_at_rounded_thirds():
    levels = to_levels(pd.Series(np.arange(100) + 0.123))  # the thirds end at 33.123 and 66.123
    assert levels.value_counts().to_dict() == {
        "under 33": 33,
        "33 to under 66": 33,
        "66 and over": 34,
    }


def test_a_common_floor_is_a_band_of_its_own():
    levels = to_levels(pd.Series([0] * 80 + list(range(1, 21))))
    assert levels.value_counts().to_dict() == {"under 1": 80, "1 and over": 20}
