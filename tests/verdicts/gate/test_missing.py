"""A rule covers every gated model, cohort and explainer that can have its finding."""

import pytest
from made_up_records import CRASH, check, failed, finding, lines, model, outcomes, ran, record

from xaudit import Measure
from xaudit.verdicts.gate.gate import gate

MODELS = ["a", "b"]
COHORTS = ["main", "other"]
SHAP = {"explainer": "shap"}
LIME = {"explainer": "lime"}
AT_20 = {"threshold": 0.2}
WOMEN = {"group": "sex", "level": "f"}
HINT = "If the rule is not meant to cover it, narrow the rule with `model`, `cohort` or `where`."


def floor(metric, **keys):
    return [{"metric": metric, "floor": 0, **keys}]


def missing(reason=None):
    because = f": {reason}" if reason else ""
    return ("fail", f"It is missing from this run{because}. {HINT}")


def failures(run, baseline=None, **keys):
    return {name: line for name, line in lines(run, baseline, **keys).items() if line[0] != "pass"}


def test_a_model_that_lacks_the_finding_fails_with_or_without_a_baseline():
    run = record(finding("ece"), models=MODELS, rules=floor("ece"))
    assert failures(run) == failures(run, run) == {"ece of b": missing()}
    (lacking,) = (check for check in gate(run).checks if check.name == "ece of b")
    assert (lacking.model, lacking.cohort, lacking.has_limit) == ("b", "main", True)


def test_a_model_that_is_excluded_may_lack_it():
    by_rule = record(finding("ece"), models=MODELS, rules=floor("ece", model="a"))
    by_table = record(finding("ece"), models=MODELS, rules=floor("ece"), settings={"models": ["a"]})
    assert outcomes(by_rule) == outcomes(by_table) == {"ece of a": "pass"}


def test_what_the_baseline_had_is_missing_once():
    baseline = record(finding("ece"), finding("ece", model="b"), models=MODELS, rules=floor("ece"))
    checks = [check(ran("error", CRASH, "b"), measures=["ece"])]
    run = record(finding("ece"), models=MODELS, checks=checks)
    assert failures(run, baseline) == {
        "ece of b": ("fail", f"It is missing from this run: {CRASH}.")
    }


def test_the_reason_comes_from_a_less_narrowed_finding():
    cause = failed("net_benefit", "these are no probabilities", "undefined", model="b")
    run = record(
        finding("net_benefit", where=AT_20),
        failed("ece", "another measure", model="b"),
        failed("net_benefit", "another model", model="c"),
        failed("net_benefit", "another threshold", model="b", where={"threshold": 0.1}),
        failed("net_benefit", "one class only", model="b", where={"class": "AD"}),
        finding("net_benefit", model="b"),
        cause,
        models=MODELS,
        rules=floor("net_benefit", where=AT_20),
        settings={"models": MODELS},
        checks=[check(ran("error", CRASH, "b"), measures=["net_benefit"])],
    )
    assert failures(run) == {"net_benefit of b, 0.2": missing("these are no probabilities")}
    assert next(check.finding for check in gate(run).checks if check.asked) == cause


@pytest.mark.parametrize(
    ("runs", "reason"),
    [
        ([ran("error", CRASH, "b")], CRASH),
        ([ran("undefined", "too few", "b")], "too few"),
        ([ran("ok", None, "b"), ran("not_run", "it needs images", "b")], "it needs images"),
        ([ran("not_run", "it needs images", "b"), ran("error", CRASH, "b")], CRASH),
        ([ran("error", CRASH, "a"), ran("ok", None, "b")], None),
    ],
)
def test_the_reason_comes_from_a_check_that_declares_the_measure(runs, reason):
    checks = [
        check(ran("error", "another check", "b"), measures=["brier"]),
        check(ran("error", "a bare function", "b"), declared=False),
        check(*runs, measures=["ece"]),
    ]
    run = record(finding("ece"), models=MODELS, rules=floor("ece"), checks=checks)
    assert failures(run) == {"ece of b": missing(reason)}


