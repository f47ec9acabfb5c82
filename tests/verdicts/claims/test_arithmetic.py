from fractions import Fraction
from types import SimpleNamespace

import pytest
from made_up_claims import claim, table

from xaudit.verdicts.claims import arithmetic, matrices
from xaudit.verdicts.claims.matrices import Found
from xaudit.verdicts.claims.readings import Meaning
from xaudit.verdicts.claims.ruling import Ruling

THREE = {"a": 10, "b": 20, "c": 40}


def verdicts(*claims, **test_set):
    rulings = table(*claims, **test_set).rulings()
    return [rulings[position].verdict for position in range(len(claims))]


def reason(*claims, **test_set):
    """That of the first claim."""
    return table(*claims, **test_set).rulings()[0].reason


@pytest.fixture
def searches(monkeypatch):
    """The searches that are asked for, none of which finds a matrix."""
    asked = []

    def find(figures, cases, budget):
        asked.append(SimpleNamespace(figures=figures, counts=cases.counts, total=cases.total))
        return Found(False)

    monkeypatch.setattr(matrices, "find", find)
    return asked


def test_unlisted_classes_are_those_that_the_claims_name():
    claims = [claim("f1", "0.9", name) for name in ("ad", "CN", None, "AD")]
    assert table(*claims).readings.classes == ["AD", "CN"]


@pytest.mark.parametrize(
    ("stated", "test_set", "cases"),
    [
        (claim("accuracy", "0.9"), {"cases": 7}, 7),
        (claim("recall", "0.9", "B"), {"counts": THREE}, 20),
        (claim("specificity", "0.9", "b"), {"counts": THREE}, 50),
        (claim("recall", "0.9"), {"counts": THREE, "positive": "c"}, 40),
        (claim("recall", "0.9", "a"), {"counts": THREE, "positive": "c"}, 10),
        (claim("recall", "0.9", average="macro"), {"counts": THREE, "positive": "c"}, None),
        (claim("recall", "0.9"), {"counts": THREE}, None),
        (claim("recall", "0.9", "a"), {"cases": 70}, None),
        (claim("precision", "0.9", "a"), {"counts": THREE}, None),
    ],
)
def test_the_cases_of_which_a_figure_is_a_count(stated, test_set, cases):
    assert table(stated, **test_set).cases_behind(0) == cases


@pytest.mark.parametrize(
    ("test_set", "slack"),
    [
        ({"cases": 70, "folds": 5}, "0"),
        ({"counts": THREE, "folds": 5}, "0"),
        ({"counts": {"a": 11, "b": 39}, "folds": 5}, "0.1"),
        ({"counts": {"a": 10, "b": 6}, "folds": 5}, "0.3125"),
        ({"cases": 103, "folds": 5}, "0.048544"),  # 5/103 is 0.0485437
    ],
)
def test_a_mean_over_unequal_folds_may_differ_from_the_pooled_figure(test_set, slack):
    stated = claim("accuracy", "0.80 ± 0.1")
    pooled = table(stated, **test_set).pooled(stated, Meaning("accuracy", "all"))
    assert pooled.low == Fraction("0.795") - Fraction(slack)
    assert pooled.high == Fraction("0.81") + Fraction(slack)


def test_a_mean_over_runs_or_of_an_unknown_count_is_not_tested():
    untested = {
        0: Ruling("not_checkable", "It is a mean over runs, which need not be a whole count.")
    }
    assert table(claim("accuracy", "0.85 ± 0.02"), cases=10).rulings() == untested
    assert table(claim("f1", "0.85"), cases=10, folds=5).rulings() == untested


def test_nothing_is_tested_without_the_number_of_cases():
    rulings = table(claim("accuracy", "0.85")).rulings()
    assert rulings == {0: Ruling("not_checkable", "The number of test cases is not stated.")}


def test_a_figure_must_be_a_whole_count():
    assert reason(claim("recall", "0.87", "a"), counts={"a": 50, "b": 9}) == (
        "It is 43.5 of 50 cases, which is no whole count: 43 is 86.000% and 44 is 88.000%. "
        "It could be true of another number of cases, or as a mean over folds or runs."
    )


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ("0.13", "consistent"),  # 1/8, rounded
        ("0.12", "consistent"),  # 1/8, cut off
        ("0.11", "impossible"),
        ("0.14", "impossible"),
        ("0.00", "consistent"),
        ("< 0.1", "consistent"),
        ("1.00", "consistent"),
    ],
)
def test_the_accuracies_of_eight_cases(value, verdict):
    assert verdicts(claim("accuracy", value), cases=8) == [verdict]


def test_a_consistent_figure_is_not_called_verified():
    assert reason(claim("accuracy", "0.5"), cases=1000) == (
        "Some confusion matrix of 1,000 cases gives it. That does not verify it."
    )


# Accuracy is 1/4 × [0.795, 0.81) + 3/4 × [0.595, 0.61) = [0.645, 0.66).
RECALLS = [claim("recall", "0.80", "a"), claim("recall", "0.60", "b")]
QUARTER = {"a": 1000, "b": 3000}


@pytest.mark.parametrize(
    ("accuracy", "refuted"), [("0.644", True), ("0.645", False), ("66/100", False), ("0.661", True)]
)
def test_accuracy_is_the_weighted_mean_of_the_recalls(accuracy, refuted):
    by_recalls = (
        "The classes' recalls average 65.00%, which accuracy must equal. "
        "It could be true with other class sizes, or if they come from another run."
    )
    assert (reason(claim("accuracy", accuracy), *RECALLS, counts=QUARTER) == by_recalls) is refuted


