"""No ID reaches a run folder, in whichever role it is passed."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import flagged
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import xaudit
from xaudit import InputError

QUICK = {"resamples": 200, "smallest_group": 2}
SPELLINGS = {
    "serial": lambda person: f"MRN{7_300_000 + person}",
    "number": lambda person: 7_300_000 + person,
    "name": lambda person: f"Zq{chr(97 + person % 26)}{chr(97 + person // 26)} Lee",
}
ANY_ID = re.compile(r"(?<![\d.a-f])73000\d\d(?![\da-f])|Zq[a-z]{2} Lee", re.IGNORECASE)


def visits(people=30, each=3, spelling="serial", name="pid"):
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    signal = rng.normal(size=people)
    labels = signal + rng.normal(size=people) > 0
    table = {name: [SPELLINGS[spelling](number) for number in person.tolist()]}
    table["x"] = signal[person] + rng.normal(0, 0.02, len(person))
    table["risk"] = 1 / (1 + np.exp(-table["x"]))
    return pd.DataFrame(table | {"y": labels[person].astype(int)})


def audited(*arguments, model="logistic", **options):
    return xaudit.audit(model, *arguments, explainers=[], cache=False, **QUICK | options)


def scored(table, score="risk", **options):
    return xaudit.score(table, score, **{"label": "y"} | QUICK | options)


def text_of(result):
    """All that a run folder is written from."""
    tables = [table.to_csv() for table in result.tables.values()]
    return "".join([result.results.model_dump_json(), result.manifest.model_dump_json(), *tables])


ROLES = {
    "subject": lambda table, ids: audited(table, "y", subject=ids),
    "default feature": lambda table, ids: audited(table, "y", rules=True),
    "listed feature": lambda table, ids: audited(table, "y", data={"features": ["x", ids]}),
    "group": lambda table, ids: audited(table, "y", groups=[ids]),
    "bare groups": lambda table, ids: audited(table[["x"]], table.y, groups=table[ids].to_numpy()),
    "group and subject": lambda table, ids: scored(table, subject=ids, groups=[ids]),
    "crossed": lambda table, ids: scored(table, intersections=[[ids, "y"]]),
    "named group": lambda table, ids: scored(table, groups={"g": table[ids]}),
    "cohort": lambda table, ids: audited(table, "y", data={"cohort": ids}),
    "label": lambda table, ids: audited(table[["x", ids]], ids),
    "score": lambda table, ids: scored(table, ids),
    "spare column": lambda table, ids: scored(table),
    "index": lambda table, ids: audited(table.set_index(ids), "y"),
    "index as subject": lambda table, ids: scored(table.set_index(ids), subject=ids),
}


@pytest.mark.parametrize("role", ROLES)
@settings(max_examples=2)
@given(
    people=st.sampled_from([14, 30, 60]),
    each=st.sampled_from([12, 1, 3]),
    spelling=st.sampled_from(list(SPELLINGS)),
    name=st.sampled_from(["kod", "patient_id"]),
)
def test_no_id_is_written_in_any_role(role, people, each, spelling, name):
    try:
        written = text_of(ROLES[role](visits(people, each, spelling, name), name))
    except InputError as refusal:
        assert role not in ("subject", "default feature", "spare column", "index")
        written = "" if role == "score" else str(refusal)  # it quotes the cell that is no number
    assert not ANY_ID.search(written)


@pytest.mark.parametrize("ids", [np.repeat(np.arange(30), 3), visits().pid, list(visits().pid)])
def test_groups_as_scikit_learn_means_them_are_sent_to_subject(ids):
    table = visits()
    with pytest.raises(InputError, match="`subject`"):
        audited(table[["x"]], table.y, groups=ids)


def test_a_bare_array_of_ages_is_still_a_group():
    table = visits(90, 1)
    result = scored(table, groups=np.arange(90) // 3 + 60)
    assert len(result.results.groups["group"]) == 3


def test_no_file_names_or_singles_out_the_people_of_a_rare_level(tmp_path):
    table = visits(60, 1).assign(note=["see wife, MRN7300001"] + ["none", "smoker"] * 29 + ["none"])
    result = audited(table, "y", subject="pid", groups=["note"], rules=True, out=tmp_path / "run")
    for name in ("results.json", "manifest.json", "report.html"):
        assert "wife" not in (tmp_path / "run" / name).read_text(encoding="utf-8")
    cases = pd.read_parquet(tmp_path / "run/cases.parquet")
    assert cases.group_note.value_counts().to_dict() == {0: 30, -1: 30}
    pooled = result.select("recall", group="note", level="(other)")
    assert [(finding.value, finding.subjects) for finding in pooled] == [(None, None)]
    assert result.finding("accuracy", group="note", level="smoker").subjects == 29


def test_no_setting_describes_a_class_of_two_people():
    table = visits(60, 1)
    result = audited(table[["x"]], table.y.mask(table.index < 2, 2))
    assert result.select("feature_mean", feature="x", class_="1")
    assert not result.select("feature_mean", feature="x", class_="2")


@pytest.mark.parametrize(("smallest", "is_named"), [(25, True), (26, False)])
def test_a_raised_floor_holds_for_groups_and_weak_spots(smallest, is_named):
    table = visits(100, 1)[["x"]].assign(ward=["west"] * 25 + ["east"] * 75)
    labels = ((table.x > 0) != (table.ward == "west")).astype(int)
    result = audited(table, labels, groups=["ward"], smallest_group=smallest)
    assert bool(result.select("error_rate", feature="ward", level="west")) == is_named
    assert ("west" in text_of(result)) == is_named


@pytest.mark.parametrize("by_name", [True, False])
def test_a_model_fitted_on_a_row_number_is_audited_only_when_meant(by_name):
    table = visits(60, 1)
    X = table[["x"]].assign(row=range(60))
    model = LogisticRegression().fit(X if by_name else X.to_numpy(), table.y)
    with pytest.raises(InputError, match=r"row number: 'row'.*`keep`"):
        audited(X, table.y, model=model)
    result = audited(X, table.y, model=model, data={"keep": ["row"]})
    assert [flag.about for flag in flagged(result, "identifier_feature")] == ["row"]


def test_the_record_says_what_was_left_out():
    result = audited(visits().reset_index(), "y")
    assert result.results.features == ["x", "risk"]
    assert [flag.about for flag in flagged(result, "identifier_left_out")] == ["pid", "index"]
    assert result.finding("auroc").subjects == 30
