"""Which findings a rule covers, and which way is better for them."""

import pytest
from made_up_records import cohort, finding, lines, model, outcomes, record

from xaudit import Measure
from xaudit.record.measures.catalogue import catalogue
from xaudit.verdicts.gate.gate import gate
from xaudit.verdicts.gate.scope import Owner

SHAP = {"explainer": "shap"}
FLOOR = {"metric": "recall", "floor": 0}
MINE = Measure("mine", label="Mine", definition="", better="lower", aliases=("ours",))

HIGHER_IS_BETTER = """
    auroc auroc_hand_till average_precision accuracy balanced_accuracy recall specificity precision
    negative_predictive_value f1 positive_likelihood_ratio net_benefit net_benefit_gain
    faithfulness faithfulness_gain iou iou_gain box_accuracy box_iou pointing_game relevance_mass
    stability fold_consistency cohort_consistency stand_in_agreement mdmc mdmc_refit
    spearman kendall top_k_overlap rank_agreement sign_agreement signed_rank_agreement
"""
LOWER_IS_BETTER = """
    false_positive_rate negative_likelihood_ratio brier log_loss ece
    attribution_error completeness_error randomisation
    equalised_odds demographic_parity calibration_gap auroc_gap recall_gap false_positive_rate_gap
    f1_gap auroc_spread decisions_changed error_rate confident_errors auroc_loss accuracy_loss
    auroc_drop balanced_accuracy_drop auroc_inflation accuracy_inflation
"""
DIRECTIONS = {
    **dict.fromkeys(HIGHER_IS_BETTER.split(), "higher"),
    **dict.fromkeys(LOWER_IS_BETTER.split(), "lower"),
}


def after_a_rise(rule, metric, before=(), after=()):
    """The outcome where the figure goes up by more than the margin."""
    rules = [{"margin": 0.1} | rule]
    baseline = record(finding(metric, 0.25), rules=rules, measures=before)
    (outcome,) = outcomes(record(finding(metric, 0.5), measures=after), baseline).values()
    return outcome


def test_every_declared_direction():
    declared = {name: measure.better for name, measure in catalogue().items() if measure.better}
    assert declared == DIRECTIONS


def test_the_gate_follows_every_declared_direction():
    rises = {metric: after_a_rise({"metric": metric}, metric) for metric in DIRECTIONS}
    assert rises == {
        metric: "pass" if better == "higher" else "fail" for metric, better in DIRECTIONS.items()
    }


def test_a_rule_overrides_the_declared_direction():
    assert after_a_rise({"metric": "brier", "better": "higher"}, "brier") == "pass"
    assert after_a_rise({"metric": "recall", "better": "lower"}, "recall") == "fail"


def test_a_users_measure_has_its_direction_under_its_alias_too():
    rules = [{"metric": "ours", "margin": 0.1}]
    baseline = record(finding("mine", 0.5), rules=rules, measures=[MINE])
    assert outcomes(record(finding("mine", 0.7), measures=[MINE]), baseline) == {
        "mine of a": "fail"
    }
    assert outcomes(record(finding("mine", 0.3), measures=[MINE]), baseline) == {
        "mine of a": "pass"
    }


def test_a_change_cannot_turn_a_direction_round():
    turned = Measure("mine", label="Mine", definition="", better="higher")
    assert after_a_rise({"metric": "mine"}, "mine", [MINE], [turned]) == "fail"
    assert after_a_rise({"metric": "mine"}, "mine", [], [turned]) == "pass"


def test_a_bare_functions_measure_has_only_the_direction_of_its_rule():
    assert after_a_rise({"metric": "mine_gain", "better": "higher"}, "mine_gain") == "pass"
    run = record(finding("mine_gain", 0.5), rules=[{"metric": "mine_gain", "margin": 0.1}])
    detail = (
        "0.500 (0.500 to 0.500). It is not known which way is better. Give the rule `better`, "
        '"higher" or "lower", and accept a new baseline.'
    )
    assert lines(run) == lines(run, run) == {"mine_gain of a": ("fail", detail)}