def test_no_recall_counts_for_more_than_1():
    """1/4 × at most 1 + 3/4 × under 0.61 is under 0.7075."""
    claims = [claim("accuracy", "0.709"), claim("recall", "100.4%", "a"), RECALLS[1]]
    assert "average 70.00%" in reason(*claims, counts=QUARTER)


@pytest.mark.parametrize(
    ("claims", "test_set"),
    [
        ([claim("accuracy", "0.9"), RECALLS[0]], {"counts": QUARTER}),
        ([claim("accuracy", "0.9"), RECALLS[0], claim("f1", "0.6", "b")], {"counts": QUARTER}),
        ([claim("accuracy", "0.9"), *RECALLS], {"cases": 4000}),
        ([claim("accuracy", "0.9"), *RECALLS], {"counts": QUARTER, "folds": 5}),
        ([claim("accuracy", "0.9", "a"), *RECALLS], {"counts": QUARTER}),
        ([claim("f1", "0.9"), *RECALLS], {"counts": QUARTER}),
    ],
)
def test_the_mean_of_recalls_is_used_only_where_it_must_hold(claims, test_set, searches):
    assert reason(*claims, **test_set).startswith("No confusion matrix")


def test_only_the_claims_in_a_conflict_are_impossible():
    """With two classes, one's recall is the other's specificity. That is broken twice."""
    claims = [
        claim("recall", "0.80", "a"),
        claim("accuracy", "0.50"),
        claim("specificity", "0.60", "b"),
        claim("specificity", "0.10", "a"),
        claim("recall", "0.20", average="micro"),
    ]
    rulings = table(*claims, counts={"a": 10, "b": 10}).rulings()
    assert rulings[0] == rulings[2]
    assert rulings[0].reason == (
        "No confusion matrix of 20 cases gives: recall of 'a' 0.80; specificity of 'b' 0.60. "
        "They could be true without any one of them."
    )
    assert rulings[1] == rulings[4]
    assert "accuracy 0.50; micro recall 0.20." in rulings[1].reason
    assert rulings[3].verdict == "consistent"


@pytest.mark.parametrize(
    ("stated", "test_set", "ways"),
    [
        (  # 2/3 needs two hits, or many runs
            claim("precision", "2/3", "a"),
            {"counts": {"a": 1, "b": 3}},
            "with other class sizes, or as a mean over many runs",
        ),
        (  # 100 runs of two cases have at most 199 in one class
            claim("recall", "1/200", "a"),
            {"cases": 2},
            "with more classes than were tried",
        ),
        (
            claim("recall", "1/199", "a"),
            {"cases": 2, "classes": ["a", "b"]},
            "as a mean over many runs",
        ),
        (
            claim("precision", "1/999"),
            {"counts": {"no": 1, "yes": 1}, "positive": "yes"},
            "if not about the class 'yes'",
        ),
    ],
)
def test_a_conflict_names_the_assumptions_that_it_rests_on(stated, test_set, ways):
    assert reason(stated, **test_set).endswith(f"{stated}. They could be true {ways}.")


def test_a_conflict_may_have_no_way_out():
    assert reason(claim("precision", "1/999", "a"), counts={"a": 1, "b": 1}) == (
        "No confusion matrix of 2 cases gives: precision of 'a' 1/999."
    )


@pytest.mark.parametrize(("cases", "totals"), [(99_999, [99_999, 9_999_900]), (100_000, [100_000])])
def test_many_runs_are_tried_only_for_a_small_test_set(cases, totals, searches):
    table(claim("f1", "0.9", "a"), cases=cases, classes=["a", "b"]).rulings()
    assert [search.total for search in searches] == totals


@pytest.mark.parametrize(("named", "class_counts"), [("a", [2, 3, 4, 5]), ("abc", [3, 4, 5, 6])])
def test_up_to_three_more_classes_are_tried(named, class_counts, searches):
    table(*(claim("f1", "0.9", name) for name in named), cases=100_000).rulings()
    assert [len(search.counts) for search in searches[:4]] == class_counts
    assert {len(search.counts) for search in searches} == set(class_counts)


@pytest.mark.parametrize(
    ("stated", "classes", "readings"),
    [
        (claim("f1", "0.9"), ["a", "b"], [0, 1, "macro", "weighted", "micro"]),
        (claim("f1", "0.9"), ["a", "b", "c"], ["macro", "weighted", "micro", 0, 1, 2]),
        (claim("f1", "0.9"), ["no", "yes"], [1, 0, "macro", "weighted", "micro"]),
        (claim("f1", "0.9", "no"), ["no", "yes"], [0]),
        (claim("f1", "0.9", average="weighted"), ["no", "yes"], ["weighted"]),
        (claim("accuracy", "0.9"), ["a", "b"], ["all"]),
        (claim("balanced_accuracy", "0.9"), ["no", "yes"], ["all"]),
    ],
)
def test_a_figure_without_a_class_is_tried_under_each_reading(stated, classes, readings, searches):
    table(stated, cases=100_000, classes=classes).rulings()
    assert [search.figures[0].of for search in searches] == readings


def test_a_table_without_a_budget_is_not_checkable(monkeypatch):
    monkeypatch.setattr(arithmetic, "_EFFORT_FOR_VERDICTS", 0)
    assert table(claim("f1", "0.9"), counts=THREE).rulings()[0] == Ruling(
        "not_checkable", "The search for a confusion matrix reached its limit."
    )


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [([False, None], "not_checkable"), ([None, False, True], "consistent")],
)
def test_a_search_that_reaches_its_limit_refutes_nothing(answers, verdict, monkeypatch):
    answers = iter(answers)
    monkeypatch.setattr(matrices, "find", lambda *arguments: Found(next(answers, False)))
    assert verdicts(claim("f1", "0.9"), counts=THREE) == [verdict]
