import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError

RNG = np.random.default_rng(0)
PEOPLE = np.repeat(np.arange(30), 4)
VISITS = pd.DataFrame(
    {"id": range(120), "mrn": 700_000 + 17 * PEOPLE, "x": RNG.normal(size=120), "y": PEOPLE % 2}
)


def cohort(table=VISITS, **keys):
    return cohort_of(table=table, label="y", **keys)


def test_the_saved_index_of_a_table_changes_nothing(tmp_path):
    table = VISITS[["x", "y"]].round(3).sort_values("y", ignore_index=True)
    table.to_csv(tmp_path / "with.csv")
    with_index = cohort(tmp_path / "with.csv")
    assert with_index.left_out == ["Unnamed: 0"]
    assert with_index.digest() == cohort(table).digest()


def test_a_persons_id_that_repeats_becomes_the_subject_where_none_is_named():
    found = cohort()
    assert (found.found_subject, list(found.table)) == ("mrn", ["x"])
    assert found.digest() == cohort(subject="mrn", drop=["id"]).digest()


@pytest.mark.parametrize("keys", [{"subject": ""}, {"drop": ["mrn"]}, {"features": ["x"]}])
def test_the_spec_can_say_that_each_row_stands_alone(keys):
    assert len(set(cohort(**keys).subjects)) == 120


@pytest.mark.parametrize(
    "keys",
    [
        {"subject": "id"},
        {"table": VISITS.assign(mrn=VISITS.mrn.mask(VISITS.id == 0))},
        {"others": {"away": {"table": VISITS}}},
    ],
)
def test_where_it_cannot_simply_be_taken_the_run_stops(keys):
    with pytest.raises(InputError, match='Set `subject = "mrn"`'):
        cohort(**keys)


@pytest.mark.parametrize("keys", [{"keep": ["ID"]}, {"features": ["id", "x"]}])
def test_an_identifier_is_an_input_when_listed_but_is_never_described(keys):
    kept = cohort(subject="mrn", **keys)
    assert (list(kept.table), list(kept.describable)) == (["id", "x"], ["x"])


def test_an_id_that_strayed_into_the_labels_is_refused_without_being_quoted():
    table = VISITS.assign(y=["MRN700017", *VISITS.y[1:].map(str)])
    with pytest.raises(InputError, match="data row 1: no other row") as refusal:
        cohort(table)
    assert "700017" not in str(refusal.value)


@pytest.mark.parametrize("role", ["groups", "cohort", "label"])
@pytest.mark.parametrize("spelling", ["MRN{}", "{}"])
@pytest.mark.parametrize(("people", "each"), [(60, 3), (14, 12), (14, 1)])
def test_ids_under_an_unknown_name_are_refused_where_they_would_be_written(
    role, spelling, people, each
):
    ids = [spelling.format(7_300_000 + number) for number in np.repeat(range(people), each)]
    table = pd.DataFrame({"kod": ids, "y": np.arange(len(ids)) % 2})
    keys = {"label": "y", role: ["kod"] if role == "groups" else "kod"}
    with pytest.raises(InputError, match="'kod' cannot be"):
        cohort_of(table=table, **keys)


def test_a_label_of_which_each_value_is_one_persons_is_refused():
    table = pd.DataFrame({"pid": [1, 2, 3] * 4, "y": ["Ann", "Bo", "Cy"] * 4})
    with pytest.raises(InputError, match="each of its values is one person's"):
        cohort(table, subject="pid")
