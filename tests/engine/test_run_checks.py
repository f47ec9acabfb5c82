from dataclasses import replace

import pytest
from helpers import audit, risks, score

import xaudit
from xaudit.engine import registry
from xaudit.evaluation.check import NotApplicable
from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.faults import sound_model

MINE = xaudit.Measure("mine", label="Mine", definition="One.")


def runs_of(result, name):
    (check,) = (check for check in result.results.checks if check.name == name)
    return [(run.model, run.status, run.reason) for run in check.runs]


def raising(error):
    def own(*_):
        yield xaudit.Finding(metric="mine", value=1)
        raise error

    return own


@pytest.mark.parametrize(
    ("error", "status", "reason", "findings"),
    [
        (NotApplicable("no scans"), "not_run", "no scans", []),
        (Undefined("one class"), "undefined", "one class", ["undefined"]),
        (KeyError("patient 17"), "error", "crashed (KeyError)", ["error"]),
        (SystemExit(0), "error", "crashed (SystemExit)", ["error"]),
    ],
)
def test_the_record_says_how_a_check_ended(error, status, reason, findings):
    result = score(risks(100), checks=[xaudit.check(measures=[MINE])(raising(error))])
    assert runs_of(result, "own") == [("risk", status, reason)]
    assert [finding.status for finding in result.select("mine")] == findings
    assert "patient 17" not in result.results.model_dump_json()


@pytest.mark.parametrize(
    "output",
    [
        xaudit.Finding(metric="other", value=1),
        xaudit.Flag(kind="other", severity="low", message=""),
    ],
)
def test_emitting_what_was_not_declared_is_an_error(output):
    result = score(risks(100), checks=[xaudit.check(measures=[MINE])(lambda *_: [output])])
    assert "'other', which it does not declare" in result.finding("mine").reason
    assert result.crashed


@pytest.mark.parametrize(
    ("statuses", "recorded"),
    [
        ([], "ok"),
        (["undefined", "ok"], "ok"),
        (["ok", "error"], "error"),
        (["not_run"], "not_run"),
        (["undefined", "undefined"], "undefined"),
    ],
)
def test_a_check_that_gives_no_figure_is_not_recorded_as_ok(statuses, recorded):
    def own(*_):
        for k, status in enumerate(statuses):
            content = {"value": 1} if status == "ok" else {"reason": "why"}
            yield xaudit.Finding(metric="mine", where={"k": k}, status=status, **content)

    ((_, status, _),) = runs_of(score(risks(100), checks=[own]), "own")
    assert status == recorded


def wide_audit():
    """One in which every type of target occurs."""
    columns = ["subject", "diagnosis", "age", "sex", "memory_score"]
    trees = {"recipe": "random-forest", "params": {"n_estimators": 3}}
    spec = {
        "data": {"table": dementia_cohort(60)[columns], "label": "diagnosis", "subject": "subject"},
        "cohorts": {"other": {"table": dementia_cohort(40, seed=1)[columns]}},
        "models": {
            "a": trees | {"explainers": ["tree-importance", "shap"]},
            "b": trees | {"explainers": ["tree-importance"]},
            "c": {
                "load": lambda table: table.age / 200,
                "explainers": [],
                "trained_on": ["nobody"],
            },
        },
        "protocol": {"folds": 2},
        "evaluation": {"resamples": 200},
        "explanations": {"cases": 10, "background_rows": 2, "costly": 4},
    }
    return xaudit.run(spec, cache=False)


def test_every_check_of_ours_is_given_a_target_and_none_crashes():
    result = wide_audit()
    assert not result.crashed
    assert [check.name for check in result.results.checks if not check.runs] == []


def test_a_crash_in_any_check_is_one_error_finding_and_the_run_goes_on(monkeypatch):
    broken = [
        replace(check, function=raising(RuntimeError())) for check in registry.built_in_checks()
    ]
    monkeypatch.setattr(registry, "built_in_checks", lambda: broken)
    result = wide_audit()
    for check in broken:
        assert "error" in [status for _, status, _ in runs_of(result, check.name)]
    assert len(result.select("consensus_rank", cohort="main")) == 1
    assert "a check crashed" in str(result)
    assert "crashed (RuntimeError)" in result.to_html()
    assert not xaudit.gate(result)


def test_when_an_explainer_fails_its_checks_are_recorded_as_failed():
    def broken(model, inputs, targets):
        raise RuntimeError

    declared = xaudit.check(of=xaudit.Explained, measures=[MINE])(raising(KeyError()))
    result = audit(sound_model, dementia_cohort(60), explainers=[broken], checks=[declared])
    assert runs_of(result, "own") == [("model", "error", "the explainer failed (RuntimeError)")]


def test_the_flag_of_a_check_that_had_no_target_is_not_credited_to_a_bare_function():
    of_explanations = xaudit.check(of=xaudit.Explained, flags=["odd"])(lambda *_: [])
    result = score(risks(100), checks=[of_explanations, lambda *_: []], gate={"block": ["odd"]})
    assert xaudit.gate(result).outcome == "fail"


def test_code_that_exits_does_not_end_the_audit_as_a_success():
    def leave(*_):
        raise SystemExit(0)

    assert audit(sound_model, dementia_cohort(40), explainers=[leave]).crashed
    with pytest.raises(xaudit.InputError, match=r"called sys.exit\(0\)"):
        audit(leave, dementia_cohort(40))


@pytest.mark.parametrize(("gated", "outcome"), [("recipe", "pass"), ("fitted", "fail")])
def test_the_folds_of_a_recipe_do_not_clear_a_fitted_model_of_overlap(gated, outcome):
    models = {"recipe": "logistic", "fitted": sound_model}
    gate = {"models": [gated], "block": ["subject_overlap"]}
    result = audit(models, dementia_cohort(40), explainers=[], gate=gate)
    (check,) = (check for check in xaudit.gate(result).checks if check.name == "subject_overlap")
    assert check.outcome == outcome
