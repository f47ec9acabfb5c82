import numpy as np
import pytest
from data_files import patients, saved, table_of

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


def test_a_thousands_separator_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="thousands separator"):
        patients(saved(tmp_path, "id;dx;v\na;1;1,046\nb;0;1,250\n"))
