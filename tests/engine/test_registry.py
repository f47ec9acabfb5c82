import inspect

import pytest
from helpers import risks, score

import xaudit
from xaudit import InputError
from xaudit.engine.registry import Registry, built_in_checks
from xaudit.record.flags import flag_kinds


def reporting(name):
    def check(sample, settings, seed):
        yield xaudit.Finding(metric=name, value=1)

    return check


def test_our_checks_have_different_names_and_say_what_they_look_at():
    names = [check.name for check in built_in_checks()]
    assert len(set(names)) == len(names)
    assert [check.name for check in Registry().checks if not inspect.getdoc(check.function)] == []


def test_some_check_raises_each_kind_of_flag():
    assert {kind for check in built_in_checks() for kind in check.flags} == set(flag_kinds())


def test_two_checks_with_one_name_are_both_reported():
    result = score(risks(100), checks=[reporting("first"), reporting("second")])
    assert result.finding("first").value == result.finding("second").value == 1
    assert [check.name for check in result.results.checks if not check.declared] == [
        "check",
        "check (2)",
    ]


def test_a_users_check_does_not_displace_ours_of_the_same_name():
    namesake = reporting("mine")
    namesake.__name__ = "confusion"
    result = score(risks(100), checks=[namesake])
    assert result.select("mine") and result.select("confusion", class_=..., predicted=...)


@pytest.mark.parametrize(
    "name", ["recall_drop", "ece_gap", "brier_gain", "quantus_sparseness", "auroc_drop_drop"]
)
def test_a_rule_on_what_nothing_emits_is_refused(name):
    with pytest.raises(InputError, match=f"there is no metric '{name}'"):
        score(risks(100), gate={"rule": [{"metric": name, "ceiling": 0.1}]})


def test_declared_checks_leave_mistyped_names_refused():
    mine = xaudit.Measure("mine", label="Mine", definition="One.")
    declared = xaudit.check(measures=[mine], flags=["odd"])(reporting("mine"))
    gate = {"block": ["odd"], "rule": [{"metric": "mine", "floor": 0}]}
    assert xaudit.gate(score(risks(100), checks=[declared], gate=gate))
    for mistyped in ({"block": ["od"]}, {"rule": [{"metric": "mien", "floor": 0}]}):
        with pytest.raises(InputError, match="Did you mean"):
            score(risks(100), checks=[declared], gate=mistyped)


def test_beside_a_bare_function_a_misspelt_flag_of_ours_is_still_refused():
    with pytest.raises(InputError, match="Did you mean 'label_leak'"):
        score(risks(100), checks=[reporting("mine")], gate={"block": ["label_leaks"]})


@pytest.mark.parametrize("names", [{"name": "auroc"}, {"name": "mine", "aliases": ("auc",)}])
def test_a_measure_cannot_take_the_name_of_another(names):
    measure = xaudit.Measure(label="Mine", definition="Another.", **names)
    with pytest.raises(InputError, match="another measure has that name"):
        score(risks(100), checks=[xaudit.check(measures=[measure])(reporting("mine"))])
