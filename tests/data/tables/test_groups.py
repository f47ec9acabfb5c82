import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError


def test_groups_are_levels_bands_and_their_crossings():
    table = pd.DataFrame({"y": [0, 1], "Sex": ["f", "m"], "age": [60, 70]})
    keys = {"groups": ["sex"], "bands": {"age": [65]}, "intersections": [["sex", "age"]]}
    assert cohort_of(table=table, label="y", **keys).groups.to_dict("list") == {
        "Sex": ["f", "m"],
        "age": ["under 65", "65 and over"],
        "Sex × age": ["f × under 65", "m × 65 and over"],
    }


def test_a_group_that_would_identify_people_is_refused():
    table = pd.DataFrame({"y": [0, 1] * 6, "name": list("abcdefghijkl")})
    with pytest.raises(InputError, match="12 levels among 12 subjects"):
        cohort_of(table=table, label="y", groups=["name"])


def test_text_has_no_bands():
    table = pd.DataFrame({"y": [0, 1], "sex": ["f", "m"]})
    with pytest.raises(InputError, match="`bands` needs a numeric column"):
        cohort_of(table=table, label="y", bands={"sex": [1]})
