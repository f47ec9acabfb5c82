import dataclasses

import pytest
from made_up_records import finding, lines, outcomes, record

from xaudit.errors import InputError
from xaudit.verdicts.gate.gate import Gate, gate
from xaudit.verdicts.gate.outcome import Check

AUROC = finding("auroc", 0.9)


def gate_of(*outcomes):
    return Gate([Check(outcome, "name", "Detail.") for outcome in outcomes], ["A note."])


@pytest.mark.parametrize(
    ("checks", "outcome", "exit_status"),
    [
        (["pass", "pass"], "pass", 0),
        (["pass", "inconclusive"], "inconclusive", 3),
        (["inconclusive", "not comparable"], "not comparable", 3),
        (["not comparable", "fail"], "fail", 1),
        ([], "inconclusive", 3),
    ],
)
def test_the_worst_check_decides_and_none_is_no_pass(checks, outcome, exit_status):
    result = gate_of(*checks)
    assert (result.outcome, result.exit_status) == (outcome, exit_status)
    assert bool(result) is result.passed is (outcome == "pass")


def test_a_gate_prints_a_line_for_each_check():
    assert repr(gate_of("not comparable", "pass")).splitlines() == [
        "Gate: not comparable",
        "NOT COMPARABLE name: Detail.",
        "PASS           name: Detail.",
        "A note.",
    ]


def test_a_gate_cannot_be_changed():
    result = gate_of("fail")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.checks = []
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.checks[0].outcome = "pass"


def test_a_run_of_claims_is_refused_on_either_side():
    claims = record(models=[])
    for pair in [(claims, None), (claims, record()), (record(), claims)]:
        with pytest.raises(InputError, match="not of `xaudit claims`"):
            gate(*pair)


def test_under_other_conditions_nothing_is_judged():
    result = gate(record(seed=1), record(AUROC))
    assert result.checks == [
        Check("not comparable", "conditions", "`seed` is 1, but 0 in the baseline.")
    ]
    assert result.notes == [
        "If the change is meant, make this run the baseline with `xaudit accept`."
    ]


def test_the_baselines_rules_apply_and_a_note_says_so():
    strict = record(AUROC, rules=[{"metric": "auroc", "floor": 0.95}])
    assert gate(record(AUROC), strict).outcome == "fail"
    assert gate(strict, record(AUROC)).outcome == "pass"
    assert gate(strict, record(AUROC)).notes == [
        "This run's [gate] differs from the baseline's, which is the one that applies."
    ]
    assert gate(strict, strict).notes == gate(strict).notes == []


def test_the_worst_checks_come_first():
    rules = [{"metric": "ece", "floor": floor} for floor in (0, 0.5, 0.9)]
    result = gate(record(AUROC, finding("ece", 0.5, 0.4, 0.6), rules=rules))
    assert [check.outcome for check in result.checks] == ["fail", "inconclusive", "pass", "pass"]


def test_a_gated_model_that_the_run_lacks_fails():
    run = record(AUROC, settings={"models": ["a", "b"]})
    assert lines(run) == {"model b": ("fail", "`gate.models` names it, but this run lacks it.")}


@pytest.mark.parametrize(("value", "outcome"), [(0.871, "pass"), (0.869, "fail")])
def test_the_default_margin_on_auroc(value, outcome):
    assert outcomes(record(finding("auroc", value)), record(AUROC), asked=False) == {
        "auroc of a": outcome
    }
