import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of

import xaudit
from xaudit import InputError

RNG = np.random.default_rng(0)


def levels(values, name="g", **keys):
    table = pd.DataFrame({"y": np.random.default_rng(1).integers(0, 2, len(values)), name: values})
    groups = cohort_of(table=table, label="y", features=[], groups=[name], **keys).groups
    return groups[name].value_counts(sort=False).to_dict()


def test_groups_are_levels_bands_and_their_crossings():
    table = pd.DataFrame({"y": [0, 1] * 10, "Sex": ["f", "m"] * 10, "age": [60, 70] * 10})
    keys = {"groups": ["sex"], "bands": {"age": [65]}, "intersections": [["sex", "age"]]}
    assert cohort_of(table=table, label="y", **keys).groups.drop_duplicates().to_dict("list") == {
        "Sex": ["f", "m"],
        "age": ["under 65", "65 and over"],
        "Sex × age": ["f × under 65", "m × 65 and over"],
    }


def test_levels_of_fewer_than_ten_people_are_pooled():
    values = ["ten"] * 10 + ["nine"] * 9 + ["one", None]
    assert levels(values) == {"ten": 10, "(other)": 11}


def test_people_are_counted_and_not_rows():
    table = pd.DataFrame({"y": [0, 1] * 20, "pid": [*range(10), *[10, 11] * 15]})
    table["ward"] = np.where(table.pid < 10, "many", "two")
    cohort = cohort_of(table=table, label="y", subject="pid", groups=["ward"])
    assert list(cohort.groups["ward"].cat.categories) == ["many", "(other)"]


def test_a_small_crossing_of_large_levels_is_pooled():
    sex = ["f"] * 20 + ["m"] * 20
    ward = ["a"] * 18 + ["b"] * 12 + ["a"] * 10
    table = pd.DataFrame({"y": [0, 1] * 20, "sex": sex, "ward": ward})
    groups = cohort_of(table=table, label="y", intersections=[["sex", "ward"]]).groups
    assert set(groups["sex × ward"]) == {"f × a", "m × a", "m × b", "(other)"}


@pytest.mark.parametrize(
    "values",
    [list("abcdefghijkl"), np.repeat(list("abcdefghijkl"), 3), np.repeat(np.arange(60), 3)],
)
def test_a_group_that_stands_for_people_is_refused(values):
    with pytest.raises(InputError, match="`subject`"):
        levels(values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("g", ["<70", ">70"]),
        ("age", ["<65", "65-74", "≥75"]),
        ("g", ["1", "2", "3a", "4"]),
        ("g", range(1, 21)),
        ("g", range(101, 121)),
        ("site", [3, 7, 11, 12, 14, 18, 21, 22, 27, 33, 41, 94]),
        ("hospital_id", range(50, 70)),
        ("site", [*range(1, 16), "3a"]),
        ("quarter", [f"{year}Q{quarter}" for year in (2019, 2020, 2021) for quarter in "1234"]),
    ],
)
@pytest.mark.parametrize("from_file", [True, False])
def test_levels_that_look_like_numbers_are_scored_each_alone(name, values, from_file, tmp_path):
    column = list(values) * 12
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.integers(0, 2, len(column)), name: column})
    table["risk"] = rng.random(len(table))
    if from_file:
        table.to_csv(tmp_path / "p.csv", index=False)
        table = tmp_path / "p.csv"
    cohort = cohort_of(table=table, label="y", features=["risk"], groups=[name])
    assert set(cohort.groups[name]) == set(map(str, values))


def test_score_gives_a_figure_for_each_such_level(tmp_path):
    table = pd.DataFrame({"y": [0, 0, 1, 1] * 10, "age": ["<70", ">70"] * 20})
    table.assign(risk=[0.1, 0.9, 0.9, 0.1] * 10).to_csv(tmp_path / "p.csv", index=False)
    result = xaudit.score(tmp_path / "p.csv", "risk", label="y", groups="age", resamples=200)
    assert result.finding("auroc", group="age", level="<70").value == 1
    assert result.finding("auroc", group="age", level=">70").value == 0


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("g", RNG.integers(60, 90, 400)),
        ("age", RNG.integers(0, 18, 400)),
        ("EDUC", RNG.integers(1, 21, 400)),
        ("comorbidities", RNG.poisson(4, 2000)),
        ("eTIV", RNG.integers(1100, 2000, 400)),
    ],
)
def test_whole_amounts_are_banded(name, values):
    assert len(levels(values, name)) == 3


def test_the_spec_settles_whether_numbers_are_codes():
    assert len(levels(list(range(60, 72)) * 10, categorical=["g"])) == 12
    assert list(levels(list(range(1, 21)) * 10, bands={"g": [11]})) == ["under 11", "11 and over"]


def test_text_has_no_bands():
    table = pd.DataFrame({"y": [0, 1], "sex": ["f", "m"]})
    with pytest.raises(InputError, match="`bands` needs a numeric column"):
        cohort_of(table=table, label="y", bands={"sex": [1]})
