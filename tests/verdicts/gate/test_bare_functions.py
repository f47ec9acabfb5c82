"""A check that declares nothing may emit anything, and the gate must allow for that."""

from helpers import risks, score

import xaudit

TABLE = risks(300)


def silent(*_):
    return []


def other(*_):
    return []


def crashing(*_):
    raise RuntimeError


def reporting(metric, **fields):
    return lambda *_: [xaudit.Finding(metric=metric, **fields)]


def test_removing_a_check_does_not_unblock_its_flag():
    gate = {"block": ["too_sure"]}
    baseline = score(TABLE, checks=[silent, other], gate=gate)
    assert xaudit.gate(score(TABLE, checks=[other, silent, other], gate=gate), baseline)
    outcome = xaudit.gate(score(TABLE, checks=[other], gate=gate), baseline)
    assert outcome.outcome == "fail"
    assert outcome.checks[0].detail == "A check of the baseline that may raise it is not run."


def test_one_that_crashes_could_have_raised_a_flag_of_ours():
    gate = {"block": ["missing_labels"]}
    assert xaudit.gate(score(TABLE, checks=[silent], gate=gate))
    outcome = xaudit.gate(score(TABLE, checks=[crashing], gate=gate))
    assert outcome.outcome == "fail"
    assert outcome.checks[0].detail.startswith("A check that may raise it did not finish")


def test_a_rule_judges_a_metric_however_the_function_spells_it():
    for name in ("sensitivity", "MyScore"):
        gate = {"rule": [{"metric": name, "floor": 0.2}]}
        for value, outcome in [(0.1, "fail"), (0.9, "pass")]:
            result = score(TABLE, checks=[reporting(name, value=value)], gate=gate)
            assert xaudit.gate(result).outcome == outcome


def test_a_margin_on_what_the_baseline_could_not_measure_is_not_comparable():
    gate = {"rule": [{"metric": "mine", "margin": 0.1, "better": "higher"}]}
    baseline = score(TABLE, checks=[reporting("mine", status="undefined", reason="why")], gate=gate)
    run = score(TABLE, checks=[reporting("mine", value=-5)], gate=gate)
    assert xaudit.gate(run, baseline).outcome == "not comparable"
