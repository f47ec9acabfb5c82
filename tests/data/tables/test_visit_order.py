import pandas as pd
import pytest
from data_files import cohort_of

from xaudit import InputError
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.data.tables.visit_order import read_visits

DAYS = pd.to_datetime(["2018-12-31", "2019-02-13", "2019-11-01", "2020-01-05", "2020-11-02"])


def is_in_order(cells, **keys):
    table = Table(Source(table=pd.DataFrame({"visit": cells}), **keys))
    times = read_visits(table, "visit", pd.Series(True, index=table.frame.index))
    return times.is_monotonic_increasing and times.is_unique


@pytest.mark.parametrize(
    "layout",
    [
        *[
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y%m%d",
            "%Y-%m",
            "%Y%m",
            "%Y年%m月%d日",
            "%Y-%m-%dT%H:%M+01:00",
        ],
        *["%d/%m/%Y", "%d.%m.%Y", "%d.%m.%y", "%d%m%Y", "%d/%m/%Y %H:%M", "%d. %m. %Y"],
        *["%m/%d/%Y", "%m/%d/%y", "%m%d%Y", "%m/%d/%Y %I:%M:%S %p", "%m.%Y", "%m/%Y", "%m%Y"],
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%d%b%Y:%H:%M:%S", "%B %Y"],
    ],
)
def test_dates_as_people_write_them_are_put_in_order(layout):
    assert is_in_order(DAYS.strftime(layout))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        DAYS.date,
        DAYS.strftime("%m.%Y").astype(float),  # 1.2020 has become 1.202
        DAYS.strftime("%d%m%Y").astype(int),  # 01112019 has lost its zero
        ["2019.2", "2019.10", "2019.11", "2020.1"],
        [2019.02, 2019.1, 2019.11, 2019.5],
        ["31/12/2019 9:00", "31/12/2019 10:30", "1/1/2020"],
        ["August 1st, 2019", "Sept 2nd, 2019"],
        [43465, 43509, 43770],
        [-1, 0, 0.5, 2, 10],
        ["sc", "scmri", "bl", "m03", "m06", "y1", "m18", "m108"],
        ["Screening", "Baseline", "Day 3", "Week 2", "6 months"],
        ["V1", "v2", "V10"],
        ["T0", "T1"],
        ["screening", "Day -14", "Day -7", "Day 1"],
        pd.Categorical(["pre", "post"], ["pre", "post"], ordered=True),
        pd.to_timedelta([2, 10], "D"),
        ["baseline_arm_1", "visit_2_arm_1", "visit_10_arm_2"],
        ["baseline_arm_1", "6_month_arm_1", "month_12_arm_1"],
        ["Baseline (Arm 1: Drug)", "Follow-up 1 (Arm 1: Drug)", "Follow-up 2 (Arm 1: Drug)"],
    ],
)
def test_numbers_dates_and_codes_are_put_in_order(cells):
    assert is_in_order(cells)


def test_day_and_month_in_doubt_are_asked_about_if_the_order_depends_on_them():
    cells = ["02/01/2020", "01/02/2020"]
    with pytest.raises(InputError, match='`date_order` to "day first" or "month first"'):
        is_in_order(cells)
    assert is_in_order(cells, date_order="day first")
    assert is_in_order(cells[::-1], date_order="month first")
    assert is_in_order(["02/01/2020", "01/02/2021"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["31/01/2020", "30/01/2020", "01/29/2020"], "row 3: '01/29/2020' is no date like"),
        (["2020-01-31", "2020-02-01", "01/02/2020"], "row 3: '01/02/2020' is no date like"),
        ([*DAYS.strftime("%d%m%Y")] * 3 + ["31022019"], "'31022019' is no date like"),
        (["bl", "m06", "v03"], "`visit_order`"),
        (["pre", "post"], "`visit_order`"),
        (["D-7", "D1"], "`visit_order`"),
        (["bl", None], "row 2: .* is no visit"),
    ],
)
def test_an_order_that_is_not_known_is_not_guessed(cells, message):
    with pytest.raises(InputError, match=message):
        is_in_order(cells)


def test_a_stated_order_must_list_every_code():
    assert is_in_order(["pre", "Post"], visit_order=["PRE", "during", "post"])
    with pytest.raises(InputError, match="'post' is not in `visit_order`"):
        is_in_order(["pre", "post"], visit_order=["pre"])


@pytest.mark.parametrize(
    ("visits", "inputs"),
    [([1, 2], ["visit"]), ([31122019, 13012020], []), (["bl", "m06"], [])],
)
def test_only_a_visit_that_is_a_plain_number_is_an_input_by_default(visits, inputs):
    table = pd.DataFrame({"id": ["a", "a"], "dx": [0, 1], "visit": visits})
    assert list(cohort_of(table=table, label="dx", subject="id", visit="visit").table) == inputs
