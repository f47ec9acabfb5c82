import pytest
from made_up_records import record
from pydantic import ValidationError

from xaudit.errors import InputError
from xaudit.record.measures.catalogue import catalogue
from xaudit.verdicts.gate.rules import DEFAULTS, GateSettings, Rule

FLAGS = ["label_leak", "subject_overlap"]


def refusal(function, *arguments, **keys):
    """The message, or None if the call is accepted."""
    try:
        function(*arguments, **keys)
    except InputError as error:
        return str(error)
    return None


def refusal_of(all_declared=True, **table):
    settings = GateSettings(**table)
    return refusal(settings.require_emitted, catalogue(), FLAGS, all_declared=all_declared)


def test_the_default_margins():
    margins = {rule.metric: rule.margin for rule in DEFAULTS}
    assert margins == {"faithfulness": 0.05, "iou": 0.05, "auroc": 0.03}


@pytest.mark.parametrize("limit", ["margin", "floor", "ceiling"])
def test_any_one_limit_makes_a_rule_even_at_zero(limit):
    assert getattr(Rule(metric="auroc", **{limit: 0}), limit) == 0


@pytest.mark.parametrize("limits", [{}, {"margin": -0.01}, {"floor": float("nan")}])
def test_a_rule_without_a_usable_limit_is_refused(limits):
    with pytest.raises(ValidationError):
        Rule(metric="auroc", **limits)


def test_a_rule_may_spell_its_measure_as_papers_do():
    assert Rule(metric="ROC AUC", floor=0.5).metric == "auroc"


@pytest.mark.parametrize(
    ("keys", "replaces"),
    [
        ({"margin": 0}, True),
        ({"floor": 0.5}, False),
        ({"margin": 0.1, "model": "a"}, False),
        ({"margin": 0.1, "cohort": "main"}, False),
        ({"margin": 0.1, "where": {"class": "AD"}}, False),
    ],
)
def test_only_a_margin_on_a_whole_measure_replaces_the_default(keys, replaces):
    assert Rule(metric="auroc", **keys).replaces_default is replaces


def test_which_models_are_gated():
    assert GateSettings().gates("b")
    assert [GateSettings(models=["a"]).gates(name) for name in ("a", "b", None)] == [
        True,
        False,
        True,
    ]
    with pytest.raises(ValidationError):
        GateSettings(models=[])


def test_a_record_without_a_table_has_the_defaults():
    assert GateSettings.of(record(spec={"gate": None})) == GateSettings()
    assert GateSettings.of(record(settings={"block": ["k"]})).block == ["k"]


def test_a_flag_that_nothing_raises_is_refused():
    assert refusal_of(block=["label_leak"]) is None
    assert refusal_of(block=["mine"]) == (
        "`gate.block`: there is no flag 'mine'. Choose from 'label_leak', 'subject_overlap'."
    )


def test_beside_a_bare_function_only_a_likely_typo_is_refused():
    assert refusal_of(False, block=["mine", "label_lag"]) is None
    assert refusal_of(False, block=["label_leaks"]) == (
        "`gate.block`: there is no flag 'label_leaks'. Did you mean 'label_leak'?"
    )


def test_a_measure_that_nothing_emits_is_refused():
    rules = [{"metric": "recall_drop", "ceiling": 0.1}]
    assert refusal_of(rule=rules).startswith(
        "`gate.rule`: there is no metric 'recall_drop'. Did you mean"
    )
    assert refusal_of(False, rule=rules) is None


@pytest.mark.parametrize("metric", ["calibration_slope", "mine_gain"])
def test_a_margin_needs_a_direction(metric):
    rule = {"metric": metric, "margin": 0}
    assert refusal_of(False, rule=[rule]) == (
        f'`gate.rule`: a margin on {metric} needs `better`, "higher" or "lower".'
    )
    assert refusal_of(False, rule=[rule | {"better": "lower"}]) is None


def test_a_declared_direction_is_enough_and_a_floor_needs_none():
    rules = [{"metric": "brier", "margin": 0.1}, {"metric": "calibration_slope", "floor": 0.8}]
    assert refusal_of(rule=rules) is None


@pytest.mark.parametrize(
    ("narrowed", "message"),
    [
        ({"model": "Risk"}, "model 'Risk', which is not there. Did you mean 'risk'?"),
        ({"cohort": "Main"}, "cohort 'Main', which is not there. Did you mean 'main'?"),
        ({"where": {"group": "Sex"}}, "group 'Sex', which is not there. Did you mean 'sex'?"),
    ],
)
def test_a_name_that_is_not_there_is_refused(narrowed, message):
    rule = {"metric": "auroc", "floor": 0.5}
    sound = rule | {"model": "risk", "cohort": "main", "where": {"group": "sex"}}
    names = (["risk"], ["main"], ["sex"])
    assert refusal(GateSettings(rule=[rule, sound]).check_names, *names) is None
    settings = GateSettings(rule=[rule, sound, rule | narrowed])
    assert refusal(settings.check_names, *names) == f"[gate] names a {message}"


def test_an_unknown_gated_model_and_an_unlisted_group():
    assert refusal(GateSettings(models=["b"]).check_names, ["a"], ["main"], []) == (
        "[gate] names a model 'b', which is not there. Choose from 'a'."
    )
    settings = GateSettings(rule=[{"metric": "auroc", "floor": 0, "where": {"group": "sex"}}])
    assert refusal(settings.check_names, ["a"], ["main"], []) == (
        "[gate] names a group 'sex', which is not there. List it under `data.groups`."
    )