def test_a_rule_covers_the_least_narrowed_findings_of_each_model_and_explainer():
    run = record(
        finding("recall", where={"class": "AD"}),
        finding("recall"),
        finding("recall", where={"group": "sex", "level": "f"}),
        finding("recall", where={"class": "AD"}, model="b"),
        finding("recall", where={"class": "CN"}, model="b"),
        finding("recall", where={"group": "sex", "level": "f"}, model="b"),
        finding("mdmc", where=SHAP),
        finding("mdmc", where={"explainer": "lime", "k": 0}),
        models=["a", "b"],
        rules=[FLOOR, {"metric": "mdmc", "floor": 0, "model": "a"}],
    )
    assert list(lines(run)) == [
        "recall of a",
        "recall of b, AD",
        "recall of b, CN",
        "mdmc of a, shap",
        "mdmc of a, lime, 0",
    ]


@pytest.mark.parametrize("wanted", [1, 1.0, "1"])
def test_class_1_is_the_same_in_any_spelling(wanted):
    findings = [finding("recall", where={"class": name}) for name in ("0", "1")]
    run = record(*findings, rules=[FLOOR | {"where": {"class": wanted}}])
    assert outcomes(run) == {"recall of a, 1": "pass"}


@pytest.mark.parametrize(
    ("rule", "settings", "covered"),
    [
        ({}, {}, ["a, main", "a, other", "b, main", "b, other"]),
        ({"model": "b"}, {}, ["b, main", "b, other"]),
        ({"cohort": "other"}, {}, ["a, other", "b, other"]),
        ({}, {"models": ["a"]}, ["a, main", "a, other"]),
    ],
)
def test_a_rule_can_be_narrowed_to_models_and_cohorts(rule, settings, covered):
    models = ["a", "b"]
    cohorts = ["main", "other"]
    findings = [finding("recall", model=name, cohort=place) for name in models for place in cohorts]
    run = record(*findings, models=models, cohorts=cohorts, rules=[FLOOR | rule], settings=settings)
    assert outcomes(run) == {f"recall of {place}": "pass" for place in covered}


def test_the_defaults_cover_headlines_and_iou_only_where_there_are_regions():
    findings = [
        finding(metric, cohort=name, where=where)
        for name in ("main", "other")
        for metric, where in [("auroc", {}), ("iou", SHAP), ("faithfulness", SHAP)]
    ]
    narrowed = finding("iou", cohort="other", where={"explainer": "lime", "group": "sex"})
    cohorts = {"main": cohort(), "other": cohort(regions=3)}
    run = record(*findings, narrowed, models={"a": model("shap")}, cohorts=cohorts)
    assert list(lines(run, asked=False)) == [
        "faithfulness of a, main, shap",
        "faithfulness of a, other, shap",
        "iou of a, other, shap",
        "auroc of a, main",
        "auroc of a, other",
    ]
    assert lines(run) == {}


@pytest.mark.parametrize("margin", [0.05, 0.051])
def test_a_rule_that_equals_a_default_is_still_the_users(margin):
    run = record(finding("auroc"), rules=[{"metric": "iou", "margin": margin}])
    assert lines(run) == {"iou": ("fail", "No finding matches this rule.")}


def test_a_margin_on_a_whole_measure_replaces_its_default_and_a_floor_does_not():
    replaced = record(finding("auroc"), rules=[{"metric": "auc", "margin": 0.2}])
    assert [check.asked for check in gate(replaced).checks] == [True]
    added = record(finding("auroc"), rules=[{"metric": "auc", "floor": 0.2}])
    assert [check.asked for check in gate(added).checks] == [False, True]


def test_two_findings_under_one_key_are_both_judged():
    findings = [finding("mine", value) for value in (0.1, 0.9, 0.2)]
    run = record(*findings, rules=[{"metric": "mine", "floor": 0.5}])
    assert outcomes(run) == {"mine of a": "fail", "mine of a (2)": "pass", "mine of a (3)": "fail"}
    shorter = record(*findings[:2])
    assert lines(shorter, run)["mine of a (3)"] == ("fail", "It is missing from this run.")


def test_the_order_of_keys_does_not_part_two_runs_findings():
    rules = [{"metric": "recall", "margin": 0.1}]
    baseline = record(finding("recall", where={"group": "sex", "level": "f"}), rules=rules)
    run = record(finding("recall", where={"level": "f", "group": "sex"}))
    assert outcomes(run, baseline) == {"recall of a, f, sex": "pass"}


@pytest.mark.parametrize(
    ("other", "overlaps"),
    [
        (Owner("a", "main"), True),
        (Owner(None, None, "shap"), True),
        (Owner("b", "main"), False),
        (Owner("a", "other"), False),
    ],
)
def test_none_stands_for_every_owner(other, overlaps):
    assert Owner("a", "main").overlaps(other) is overlaps
