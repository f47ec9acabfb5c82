import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError


def subjects(ids, **keys):
    table = pd.DataFrame({"id": ids, "dx": [0, 1, 0]})
    return len(set(cohort_of(table=table, label="dx", subject="id", **keys).subjects))


@pytest.mark.parametrize("ids", [["0007", "7", "70"], ["P007", "p7", "P70"], ["00", "0", "1"]])
def test_ids_that_differ_only_in_leading_zeros_are_asked_about(ids):
    with pytest.raises(InputError, match="differ only in leading zeros"):
        subjects(ids)
    assert subjects(ids, padded_ids="same") == 2
    assert subjects(ids, padded_ids="different") == 3


def test_padding_alone_is_no_cause_to_ask():
    assert subjects(["007", "070", "700"]) == 3


def test_a_further_cohort_that_lost_its_zeros_is_noticed():
    others = {"other": {"table": pd.DataFrame({"id": [7], "dx": [0]})}}
    with pytest.raises(InputError, match="'007' and '7'"):
        subjects(["007", "008", "009"], others=others)
    assert subjects(["007", "008", "009"], others=others, padded_ids="same") == 3
