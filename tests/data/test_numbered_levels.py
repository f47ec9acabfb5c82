import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of

import xaudit

NAMES = [
    f"{first} {last}" for first in ["Ann", "Bo", "Cy"] for last in ["Ash", "Elm", "Fir", "Oak"]
]
SCATTERED = [48213, 77105, 15758, 39260, 60195, 63624]


def table_with(levels, name="who"):
    rng = np.random.default_rng(0)
    column = np.repeat(levels, 24)
    rows = len(column)
    return pd.DataFrame({name: column, "x": rng.normal(size=rows), "y": rng.integers(0, 2, rows)})


def group_levels(levels, name="who", **keys):
    cohort = cohort_of(table=table_with(levels, name), label="y", groups=[name], **keys)
    return list(cohort.groups[name].cat.categories)


@pytest.mark.parametrize(
    ("people", "role"),
    [
        (NAMES, {"groups": ["who"]}),
        (NAMES, {}),
        (SCATTERED, {"groups": ["who"]}),
        (SCATTERED[:3], {"cohort": "who"}),
    ],
)
def test_people_with_many_rows_are_named_nowhere_in_the_run_folder(tmp_path, people, role):
    spec = {
        "data": {"table": table_with(people), "label": "y", **role},
        "models": {"m": {"recipe": "logistic", "explainers": []}},
        "evaluation": {"resamples": 200},
    }
    result = xaudit.run(spec, tmp_path / "run", cache=False)
    assert [flag.about for flag in result.flags if flag.kind == "numbered_levels"] == ["who"]
    written = [(tmp_path / "run" / name).read_text() for name in ["results.json", "manifest.json"]]
    written += [pd.read_parquet(path).to_csv() for path in (tmp_path / "run").glob("*.parquet")]
    for person in people:
        assert not pd.Series(written).str.contains(rf"(?<![\w.]){person}\b").any()


def test_the_numbers_follow_the_sorted_levels_and_the_model_gets_the_real_ones():
    cohort = cohort_of(table=table_with(SCATTERED), label="y", groups=["who"])
    expected = [f"level {sorted(SCATTERED).index(person) + 1}" for person in cohort.table["who"]]
    assert list(cohort.groups["who"]) == list(cohort.describable["who"]) == expected


@pytest.mark.parametrize(
    "levels",
    [
        ["Leeds", "New York", "Oslo"],
        list(range(2015, 2021)),
        [500, 1000, 2000],
        [f"({age}, {age + 5}]" for age in range(20, 90, 5)],
        [f"{age}-{age + 4}" for age in range(20, 90, 5)],
        [f"Site {number}" for number in range(101, 115)],
        [f"S{number:02}" for number in range(15)],
    ],
)
def test_levels_that_are_no_ones_name_keep_theirs(levels):
    assert group_levels(levels) == list(map(str, levels))


def test_a_columns_name_or_the_spec_can_vouch_for_its_levels():
    assert group_levels(NAMES, "hospital") == NAMES
    assert group_levels(NAMES, categorical=["who"]) == NAMES
    codes = [f"G{number}" for number in range(300, 312)]
    assert group_levels(codes, "icd10") == codes
    assert group_levels(codes, "surgeon_id", categorical=["surgeon_id"]) == codes


def test_nothing_vouches_for_a_persons_id():
    with pytest.raises(xaudit.InputError, match="'mrn' cannot be a group"):
        group_levels(SCATTERED, "mrn", categorical=["mrn"], features=["x"])


@pytest.mark.parametrize(
    "codes",
    [
        [10001, 10002, 10003],
        ["NCT0123456", "NCT0765432", "NCT0001112"],
        ["002-0295", "011-4105", "941-1195"],
    ],
)
def test_a_few_long_codes_are_numbered_and_not_refused(codes):
    assert group_levels(codes) == ["level 1", "level 2", "level 3"]


def test_many_scattered_numbers_are_classes_only_if_the_spec_says_so():
    table = table_with([1000 + 613 * number for number in range(12)])
    with pytest.raises(xaudit.InputError, match="cannot be the label"):
        cohort_of(table=table, label="who")
    assert len(cohort_of(table=table, label="who", categorical=["who"]).classes) == 12