def test_a_check_that_did_not_apply_is_no_reason_where_another_gave_the_measure():
    checks = [check(ran("not_run", "it needs images", "a"), measures=["auroc_loss"])]
    rules = floor("auroc_loss", where={"noise": 9})
    run = record(finding("auroc_loss", where={"noise": 1}), rules=rules, checks=checks)
    assert lines(run) == {"auroc_loss": ("fail", "No finding matches this rule.")}
    assert lines(record(finding("ece"), rules=rules, checks=checks)) == {
        "auroc_loss": ("fail", "No finding matches this rule: it needs images.")
    }


def test_a_bare_function_answers_only_for_a_measure_that_nobody_declares():
    checks = [
        check(ran("error", "a declared check", "a"), measures=["brier"]),
        check(ran("not_run", "it needs images", "a"), measures=["listed"]),
        check(ran("error", CRASH, "a"), declared=False),
    ]
    kept = Measure("kept", label="Kept", definition="")
    rules = floor("mine") + floor("ece") + floor("listed") + floor("kept")
    assert lines(record(rules=rules, checks=checks, measures=[kept])) == {
        "mine": ("fail", f"No finding matches this rule: {CRASH}."),
        "ece": ("fail", "No finding matches this rule."),
        "listed": ("fail", "No finding matches this rule: it needs images."),
        "kept": ("fail", "No finding matches this rule."),
    }


def test_subgroups_do_not_stand_in_for_a_headline_that_crashed():
    def run(status, **rule):
        runs = [ran("ok", None, "a"), ran(status, CRASH, "a"), ran(status, "again", "a")]
        checks = [check(*runs, measures=["recall"])]
        return record(finding("recall", where=WOMEN), rules=floor("recall", **rule), checks=checks)

    detail = f"Some of its figures may be missing from this run: {CRASH}."
    assert failures(run("error")) == {"recall of a": ("fail", detail)}
    assert failures(run("undefined")) == {}
    assert failures(run("error", where=WOMEN)) == {}


def test_a_crash_among_the_subgroups_does_not_cost_the_headline():
    checks = [check(ran("error", CRASH, "a"), measures=["recall", "iou"])]
    findings = [finding("recall"), finding("iou", where=SHAP), finding("iou", where=LIME | WOMEN)]
    run = record(*findings, rules=floor("recall") + floor("iou"), checks=checks)
    assert failures(run) == {}


@pytest.mark.parametrize(
    ("runs", "others", "expected"),
    [
        ([], [], None),  # as for `auroc_drop` on the training cohort
        ([ran("not_run", "it needs folds", "a", "other")], [], None),
        ([ran("error", CRASH, "a")], [], None),  # not a run on this cohort
        ([ran("ok", None, "a", "other")], [], missing()),
        ([ran("undefined", "too few", "a", "other")], [], missing("too few")),
        # It has the measure, but nobody of this level.
        ([ran("ok", None, "a", "other")], [finding("recall", cohort="other")], None),
        ([ran("error", CRASH, "a", "other")], [finding("recall", cohort="other")], missing(CRASH)),
        (
            [],
            [failed("recall", "one level", cohort="other", where={"group": "sex"})],
            missing("one level"),
        ),
        ([], [failed("recall", cohort=None)], None),
    ],
)
def test_a_cohort_must_have_the_finding_if_it_can(runs, others, expected):
    run = record(
        finding("recall", where=WOMEN),
        *others,
        cohorts=COHORTS,
        rules=floor("recall", where=WOMEN),
        checks=[check(*runs, measures=["recall"])],
    )
    assert failures(run) == ({"recall of a, other, sex, f": expected} if expected else {})


def test_a_cohort_can_have_what_any_model_has_there():
    findings = [finding("ece"), finding("ece", model="b", cohort="other")]
    keys = {"models": MODELS, "cohorts": COHORTS}
    assert list(failures(record(*findings, rules=floor("ece"), **keys))) == [
        "ece of a, other",
        "ece of b, main",
    ]
    assert list(failures(record(*findings, rules=floor("ece", model="a"), **keys))) == [
        "ece of a, other"
    ]
    assert list(failures(record(*findings, rules=floor("ece", cohort="main"), **keys))) == [
        "ece of b, main"
    ]


