import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError
from xaudit.data.spec import DataSpec
from xaudit.data.tables.features import feature_names
from xaudit.data.tables.table import Table

TABLE = pd.DataFrame(
    {
        "id": ["a", "b"],
        "dx": [0, 1],
        "date": ["2020-01-01", "2021-01-01"],
        "scan": ["s1", "s2"],
        "age": [70, 80],
        "sex": ["Male", "Female"],
    }
)


def features(**keys):
    spec = DataSpec(table=TABLE, label="dx", subject="id", **keys)
    return feature_names(spec, Table(spec))


def test_by_default_every_column_without_another_use_is_an_input():
    assert features(visit="date", image="{scan}.png", drop=["SEX"]) == ["age"]


def test_the_label_is_an_input_only_when_meant():
    with pytest.raises(InputError, match="'dx' is the label column"):
        features(features=["dx"])
    assert features(features=["dx", "AGE", "age"], label_is_input=True) == ["dx", "age"]


def test_a_further_cohort_is_read_in_the_terms_of_the_main_table():
    other = {
        "table": pd.DataFrame({"dx": [0, 1], "Alter": [61, 62], "sex": ["M", "FEMALE"]}),
        "columns": {"age": "Alter"},
        "values": {"sex": {"M": "male"}},
    }
    cohort = cohort_of(table=TABLE, label="dx", features=["age", "sex"], others={"other": other})
    assert cohort.table.to_dict("list") == {
        "age": [70, 80, 61, 62],
        "sex": ["Male", "Female", "Male", "Female"],
    }


def test_numbers_in_one_cohort_and_text_in_another_are_refused():
    others = {"other": {"table": TABLE.assign(sex=[1, 2])}}
    with pytest.raises(InputError, match="Translate the cohort's levels with `values`"):
        cohort_of(table=TABLE, label="dx", features=["sex"], others=others)
