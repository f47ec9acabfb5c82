from dataclasses import replace

import pandas as pd
import pytest
from made_up_records import CRASH, failed, finding, lines, outcomes, record

from xaudit import Finding, Measure
from xaudit.verdicts.gate.gate import gate

MARGIN = [{"metric": "recall", "margin": 0.125}]
FIRST = Measure("mine", label="Mine", definition="", better="higher")
SECOND = replace(FIRST, version=2)


def test_each_limit_adds_a_sentence_and_the_worst_decides():
    rules = [{"metric": "recall", "floor": 0, "ceiling": 0.5, "margin": 0}]
    baseline = record(finding("recall", 0.25), rules=rules)
    assert lines(record(finding("recall", 0.5, 0.25, 0.75)), baseline) == {
        "recall of a": (
            "inconclusive",
            "0.500 (0.250 to 0.750). It keeps the floor of 0. It may break the ceiling of 0.5. "
            "The baseline had 0.250: a loss of −0.250 (−0.500 to 0.000), within the margin of 0.",
        )
    }


def test_the_cases_that_would_decide_follow_from_the_runs_own():
    baseline = record(finding("recall", 0.5, cases=7), rules=MARGIN)
    (line,) = lines(record(finding("recall", 0.5, 0.25, 0.75, cases=100)), baseline).values()
    assert line[1].endswith("About 400 cases would decide.")


def test_a_figure_without_an_interval_is_taken_as_exact():
    bare = Finding(metric="mine", value=1, model="a", cohort="main")
    assert lines(record(bare, rules=[{"metric": "mine", "floor": 1}])) == {
        "mine of a": ("pass", "1.000 (1.000 to 1.000). It keeps the floor of 1.")
    }


@pytest.mark.parametrize("before", [None, []])
def test_a_margin_without_an_earlier_figure_is_no_limit(before):
    now = finding("recall", 0.5)
    baseline = None if before is None else record(*before, rules=MARGIN)
    (check,) = (check for check in gate(record(now, rules=MARGIN), baseline).checks if check.asked)
    assert (check.outcome, check.detail) == (
        "pass",
        "0.500 (0.500 to 0.500). No limit applies to it.",
    )
    assert (check.has_limit, check.model, check.cohort, check.finding) == (False, "a", "main", now)


@pytest.mark.parametrize("status", ["error", "undefined", "not_run"])
def test_a_finding_without_a_figure_fails(status):
    (check,) = gate(record(failed("auroc", status=status))).checks
    assert (check.outcome, check.detail) == ("fail", f"It has no figure: {CRASH}.")
    assert (check.asked, check.has_limit) == (False, True)


def test_a_finding_that_only_the_baseline_has_fails_with_the_runs_reason():
    rules = [{"metric": "recall", "floor": 0, "where": {"class": "AD"}}]
    baseline = record(finding("recall", where={"class": "AD"}), rules=rules)
    cause = failed("recall")
    (check,) = (check for check in gate(record(cause), baseline).checks if check.asked)
    assert (check.name, check.outcome) == ("recall of a, AD", "fail")
    assert (check.detail, check.finding) == (f"It is missing from this run: {CRASH}.", cause)


def test_only_the_headline_faithfulness_must_beat_its_control():
    def outcome(metric, **where):
        weak = finding(metric, 0.1, where={"explainer": "shap", **where}, control=0.2)
        (only,) = outcomes(record(weak, rules=[{"metric": metric, "floor": 0}])).values()
        return only

    assert outcome("faithfulness") == "fail"
    assert outcome("faithfulness", group="sex") == outcome("iou") == "pass"


@pytest.mark.parametrize("limit", [{"margin": 0.1}, {"floor": 0}])
def test_another_version_of_a_definition_is_not_comparable_and_nothing_else_is_touched(limit):
    rules = [{"metric": "mine", **limit}, *MARGIN]
    baseline = record(finding("mine", 0.9), finding("recall"), rules=rules, measures=[FIRST])
    run = record(finding("mine", 0.1), finding("recall"), measures=[SECOND])
    assert outcomes(run, baseline) == {"mine of a": "not comparable", "recall of a": "pass"}
    assert lines(run, baseline)["mine of a"][1].endswith(
        "Its definition is version 2, but version 1 in the baseline. "
        "Accept a new baseline with `xaudit accept`."
    )


@pytest.mark.parametrize(("measure", "outcome"), [(FIRST, "pass"), (SECOND, "not comparable")])
def test_a_bare_functions_measure_counts_as_the_first_version(measure, outcome):
    baseline = record(finding("mine"), rules=[{"metric": "mine", "margin": 0, "better": "higher"}])
    assert outcomes(record(finding("mine"), measures=[measure]), baseline) == {"mine of a": outcome}


def test_a_measure_that_is_new_to_the_run_has_no_version_to_differ_from():
    baseline = record(rules=[{"metric": "mine", "floor": 0}])
    assert outcomes(record(finding("mine"), measures=[SECOND]), baseline) == {"mine of a": "pass"}


def test_scores_of_other_subjects_cannot_be_paired():
    def explaining(subjects):
        scores = {"model": "a", "cohort": "main", "explainer": "shap", "metric": "stability"}
        return record(
            finding("stability", where={"explainer": "shap"}),
            rules=[{"metric": "stability", "margin": 0.1}],
            tables={
                "explanation_scores": pd.DataFrame(scores | {"subject": subjects, "value": 0.5})
            },
        )

    detail = "0.500 (0.500 to 0.500). It cannot be paired: the two runs scored different cases."
    assert lines(explaining([0, 1]), explaining([0, 2])) == {
        "stability of a, shap": ("not comparable", detail)
    }
