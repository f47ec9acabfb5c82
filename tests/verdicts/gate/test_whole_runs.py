"""The gate on real audits, from the model to the exit status."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import audit, cli, modules_imported_by, risks, score
from scipy.special import expit, logit

import xaudit
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort

ROOT = Path(__file__).parents[3]


def spoiled(share):
    """An explainer that shuffles the attributions of this share of cases."""

    def explain(model, inputs, targets):
        values = faults.sound_explainer(model, inputs, targets)
        rng = np.random.default_rng(0)
        rows = rng.random(len(values)) < share
        return np.where(rows[:, None], rng.permuted(values, axis=1), values)

    return explain


def run(share=0.0, model=faults.sound_model, table=None, explainer=None, **keys):
    explainers = [explainer or spoiled(share)]
    return audit(model, table, explainers=explainers, **{"explanations": {"cases": 400}} | keys)


baseline = cache(run)


def outcomes(gate):
    return {check.name.split()[0]: check.outcome for check in gate.checks}


def failures(result):
    checks = xaudit.gate(result).checks
    return {check.name: check.detail for check in checks if check.outcome != "pass"}


def test_harmless_changes_pass_in_any_row_order():
    def halved(table):
        return expit(logit(faults.sound_model(table)) / 2)

    assert xaudit.gate(run(model=halved, table=dementia_cohort(400)[::-1]), baseline())


def test_a_broken_explainer_fails_while_accuracy_passes():
    gate = xaudit.gate(baseline(0.3), baseline())
    assert not gate
    assert outcomes(gate) == {"faithfulness": "fail", "auroc": "pass"}


def test_a_loss_near_the_margin_is_inconclusive_and_says_how_many_cases_would_decide():
    gate = xaudit.gate(run(0.063), baseline())
    assert gate.exit_status == 3
    assert "cases would decide" in repr(gate)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "`seed` is 1, but 0"),
        ({"explanations": {"cases": 399}}, "`explanations.cases`"),
        ({"table": dementia_cohort(400, seed=1)}, "the cases of 'main'"),
    ],
)
def test_other_data_or_settings_are_not_comparable(change, message):
    gate = xaudit.gate(run(**change), baseline())
    assert gate.outcome == "not comparable"
    assert message in repr(gate)


def test_what_is_missing_crashed_or_no_better_than_chance_never_passes():
    def explain(model, inputs, targets):
        raise RuntimeError

    without = audit(faults.sound_model, explainers=[], explanations={"cases": 400})
    for bad in (run(explainer=explain), without, run(1.0)):
        assert xaudit.gate(bad).exit_status == 1
        assert xaudit.gate(bad, baseline()).exit_status == 1
    assert xaudit.gate(baseline())


def test_a_change_cannot_loosen_its_own_gate():
    loosened = run(0.3, gate={"rule": [{"metric": "faithfulness", "margin": 0.9}]})
    gate = xaudit.gate(loosened, baseline())
    assert gate.outcome == "fail"
    assert "differs from the baseline's" in gate.notes[0]


def test_ceilings_blocked_flags_and_rules_that_match_nothing():
    rules = [
        {"metric": "ece", "ceiling": 0.03},
        {"metric": "brier", "ceiling": 0.5},
        {"metric": "iou", "floor": 0},
    ]
    result = run(model=faults.overconfident_model, gate={"rule": rules, "block": ["label_leak"]})
    expected = {"ece": "fail", "brier": "pass", "iou": "fail", "label_leak": "pass"}
    assert outcomes(xaudit.gate(result)).items() >= expected.items()
    assert "acceptance" in result.summary().headline


def test_a_leak_that_is_blocked_fails():
    leaky = dementia_cohort(400).assign(bmi=lambda table: table.diagnosis)
    gate = xaudit.gate(run(table=leaky, gate={"block": ["label_leak"]}))
    assert outcomes(gate)["label_leak"] == "fail"


@pytest.mark.parametrize(
    ("table", "meant"),
    [
        ({"block": ["label_leaks"]}, "label_leak"),
        ({"rule": [{"metric": "ecce", "floor": 0}]}, "ece"),
        ({"rule": [{"metric": "auroc", "floor": 0.5, "model": "modle"}]}, "model"),
        ({"rule": [{"metric": "auroc", "floor": 0.5, "cohort": "Main"}]}, "main"),
        ({"rule": [{"metric": "auroc", "floor": 0.5, "where": {"group": "Sex"}}]}, "sex"),
    ],
)
def test_a_rule_about_what_is_not_there_is_refused_before_the_run(table, meant):
    with pytest.raises(xaudit.InputError, match=f"Did you mean '{meant}'"):
        run(groups=["sex"], gate=table)


def test_a_file_of_predictions_cannot_pass_a_block_on_what_needs_the_model():
    kinds = ["label_leak", "subject_overlap", "learns_shuffled_labels"]
    assert list(failures(score(risks(400), gate={"block": kinds}))) == kinds


def test_a_bare_functions_flag_can_be_blocked_unless_the_function_crashes():
    def quiet(sample, settings, seed):
        yield from ()

    def broken(sample, settings, seed):
        raise RuntimeError

    blocked = {"block": ["too_sure"]}
    assert xaudit.gate(score(risks(400), checks=[quiet], gate=blocked))
    assert failures(score(risks(400), checks=[quiet, broken], gate=blocked)) == {
        "too_sure": "Its check did not finish for model 'risk', cohort 'main': crashed (RuntimeError)."
    }


def test_a_floor_on_two_models_fails_for_the_one_that_lacks_the_finding():
    table = risks(400).assign(margin=lambda table: logit(table.risk))
    rule = {"metric": "net_benefit", "where": {"threshold": 0.2}, "floor": 0}
    result = score(table, ["risk", "margin"], gate={"rule": [rule]})
    reason = result.finding("net_benefit", "margin").reason
    ((name, detail),) = failures(result).items()
    assert name == "net_benefit of margin, 0.2"
    assert detail.startswith(f"It is missing from this run: {reason}.")
    assert xaudit.gate(score(table, ["risk", "margin"], gate={"rule": [rule | {"model": "risk"}]}))


def test_what_a_cohort_or_a_single_model_cannot_have_is_not_missing():
    columns = ["subject", "diagnosis", "age", "memory_score", "daily_living"]
    structural = ["auroc_drop", "auroc_spread", "label_shift", "cohort_consistency"]
    structural += ["auroc_difference", "wilcoxon"]
    spec = {
        "data": {
            "table": dementia_cohort(100)[columns],
            "label": "diagnosis",
            "subject": "subject",
        },
        "cohorts": {"other": {"table": dementia_cohort(60, seed=1)[columns]}},
        "models": {name: {"recipe": "logistic", "explainers": ["shap"]} for name in "ab"},
        "protocol": {"folds": 2},
        "evaluation": {"resamples": 200},
        "explanations": {"cases": 20, "background_rows": 3},
        "gate": {"rule": [{"metric": metric, "floor": -9} for metric in structural]},
    }
    checks = xaudit.gate(xaudit.run(spec, cache=False)).checks
    assert {check.name.split()[0] for check in checks if check.asked} == set(structural)
    assert [check.name for check in checks if "missing" in check.detail] == []


def test_a_worse_brier_score_fails_and_a_better_one_passes():
    table = risks(1000)
    overconfident = table.assign(risk=expit(4 * logit(table.risk)))
    margin = {"rule": [{"metric": "brier", "margin": 0.005}]}
    sound = score(table, gate=margin)
    worse = score(overconfident, gate=margin)
    assert worse.finding("brier").value > sound.finding("brier").value
    assert outcomes(xaudit.gate(worse, sound)) == {"brier": "fail", "auroc": "pass"}
    assert outcomes(xaudit.gate(sound, worse)) == {"brier": "pass", "auroc": "pass"}


def test_small_losses_cannot_add_up(tmp_path):
    folder = tmp_path / "baseline"
    xaudit.accept(baseline(), folder)
    assert xaudit.gate(run(0.015), folder)
    xaudit.accept(run(0.09), folder)
    last = run(0.105)
    assert "first baseline" in repr(xaudit.gate(last, folder))
    assert xaudit.accept(last, folder, reset_floors=True)


def test_prediction_files_are_paired_by_subject_or_else_by_row():
    table = risks(3000).reset_index()
    noise = np.random.default_rng(1).normal(0, 2, 3000)
    worse = table.assign(risk=expit(logit(table.risk) + noise))
    assert xaudit.gate(score(table[::-1], subject="index"), score(table, subject="index"))
    assert xaudit.gate(score(worse), score(table)).outcome == "fail"
    assert xaudit.gate(score(table[::-1]), score(table)).outcome == "not comparable"


def test_the_command_writes_junit_and_markdown_and_imports_no_model_or_check(tmp_path):
    good = tmp_path / "good"
    bad = tmp_path / "bad"
    junit = tmp_path / "gate.xml"
    markdown = tmp_path / "gate.md"
    baseline().save(good)
    baseline(0.3).save(bad)
    done = cli("gate", bad, "--baseline", good, "--junit", junit, "--markdown", markdown)
    assert done.exit_code == 1
    assert "| fail | faithfulness" in markdown.read_text()
    assert len(ElementTree.parse(junit).findall(".//failure")) == 1
    assert cli("gate", bad, "--junit", bad / "gate.xml").exit_code == 2
    heavy = {"torch", "shap", "sklearn", "xaudit.evaluation.checks", "xaudit.xai_validation.checks"}
    assert not modules_imported_by("gate", good, "--baseline", good) & heavy


def test_the_sample_project_goes_green_red_and_green(tmp_path):
    project = shutil.copytree(ROOT / "examples/ci-gate", tmp_path / "project")
    module = project / "risk_model.py"
    source = module.read_text()

    def pytest_there(*options):
        command = [sys.executable, "-m", "pytest", "-q", *options]
        return subprocess.run(command, cwd=project, capture_output=True, text=True)

    assert "--xaudit-update" in pytest_there().stdout
    assert pytest_there("--xaudit-update").returncode == 0
    module.write_text(source.replace("inputs[FEATURES] - means", "inputs[FEATURES]"))
    red = pytest_there()
    assert red.returncode == 1
    assert "FAIL           faithfulness" in red.stdout
    assert "PASS           auroc" in red.stdout
    module.write_text(source)
    assert pytest_there().returncode == 0


def test_the_plugin_imports_nothing_heavy():
    code = (
        "import sys, xaudit.pytest_plugin; sys.exit(bool({'numpy', 'pydantic'} & set(sys.modules)))"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0
