from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of, column_in_file, patients, saved, table_of

from xaudit import InputError
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table


def test_a_column_is_found_whatever_its_case_and_padding_but_an_exact_name_wins():
    assert table_of(Age=[1]).find(" age. ") == "Age"
    assert table_of(Age=[1], age=[2]).find("age") == "age"
    with pytest.raises(InputError, match="more than one column 'AGE'"):
        table_of(Age=[1], age=[2]).find("AGE")


def test_levels_share_their_commonest_spelling():
    table = table_of(sex=["male ", "Male", "Male"], stage=["1", "1.0", "2"])
    assert table.levels("sex").tolist() == ["Male"] * 3
    assert table.levels("stage").tolist() == ["1", "1", "2"]


def test_text_becomes_numbers_truth_values_or_levels(tmp_path):
    table = Table(Source(table=saved(tmp_path, "n,flag,word\n1,TRUE,none\n2,false,some\n")))
    assert table.values("n").tolist() == [1, 2]
    assert table.values("flag").tolist() == [True, False]
    assert table.values("word").tolist() == ["none", "some"]


def test_an_infinite_number_is_refused():
    with pytest.raises(InputError, match="data row 2: 'inf' is infinite"):
        table_of(x=[1, np.inf]).numbers("x")


def test_truth_values_with_a_gap_are_what_pandas_reads(tmp_path):
    values = column_in_file(tmp_path, ["TRUE", "", "false"])
    expected = pd.read_csv(tmp_path / "column.csv", sep=";")["v"]
    pd.testing.assert_series_equal(values, expected)


def test_an_assays_limits_are_its_values_in_a_file_and_in_a_dataframe(tmp_path):
    measured = list(range(600, 900, 20))
    table = pd.DataFrame({"dx": [0, 1] * 9, "abeta": [">1700", "< 200", "≥1700", *measured]})
    table.to_csv(tmp_path / "t.csv", index=False)
    for source in (tmp_path / "t.csv", table, pd.read_csv(tmp_path / "t.csv")):
        cohort = cohort_of(table=source, label="dx")
        assert sorted(cohort.table["abeta"]) == [200, *measured, 1700, 1700]
        assert cohort.at_limits == {"abeta": 3}


@pytest.mark.parametrize("levels", [["<70", ">70"], ["0", "1", "2", ">2"], ["<65", "65-74", "≥75"]])
def test_bands_are_levels_and_no_limits(tmp_path, levels):
    assert column_in_file(tmp_path, levels * 5).tolist() == levels * 5


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([f"{code:05}" for code in range(30)]),
        pd.Series(["NA", "", " a", "A"]),
        pd.Series([1, 2, 1], dtype=object),
        pd.Series([">1700", *map(str, range(30))], dtype="category"),
        pd.Series(pd.to_datetime(["2020-01-01", None])),
    ],
)
def test_a_dataframes_text_categories_and_dates_reach_a_model_as_they_are(cells):
    pd.testing.assert_series_equal(table_of(v=cells).values("v"), cells, check_names=False)


def test_a_databases_decimals_are_numbers():
    cells = [Decimal(tenths) / 10 for tenths in range(30)]
    assert table_of(v=cells).values("v").tolist() == [tenths / 10 for tenths in range(30)]


@pytest.mark.parametrize("last", ["Total,1,150", "TOTAL:,2,150", ",Total,150", "Mean,0.5,75"])
def test_a_row_of_totals_is_named_and_is_no_case(tmp_path, last):
    with pytest.raises(InputError, match=r"ends in a row '(Total|TOTAL:|Mean)', data row 3"):
        patients(saved(tmp_path, f"id,dx,age\na,0,70\nb,1,80\n{last}\n"))


def test_total_can_be_a_level(tmp_path):
    text = "knee,id,dx\nTotal,a,0\nPartial,b,1\nTotal,c,1\n"
    assert len(patients(saved(tmp_path, text))) == 3


def test_a_column_of_lists_is_refused_by_name():
    with pytest.raises(InputError, match="column 'codes', holds lists"):
        table_of(codes=[[1, 2], [3]]).text("codes")


def test_a_spreadsheets_errors_are_missing_in_its_csv_too(tmp_path):
    values = column_in_file(tmp_path, ["1.5", "#DIV/0!", "\\N", "#VALUE!", "2.5"])
    assert values.dropna().tolist() == [1.5, 2.5]
