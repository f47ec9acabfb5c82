import tomllib

import numpy as np
import pandas as pd
import pytest
from data_files import cohort_of
from sklearn import datasets

from xaudit import InputError
from xaudit.data.tables.undeclared_codes import likely_codes

rng = np.random.default_rng(0)
MMSE = rng.normal(26, 4, 200).round().clip(0, 30)
AGES = rng.integers(55, 95, 200)
SYMPTOMS = rng.poisson(2, 200)
Z_SCORES = rng.normal(size=200).round(2)


def column(values, *more):
    return pd.Series([*values, *more], dtype=float)


@pytest.mark.parametrize("cells", [1, 3, 80, 400])
@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (MMSE, [-4]),
        (MMSE, [-4, 88, 95, 98]),
        (MMSE, [-4, -1]),
        (AGES, [999]),
        (AGES, [6666, 7777]),
        (AGES, [-1]),
        (AGES, [888.8]),
        (SYMPTOMS, [-4, 99]),
        (Z_SCORES, [-99]),
        (Z_SCORES, [-9999, 999]),
        ([0, 1] * 50, [9]),
        ([1, 2] * 50, [-9, -8, -7]),
    ],
)
def test_planted_codes_are_found(values, codes, cells):
    assert likely_codes(column(values, *codes * cells)) == [str(code) for code in codes]


@pytest.mark.parametrize(
    "values",
    [
        column(AGES, 95, 99, 99, 99),
        column([94, 95, 96, 97, 98, 99] * 9),  # oxygen saturation
        column([88, 95, 96, 97, 98, 99] * 9),
        column([-1, 1] * 9),
        column([-1, 0, 1] * 9),
        column([-3, -1, 1, 3] * 9),
        column([-5, -4, -3, -2, -1, 0, 1, 2] * 9),  # sedation
        column([-6, 0, 6, 12, 18] * 9),  # months
        column([1, 2, 4, 8] * 9),  # doses
        column([6, 7, 8, 9] * 9),  # Gleason
        column(range(10), *range(10), *range(10)),
        column(SYMPTOMS, -1, -1, -1),  # a change in a score
        column([1, 2, 3, 5, 9, 14, 22, 45, 99]),  # a long tail
        column(Z_SCORES, -4),
        column([-5, -4, -3, -2, 0, 1, 2, 3, 4] * 4),  # few changes, of which none happens to be -1
        column([999] * 9),
        column([]),
    ],
)
def test_ordinary_columns_raise_no_alarm(values):
    assert likely_codes(values) == []


@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "iris", "wine"])
def test_scikit_learns_tables_raise_no_alarm(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert not [name for name in frame if likely_codes(frame[name])]


def test_the_run_stops_until_the_spec_says_what_the_values_are():
    table = pd.DataFrame({"dx": [0, 1] * 101, "mmse": [*MMSE, -4, -4], "days": [*AGES, 999, 70]})
    with pytest.raises(InputError, match="look like missing codes") as refusal:
        cohort_of(table=table, label="dx")
    pasted = str(refusal.value).partition("column: ")[2].partition(". List")[0]
    codes = tomllib.loads(f"codes = {pasted}")["codes"]
    assert codes == {"mmse": [-4], "days": [999]}

    assert cohort_of(table=table, label="dx", missing=codes).table.isna().sum().tolist() == [2, 1]
    cohort = cohort_of(table=table, label="dx", missing=[-4], not_missing={"days": [999]})
    assert cohort.table["mmse"].mean() == pytest.approx(MMSE.mean())
    assert cohort.table["days"].max() == 999


def test_a_code_is_no_class_and_further_cohorts_are_searched_too():
    table = pd.DataFrame({"dx": [0, 1] * 100, "age": AGES})
    coded = pd.concat([table, pd.DataFrame({"dx": [9], "age": [70]})])
    with pytest.raises(InputError, match=r'"dx" = \[9\]'):
        cohort_of(table=coded, label="dx")
    other = {"table": table.assign(age=[*AGES[1:], 999])}
    with pytest.raises(InputError, match=r'"age" = \[999\]'):
        cohort_of(table=table, label="dx", missing=[999], others={"other": other})
