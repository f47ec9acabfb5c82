import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of, column_in_file

from xaudit import InputError
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table


@pytest.mark.parametrize("cell", ["-99", "-99.0", "-99,00", "−99", "-9.9e1", " -99 "])
@pytest.mark.parametrize("missing", [[-99], [-99.0], ["-99.0"], -99, {"V": [-99]}, {"*": -99}])
def test_a_code_is_compared_as_a_number(tmp_path, cell, missing):
    assert column_in_file(tmp_path, ["3", cell], missing=missing).isna().tolist() == [False, True]


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([1, 99.9], dtype="float32"),
        pd.Series([1, -4], dtype="Int64"),
        pd.Series(["a", "-4.0"]),
        pd.Series(["a", "UNK"], dtype="category"),
        pd.Series([1, "unk"], dtype=object),
    ],
)
def test_codes_are_found_in_a_dataframes_columns_of_any_type(cells):
    table = Table(Source(table=pd.DataFrame({"v": cells}), missing=[99.9, -4, "UNK"]))
    assert table.values("v").isna().tolist() == [False, True]


def test_a_columns_own_codes_add_to_those_of_all_and_real_values_are_spared():
    frame = pd.DataFrame({"age": [88, -4], "mmse": [88, -4], "change": [88, -4]})
    table = Table(
        Source(table=frame, missing={"*": [-4], "MMSE": [88]}, not_missing={"change": [-4]})
    )
    assert [table.values(name).count() for name in frame] == [1, 0, 2]


def test_a_usual_word_can_be_real(tmp_path):
    assert column_in_file(tmp_path, ["EU", "NA"], not_missing=["NA"]).tolist() == ["EU", "NA"]


def test_someone_can_be_subject_99():
    table = pd.DataFrame({"id": [98, 99], "dx": [0, 1], "v": [1, 99]})
    cohort = cohort_of(table=table, label="dx", subject="id", missing=[99])
    np.testing.assert_array_equal(cohort.table["v"], [1, np.nan])


def test_a_mistyped_column_is_refused():
    table = pd.DataFrame({"dx": [0, 1], "mmse": [20, 30]})
    with pytest.raises(InputError, match="Did you mean 'mmse'"):
        cohort_of(table=table, label="dx", missing={"mmsee": [88]})
