import pandas as pd
import pytest

from xaudit import InputError
from xaudit.data.spec import Source
from xaudit.data.tables.classes import find_class, order_classes
from xaudit.data.tables.roles import read_labels, read_subjects
from xaudit.data.tables.table import Table

LABELLED = pd.Series([True] * 3)


def test_a_class_is_found_under_any_spelling():
    assert find_class(1.0, ["0", "1"]) == "1"
    assert find_class("mci ", ["AD", "MCI"]) == "MCI"
    assert find_class("CN", ["AD", "MCI"]) is None


@pytest.mark.parametrize(
    ("names", "positive", "expected"),
    [
        (["10", "b", "2"], None, ("2", "10", "b")),
        (["Yes", "No"], None, ("No", "Yes")),
        (["AD", "CN"], "ad", ("CN", "AD")),
    ],
)
def test_classes_are_sorted_with_the_positive_one_last(names, positive, expected):
    assert order_classes(names, positive, "dx") == expected


@pytest.mark.parametrize(
    ("names", "positive", "message"),
    [
        (["AD", "CN"], None, "Say which is the condition"),
        (["AD", "CN"], "MCI", "`positive` is 'MCI'"),
        (["AD", "CN", "MCI"], "AD", "needs two classes"),
    ],
)
def test_the_positive_class_is_not_guessed(names, positive, message):
    with pytest.raises(InputError, match=message):
        order_classes(names, positive, "dx")


def test_classes_are_renamed_or_left_out():
    source = Source(table=pd.DataFrame({"cdr": [0, 0.5, 1]}), labels={0.5: "", 1: "AD"})
    assert read_labels(Table(source), "cdr").fillna("out").tolist() == ["0", "out", "AD"]


def test_a_subject_is_the_whole_match_of_the_pattern_in_any_case():
    ids = pd.DataFrame({"id": ["P1_a", "p1_b", "P2_a"]})
    table = Table(Source(table=ids, subject_pattern=r"[pP](\d)"))
    assert read_subjects(table, "id", LABELLED).tolist() == ["p1", "p1", "p2"]