def test_a_finding_across_cohorts_is_needed_once_for_each_model():
    run = record(finding("mine", cohort=None), models=MODELS, cohorts=COHORTS, rules=floor("mine"))
    assert outcomes(run) == {"mine of a": "pass", "mine of b": "fail"}


@pytest.mark.parametrize(
    ("shared", "name"),
    [
        (finding("mine", model=None), "mine of all, main"),
        (finding("mine", where={"versus": "b"}), "mine of a, main, b"),
    ],
)
def test_a_finding_about_several_models_is_needed_once_for_each_cohort(shared, name):
    keys = {"models": MODELS, "cohorts": COHORTS, "rules": floor("mine")}
    assert outcomes(record(shared, **keys)) == {name: "pass"}
    checks = [check(ran("error", CRASH, cohort="other"), measures=["mine"])]
    assert failures(record(shared, checks=checks, **keys)) == {"mine of all, other": missing(CRASH)}


@pytest.mark.parametrize(
    "findings",
    [
        [finding("mine", where={"versus": "a reader"})],
        [finding("mine", where={"explainer": "shap", "versus": "b"})],
        [finding("mine", model=None), finding("mine")],
    ],
)
def test_other_comparisons_are_needed_for_each_model(findings):
    run = record(*findings, models=MODELS, rules=floor("mine"))
    assert failures(run) == {"mine of b": missing()}


def test_each_explainer_must_have_a_measure_of_explanations():
    checks = [
        check(ran("not_run", "one ranking", "a", explainer="lime"), measures=["stability"]),
        check(ran("ok", None, "a"), measures=["stability"]),
    ]
    keys = {"models": {"a": model("shap", "lime"), "b": model()}, "checks": checks}
    stable = finding("stability", where=SHAP)
    assert failures(record(stable, rules=floor("stability"), **keys)) == {
        "stability of a, lime": missing("one ranking"),
        "stability of b": missing(),
    }
    assert failures(record(stable, rules=floor("stability", where=SHAP), **keys)) == {
        "stability of b, shap": missing()
    }


def test_explainers_need_no_measure_of_predictions():
    run = record(finding("ece"), models={"a": model("shap")}, rules=floor("ece"))
    assert outcomes(run) == {"ece of a": "pass"}


def test_one_explainers_finding_makes_it_a_measure_of_explanations():
    findings = [finding("iou", where=SHAP), failed("iou", "none named", "not_run", model="b")]
    models = {"a": model("shap", "lime"), "b": model()}
    assert list(failures(record(*findings, models=models, rules=floor("iou")))) == [
        "iou of b",
        "iou of a, lime",
    ]


def test_an_agreement_counts_for_both_of_its_explainers():
    pair = finding("spearman", where={"explainer": "shap", "versus": "lime"})
    run = record(pair, models={"a": model("shap", "lime", "mine")}, rules=floor("spearman"))
    assert list(failures(run)) == ["spearman of a, mine"]


def test_by_default_each_model_needs_an_auroc_and_unless_it_is_a_file_a_faithfulness():
    run = record(
        finding("auroc"),
        finding("auroc", model="b", where=WOMEN),
        models={"a": model("ranking"), "b": model(kind="scores"), "c": model()},
        settings={"models": MODELS},
        checks=[check(ran("error", CRASH, "b"), measures=["auroc"])],
    )
    assert failures(run, asked=False) == {
        "faithfulness of a": ("fail", "It is missing from this run."),
        "auroc of b": ("fail", f"It is missing from this run: {CRASH}."),
    }


def test_by_default_each_cohort_needs_an_auroc_and_one_explainer_is_enough():
    faithful = [finding("faithfulness", cohort=name, where=SHAP) for name in COHORTS]
    run = record(
        finding("auroc"), *faithful, models={"a": model("shap", "ranking")}, cohorts=COHORTS
    )
    assert list(failures(run, asked=False)) == ["auroc of a, other"]
