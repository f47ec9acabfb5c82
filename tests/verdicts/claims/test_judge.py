import pytest
from made_up_claims import claim, finding, run_with
from statsmodels.stats.proportion import proportion_confint

from xaudit import InputError
from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims, StatedSet


def judged(*claims, run=None, **test_set):
    return judge(Claims(test_set=StatedSet(**test_set), claim=list(claims)), run)


def verdicts(*claims, **keys):
    return [verdict.verdict for verdict in judged(*claims, **keys)]


def test_a_verdict_repeats_the_claim():
    by_class, by_average = judged(
        claim("Sensitivity", "80%", "a", model="net", where={"k": 5}),
        claim("f1", "0.8", average="macro"),
    )
    assert (by_class.metric, by_class.stated, by_class.model) == ("recall", "80%", "net")
    assert by_class.where == {"k": 5, "class": "a"}
    assert by_average.where == {"average": "macro"}
    assert by_class.observed is None


@pytest.mark.parametrize(
    ("value", "impossible"),
    [("-0.01", True), ("< -0.000000001", True), ("0.00", False), ("> 1", False), ("101%", True)],
)
@pytest.mark.parametrize("metric", ["accuracy", "auroc"])
def test_a_share_lies_between_0_and_1(metric, value, impossible):
    (verdict,) = judged(claim(metric, value), cases=10)
    assert (verdict.reason == f"{metric} lies between 0 and 1.") is impossible
    assert (verdict.verdict == "impossible") is impossible


@pytest.mark.parametrize(
    "stated",
    [claim("spearman", "-0.5"), claim("auroc", "0.85"), claim("accuracy", "0.85", where={"k": 1})],
)
def test_arithmetic_tests_only_the_counts_of_a_whole_test_set(stated):
    (verdict,) = judged(stated, cases=10)
    assert verdict.verdict == "not_checkable"
    assert verdict.reason == "Arithmetic cannot test this figure."


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({}, "impossible"),
        ({"protocol": "5-fold"}, "impossible"),
        ({"protocol": "hold-out"}, "consistent"),
        ({"model": "forest"}, "consistent"),
        ({"dataset": "ADNI", "cases": 10}, "consistent"),
        ({"cases": 20}, "consistent"),
    ],
)
def test_only_claims_about_one_model_and_test_set_can_conflict(keys, verdict):
    claims = [claim("accuracy", "0.80"), claim("accuracy", "0.60", **keys)]
    assert verdicts(*claims, cases=10, classes=["a", "b"], protocol="5-fold") == [verdict] * 2


def test_a_claim_with_its_own_cases_is_a_count_of_those():
    claims = [claim("accuracy", "0.85"), claim("accuracy", "0.85", cases=20)]
    assert verdicts(*claims, cases=10) == ["impossible", "consistent"]


def test_a_conflict_of_prevalence_leaves_an_earlier_reason_in_place():
    claims = [
        claim("accuracy", "0.65"),
        claim("recall", "0.90"),
        claim("specificity", "0.50"),
        claim("accuracy", "0.80", model="forest"),
        claim("recall", "0.90", model="forest"),
        claim("specificity", "0.50", model="forest"),
    ]
    assert all("'the model' imply a prevalence" in verdict.reason for verdict in judged(*claims))
    no_count, recall, *_ = judged(*claims, cases=10, folds=5, classes=["ill", "well"])
    assert "no whole count" in no_count.reason
    assert "imply a prevalence" in recall.reason


def test_a_class_cannot_have_more_test_cases_than_the_source_has():
    overdrawn, _ = judged(
        claim("auroc", "0.9"),
        counts={"a": 1200, "b": 50},
        available={"b": 50, "A": 1199},
    )
    assert (overdrawn.metric, overdrawn.stated) == ("cases", "1200")
    assert overdrawn.verdict == "impossible"
    assert overdrawn.where == {"class": "A"}
    assert overdrawn.reason == (
        "The source has only 1,199 such cases. It could be true if augmented copies were tested."
    )
    assert verdicts(claim("auroc", "0.9"), cases=9, available={"a": 1}) == ["not_checkable"]


@pytest.mark.parametrize(
    ("stated", "successes", "cases"),
    [
        (claim("accuracy", "0.80"), 40, 50),
        (claim("accuracy", "0.00"), 0, 50),
        (claim("accuracy", "1.00"), 50, 50),
        (claim("recall", "0.80", "b"), 32, 40),
        (claim("auroc", "0.80"), 8, 10),  # the smaller class
    ],
)
def test_the_interval_that_the_stated_cases_allow_is_wilsons(stated, successes, cases):
    (verdict,) = judged(stated, counts={"a": 10, "b": 40})
    expected = proportion_confint(successes, cases, method="wilson")
    assert (verdict.low, verdict.high) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("stated", "counts"),
    [
        (claim("accuracy", "> 0.8"), {"a": 10, "b": 40}),
        (claim("auroc", "101%"), {"a": 10, "b": 40}),
        (claim("auroc", "-0.1"), {"a": 10, "b": 40}),
        (claim("auroc", "0.8", where={"k": 1}), {"a": 10, "b": 40}),
        (claim("auroc", "0.8"), {"a": 10, "b": 40, "c": 5}),
        (claim("brier", "0.1"), {"a": 10, "b": 40}),
    ],
)
def test_other_figures_have_no_interval(stated, counts):
    (verdict,) = judged(stated, counts=counts)
    assert (verdict.low, verdict.high) == (None, None)


def test_a_run_must_have_one_of_the_claimed_models():
    run = run_with(finding())
    of_net = claim("auroc", "0.75", model="net")
    of_forest = claim("auroc", "0.75", model="forest")
    reproduced, unchecked = judged(of_net, of_forest, run=run)
    assert (reproduced.verdict, reproduced.observed) == ("reproduced", finding())
    assert (unchecked.verdict, unchecked.observed) == ("not_checkable", None)
    with pytest.raises(InputError, match="No claim's `model` is one of the run's: 'net'"):
        judged(of_forest, run=run)
