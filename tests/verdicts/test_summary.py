import dataclasses

import pytest
from made_up_records import CRASH, check, failed, finding, flag, model, ran, record

from xaudit.record.record import Verdict
from xaudit.verdicts.summary import Statement, Summary, name_of, summarise

SHAP = {"explainer": "shap"}
GOOD_AUROC = finding("auroc", 0.9)
INCOMPLETE = "The audit is incomplete, because a check crashed."


def statements(run, topic=None):
    return [
        dataclasses.astuple(statement)
        for statement in summarise(run).statements
        if topic in (None, statement.topic)
    ]


def claim(verdict, reason="Why.", **fields):
    return Verdict(metric="recall", stated="0.9", verdict=verdict, reason=reason, **fields)


def test_a_summary_prints_its_sections_in_order():
    summary = Summary(
        "Headline.",
        None,
        [
            Statement("unknown", "a", "Fairness", "Fourth."),
            Statement("holds", "a", "Net benefit", "Third."),
            Statement("warning", "", "Serious", "First."),
            Statement("warning", "a", "Caution", "Second."),
        ],
    )
    assert str(summary).splitlines() == [
        "Headline.",
        "",
        "Warnings",
        " - serious: First.",
        " - a, caution: Second.",
        "",
        "Holds up",
        " - a, net benefit: Third.",
        "",
        "Could not be checked, or too uncertain to say",
        " - a, fairness: Fourth.",
    ]
    assert [outcome for outcome, _, _ in summary.sections()] == ["warning", "holds", "unknown"]


def test_a_summary_cannot_be_changed():
    summary = summarise(record(GOOD_AUROC, spec={"description": "A pilot."}))
    assert summary.description == "A pilot."
    with pytest.raises(dataclasses.FrozenInstanceError):
        summary.headline = ""
    with pytest.raises(dataclasses.FrozenInstanceError):
        summary.statements[0].text = ""


def test_a_cohort_is_named_only_where_there_are_several():
    two = record(cohorts=["main", "other"])
    assert name_of(record(), "a", "main") == "a"
    assert name_of(record(), None, "main") == ""
    assert name_of(two, "a", "main") == "a on main"
    assert name_of(two, None, "main") == "main"


def test_the_headline_tallies_each_model():
    run = record(
        finding("auroc", 0.3),
        finding("calibration_slope", 0.3),
        finding("equalised_odds", 0.5, where={"group": "sex"}, p_adjusted=0.01),
        finding("equalised_odds", 0.5, where={"group": "age"}, p_adjusted=0.01),
        finding("auroc_drop", 0, -1, 1),
        finding("auroc_loss", 0, where={"noise": 1}),
        finding("auroc", 0.9, model="b"),
        finding("auroc", 0.3, model="c"),
        models=["a", "b", "c"],
    )
    assert summarise(run).headline == (
        "'a' fails on discrimination, calibration and fairness; holds up in 1 of 6 checks; "
        "1 unsettled. 'b' holds up in 1 of 1 check. "
        "'c' fails on discrimination; holds up in 0 of 1 check."
    )


def test_each_model_is_judged_on_each_cohort():
    run = record(GOOD_AUROC, finding("auroc", 0.3, cohort="other"), cohorts=["main", "other"])
    assert [line[:3] for line in statements(run)] == [
        ("holds", "a on main", "Discrimination"),
        ("fails", "a on other", "Discrimination"),
    ]


def test_flags_become_warnings_and_only_the_open_serious_ones_head_the_summary():
    flags = [
        flag("k", "Slight.", "low"),
        flag("k", "Grave.", "high", model="a"),
        flag("k", "Known.", "high", acknowledged="It is meant."),
        flag("k", "Middling.", "medium"),
    ]
    run = record(flags=flags)
    assert statements(run) == [
        ("warning", "a", "Serious", "Grave."),
        ("warning", "", "Acknowledged", "Known. Reason given: It is meant."),
        ("warning", "", "Caution", "Middling."),
    ]
    headline = "Do not rely on these figures before resolving 1 serious warning."
    assert summarise(run).headline == headline
    assert summarise(record(flags=flags[2:])).headline == ""


def test_inflation_is_a_warning_only_if_it_is_above_zero():
    where = {"rerun": "subjects ignored"}
    unsure = finding("auroc_inflation", 0.1, 0, 0.2, where=where)
    assert (
        statements(record(unsure, failed("auroc_inflation", "few", "undefined", where=where))) == []
    )
    text = "Splitting by row, not by subject, would raise the AUROC by 0.100 (0.001 to 0.200)."
    assert statements(record(unsure.replace(low=0.001))) == [("warning", "a", "Caution", text)]


