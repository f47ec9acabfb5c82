"""tests/record/format-1 was written by release 0.1.0, and must open for ever."""

import json
from pathlib import Path

import jsonschema
import pytest
from helpers import cli

import xaudit
from xaudit.record import migrations
from xaudit.record.finding import Finding
from xaudit.record.record import Manifest, Results

KEPT = Path(__file__).parent / "format-1"
ADDED = {"checks", "checks_inferred", "measures"}


def stored(name):
    return json.loads((KEPT / f"{name}.json").read_text())


def upgraded(*findings, spec=None, **changes):
    """The kept run, as if it had been another."""
    results = Results.model_validate(stored("results") | changes)
    results.findings += findings
    manifest = Manifest.model_validate(stored("manifest"))
    for table, keys in (spec or {}).items():
        manifest.spec[table] |= keys
    return migrations.upgraded(results, manifest)


def statuses(results):
    return {check.name: [run.status for run in check.runs] for check in results.checks}


def test_it_opens_whole(tmp_path):
    result = xaudit.load(KEPT)
    opened = result.results.model_dump_json(exclude_unset=True, exclude=ADDED)
    assert json.loads(opened) == stored("results")
    assert len(result.tables) == 5
    assert xaudit.gate(KEPT, KEPT)
    assert xaudit.verify(KEPT)
    assert cli("report", KEPT, "--out", tmp_path / "r.html").exit_code == 0


@pytest.mark.parametrize("model", [Results, Manifest])
def test_the_schema_describes_it(model):
    jsonschema.validate(stored(model.__name__.lower()), model.model_json_schema())


def test_it_can_become_a_baseline_and_then_still_says_that_its_checks_are_inferred(tmp_path):
    assert xaudit.accept(KEPT, tmp_path / "baseline")
    assert xaudit.load(tmp_path / "baseline").results == xaudit.load(KEPT).results


def test_each_of_its_findings_gets_its_measure():
    result = xaudit.load(KEPT)
    assert all(result.measure(finding.metric).version == 1 for finding in result.findings)
    assert result.measure("mdmc_f1_gain").label == "MDMC in F1, over its control"


def test_quantus_metrics_get_a_measure_and_a_users_own_names_none():
    names = ["quantus_max_sensitivity", "quantus_sparseness_difference", "mine", "mine_gain"]
    results = upgraded(*(Finding(metric=name, value=1) for name in names))
    assert {measure.name for measure in results.measures} & set(names) == set(names[:2])


def test_only_the_flags_that_it_looked_for_count_as_checked():
    checked = set(statuses(upgraded()))
    assert {"label_leak", "subject_overlap", "duplicate_rows", "small_sample"} <= checked
    assert not checked & {
        "near_duplicates",
        "cohort_shift",
        "learns_shuffled_labels",
        "underpowered",
        "features_by_position",
    }


def test_a_file_of_predictions_was_not_checked_for_leaks():
    model = {"kind": "scores", "description": "", "protocol": ""}
    checked = set(statuses(upgraded(models={"a": model, "b": model})))
    assert "underpowered" in checked
    assert not checked & {"label_leak", "subject_overlap", "duplicate_rows"}


def test_a_crashed_check_does_not_count_as_run():
    crashes = [
        Finding(metric=name, status="error", reason="crashed") for name in ("label_leak", "check x")
    ]
    by_name = statuses(upgraded(*crashes, spec={"evaluation": {"checks": ["<x>"]}}))
    assert by_name["label_leak"] == by_name["your own checks"] == ["error"]
    assert by_name["subject_overlap"] == ["ok"]


@pytest.mark.parametrize(("fewest", "checked"), [(19, False), (20, True)])
def test_classes_too_small_to_show_a_leak_were_not_checked_for_one(fewest, checked):
    cohort = stored("results")["cohorts"]["main"] | {"class_cases": {"0": 50, "1": fewest}}
    assert ("label_leak" in statuses(upgraded(cohorts={"main": cohort}))) == checked
