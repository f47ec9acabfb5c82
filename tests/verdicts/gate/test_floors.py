"""The first baseline's limits are carried on, so that small losses cannot add up."""

from dataclasses import replace

import pytest
from made_up_records import cohort, failed, finding, lines, outcomes, record

from xaudit import Measure
from xaudit.record.record import Floor
from xaudit.verdicts.gate.gate import floors_to_carry, gate

KEY = '["mine", "a", "main", {}]'
FIRST = Measure("mine", label="Mine", definition="", better="higher")
SECOND = replace(FIRST, version=2)


def margin(size=0.25, **keys):
    return {"metric": "mine", "margin": size, **keys}


def mine(*figure, rules=None, measure=FIRST, **keys):
    return record(finding("mine", *figure), rules=rules or [margin()], measures=[measure], **keys)


def floor(limit, data="same", version=1):
    return Floor(finding=KEY, limit=limit, data=data, version=version)


def limits(run, baseline=None):
    return {floor.finding: floor.limit for floor in floors_to_carry(run, baseline)}


def test_a_floor_is_the_figure_less_its_margin():
    cohorts = {"main": cohort(digest="one"), "other": cohort(digest="two")}
    assert floors_to_carry(mine(1, measure=SECOND, cohorts=cohorts), None) == [
        Floor(finding=KEY, limit=0.75, data="one two", version=2)
    ]
    assert limits(mine(1, rules=[margin(better="lower")])) == {KEY: 1.25}


def test_the_name_of_a_floor_is_the_one_that_stored_baselines_have():
    run = record(
        finding("auroc", 0.53),
        finding("recall", where={"level": "f", "group": "sex"}),
        rules=[{"metric": "recall", "margin": 0}],
    )
    assert limits(run) == {
        '["auroc", "a", "main", {}]': 0.5,
        '["recall", "a", "main", {"group": "sex", "level": "f"}]': 0.5,
    }


def test_only_a_figure_under_a_margin_with_a_direction_sets_one():
    rules = [
        {"metric": "recall", "floor": 0},
        {"metric": "bare", "margin": 0.1},
        {"metric": "ece", "margin": 0.1},
        margin(),
    ]
    findings = [finding("recall"), finding("bare"), failed("ece"), finding("mine", 1)]
    assert limits(record(*findings, rules=rules, measures=[FIRST])) == {KEY: 0.75}


@pytest.mark.parametrize("sizes", [(0.125, 0.5), (0.5, 0.125)])
@pytest.mark.parametrize(("better", "limit"), [("higher", 0.875), ("lower", 1.125)])
def test_of_two_margins_the_tighter_sets_the_floor(sizes, better, limit):
    assert limits(mine(1, rules=[margin(size, better=better) for size in sizes])) == {KEY: limit}


def test_margins_in_both_directions_each_keep_their_own():
    rules = [margin(better="higher"), margin(better="lower", model="a")]
    floors = floors_to_carry(mine(1, rules=rules), None)
    assert [floor.limit for floor in floors] == [0.75, 1.25]
    for value, failures in [(0.7, 1), (1, 0), (1.3, 1)]:
        checks = gate(mine(value), mine(value, rules=rules, floors=floors)).checks
        assert [check.outcome for check in checks if check.asked].count("fail") == failures


def test_two_findings_under_one_key_each_have_one():
    run = record(finding("mine", 1), finding("mine", 2), rules=[margin()], measures=[FIRST])
    assert limits(run) == {KEY: 0.75, '["mine", "a", "main", {}, 2]': 1.75}


def test_the_earliest_floor_is_carried():
    assert limits(mine(1, floors=[floor(2)])) == {KEY: 2}
    assert limits(mine(1, floors=[floor(2)]), mine(3)) == {KEY: 2.75}
    assert limits(mine(1), mine(3, floors=[floor(4)])) == {KEY: 4}


def test_a_floor_of_another_version_is_not_carried():
    run = mine(1, measure=SECOND)
    assert floors_to_carry(run, mine(3, floors=[floor(4)])) == [floor(0.75, version=2)]


def test_a_floor_outlasts_a_run_that_lacks_its_measure():
    baseline = mine(3, measure=SECOND)
    assert floors_to_carry(record(finding("ece")), baseline) == [floor(2.75, version=2)]


def test_a_floor_of_another_version_is_not_applied():
    assert outcomes(mine(1), mine(1, floors=[floor(4, version=2)])) == {"mine of a": "pass"}


@pytest.mark.parametrize(
    ("better", "data", "limit", "is_past"),
    [
        ("higher", "same", 0.5, False),
        ("higher", "same", 0.51, True),
        ("higher", "other", 0.6, False),
        ("higher", "other", 0.61, True),
        ("lower", "same", 0.5, False),
        ("lower", "same", 0.49, True),
        ("lower", "other", 0.4, False),
        ("lower", "other", 0.39, True),
    ],
)
def test_the_estimate_must_keep_it_or_on_other_cases_the_better_end(better, data, limit, is_past):
    baseline = mine(0.5, rules=[margin(better=better)], floors=[floor(limit, data)])
    outcome, detail = lines(mine(0.5, 0.4, 0.6), baseline)["mine of a"]
    ending = "within the margin of 0.25."
    if is_past:
        ending += f" It is past {limit:.3f}, the limit that the first baseline set."
    assert (outcome, detail[-len(ending) :]) == ("fail" if is_past else "pass", ending)


def test_it_binds_only_a_rule_with_a_margin():
    baseline = mine(1, rules=[{"metric": "mine", "floor": 0}], floors=[floor(4)])
    assert outcomes(mine(1), baseline) == {"mine of a": "pass"}