def test_only_the_limits_that_the_spec_sets_are_acceptance_criteria():
    rules = [
        {"metric": "auroc", "floor": 0.8},
        {"metric": "brier", "ceiling": 0.1},
        {"metric": "ece", "ceiling": 0.1},
        {"metric": "ece", "margin": 0.1},
    ]
    findings = [GOOD_AUROC, finding("brier", 0.2), finding("ece", 0.1, 0, 0.2)]
    # The default rule on faithfulness fails here.
    run = record(*findings, rules=rules, models={"a": model()})
    assert statements(run, "Acceptance") == [
        (
            "fails",
            "a",
            "Acceptance",
            "brier of a: 0.200 (0.200 to 0.200). It breaks the ceiling of 0.1.",
        ),
        (
            "unknown",
            "a",
            "Acceptance",
            "ece of a: 0.100 (0.000 to 0.200). It may break the ceiling of 0.1.",
        ),
        (
            "holds",
            "a",
            "Acceptance",
            "auroc of a: 0.900 (0.900 to 0.900). It keeps the floor of 0.8.",
        ),
    ]


def test_a_blocked_flag_is_an_acceptance_criterion_of_the_audit():
    run = record(GOOD_AUROC, settings={"block": ["k"]}, checks=[check(ran(), flags=["k"])])
    assert statements(run, "Acceptance") == [
        ("holds", "the audit", "Acceptance", "k: It is not raised.")
    ]


def test_without_rules_the_gate_is_not_asked():
    assert statements(record(settings={"models": ["absent"]})) == []
    assert statements(record(spec={"gate": None})) == []


def test_a_crash_is_told_once_and_is_no_check_in_the_tally():
    run = record(failed("auroc"), failed("check mine"), failed("ece", "few", "undefined"))
    assert statements(run) == [
        ("unknown", "a", "Discrimination", "Crashed (ValueError)."),
        ("unknown", "a", "Error", f"check mine: {CRASH}."),
    ]
    assert summarise(run).headline == f"{INCOMPLETE} 'a' holds up in 0 of 1 check; 1 unsettled."


def test_a_crashed_explainer_is_told_once_for_all_its_measures():
    run = record(
        failed("faithfulness", where=SHAP),
        failed("importance", where=SHAP),
        failed("stability", "crashed (KeyError)", where=SHAP),
        failed("importance", where={"explainer": "lime"}),
    )
    assert [line[3] for line in statements(run)] == [
        f"For 'shap', {CRASH}.",
        "stability: crashed (KeyError).",
        f"importance: {CRASH}.",
    ]


def test_a_crash_that_fails_a_rule_is_not_told_again():
    run = record(GOOD_AUROC, failed("ece"), rules=[{"metric": "ece", "ceiling": 0.1}])
    assert [line[2] for line in statements(run)] == ["Discrimination", "Acceptance"]


def test_a_reason_that_happens_to_occur_in_a_sentence_is_still_told():
    run = record(GOOD_AUROC, failed("mine", "chance"))
    assert statements(run, "Error") == [("unknown", "a", "Error", "mine: chance.")]


def test_claims():
    claims = [
        claim("reproduced", model="a", where={"class": "AD"}),
        claim("not_checkable", model="a"),
        claim("not_checkable", model="b"),
        claim("not_checkable", "Other."),
        claim("impossible", model="b"),
        claim("impossible", model="b"),
        claim("contradicted"),
        claim("consistent"),
    ]
    run = record(claims=claims, flags=[flag("k", "Grave.")], spec={"description": "A paper."})
    assert statements(run) == [
        ("warning", "", "Serious", "Grave."),
        ("holds", "a", "Reproduced", "recall AD 0.9. Why."),
        ("unknown", "several", "Not checkable", "2 claims. Why."),
        ("unknown", "", "Not checkable", "recall 0.9. Other."),
        ("fails", "b", "Impossible", "2 claims. Why."),
        ("fails", "", "Contradicted", "recall 0.9. Why."),
        ("unknown", "", "Consistent", "recall 0.9. Why."),
    ]
    assert summarise(run).description == "A paper."
    assert summarise(run).headline == (
        "Of 8 claims: 3 not checkable, 2 impossible, 1 reproduced, 1 contradicted and 1 consistent."
    )
    assert summarise(record(claims=claims[:1])).headline == "Of 1 claim: 1 reproduced."
