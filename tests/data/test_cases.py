import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError

MAIN_TABLE = pd.DataFrame({"id": ["a", "b"], "dx": ["No", "Yes"]})


def test_a_further_cohort_inherits_the_roles_under_its_own_names():
    other = {
        "table": pd.DataFrame({"patient": ["b", "c"], "status": ["YES", "no"]}),
        "columns": {"id": "patient", "dx": "status"},
    }
    cohort = cohort_of(table=MAIN_TABLE, label="dx", subject="id", others={"other": other})
    assert cohort.classes == ("No", "Yes")
    assert cohort.labels.tolist() == [0, 1, 1, 0]
    assert cohort.subjects.tolist() == [0, 1, 1, 2]


def test_a_class_that_the_main_table_lacks_is_refused():
    other = {"table": MAIN_TABLE.assign(dx=["No", "Maybe"])}
    with pytest.raises(InputError, match="data row 2: 'Maybe' is not one of the classes"):
        cohort_of(table=MAIN_TABLE, label="dx", others={"other": other})


def test_columns_give_the_split_and_the_cohort():
    table = MAIN_TABLE.assign(part=["Validation", "holdout"], site=["york", "bath"])
    table = pd.concat([table] * 10)
    cohort = cohort_of(table=table, label="dx", split="part", cohort="site")
    assert list(cohort.sources) == ["bath"] * 10 + ["york"] * 10
    assert list(cohort.parts) == ["test"] * 10 + ["tune"] * 10
