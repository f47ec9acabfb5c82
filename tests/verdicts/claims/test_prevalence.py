from fractions import Fraction

import pytest
from made_up_claims import claim

from xaudit.verdicts.claims.arithmetic import Table
from xaudit.verdicts.claims.prevalence import prevalence_conflicts, prevalence_range
from xaudit.verdicts.claims.printed import FAR, Printed
from xaudit.verdicts.claims.stated import StatedSet

OUTSIDE = (
    "With two classes, accuracy lies between sensitivity and specificity, and this one does not."
)


def figures(accuracy, recall="0.90", specificity="0.50"):
    return [claim("accuracy", accuracy), claim("recall", recall), claim("specificity", specificity)]


def conflicts(*models, **test_set):
    """The models are named m0, m1 and so on, and their claims are at positions from 0, 10 and so on."""
    tables = {
        f"m{index}": Table(dict(enumerate(claims, start=10 * index)), StatedSet(**test_set))
        for index, claims in enumerate(models)
    }
    return prevalence_conflicts(tables)


@pytest.mark.parametrize(
    ("accuracy", "recall", "specificity", "low", "high"),
    [
        # (0.595 − 0.51) / (0.91 − 0.51) and (0.61 − 0.495) / (0.895 − 0.495)
        ("0.60", "0.90", "0.50", Fraction(85, 400), Fraction(115, 400)),
        ("0.60", "0.50", "0.90", Fraction(285, 400), Fraction(315, 400)),
    ],
)
def test_the_prevalence_that_three_figures_imply(accuracy, recall, specificity, low, high):
    assert prevalence_range(*map(Printed.parse, (accuracy, recall, specificity))) == (low, high)


@pytest.mark.parametrize(
    ("accuracy", "recall", "specificity", "low", "high"),
    [
        ((8, 9), (6, 7), (5, 6), Fraction(3, 2), FAR),
        ((3, 4), (6, 7), (5, 6), -FAR, Fraction(-1, 2)),
        ((3, 4), (5, 6), (6, 7), Fraction(3, 2), FAR),
        ((8, 9), (5, 6), (6, 7), -FAR, Fraction(-1, 2)),
        ((6, 7), (6, 7), (5, 6), 0, FAR),
        ((5, 6), (6, 7), (5, 6), -FAR, 1),
    ],
)
def test_recall_and_specificity_whose_ranges_touch(accuracy, recall, specificity, low, high):
    ranges = [
        Printed(Fraction(start, 10), Fraction(start, 10), Fraction(end, 10))
        for start, end in (accuracy, recall, specificity)
    ]
    assert prevalence_range(*ranges) == (low, high)


@pytest.mark.parametrize(
    ("accuracy", "impossible"),
    [("0.493", True), ("0.494", False), ("0.7", False), ("91/100", False), ("0.911", True)],
)
def test_accuracy_lies_between_recall_and_specificity(accuracy, impossible):
    """Those reach from 0.495 to 0.91."""
    expected = dict.fromkeys([0, 1, 2], ("impossible", OUTSIDE)) if impossible else {}
    assert conflicts(figures(accuracy)) == expected


@pytest.mark.parametrize("pair", [("0.50", "51/100"), ("51/100", "0.50")])
def test_ranges_that_only_touch_still_confine_accuracy(pair):
    assert conflicts(figures("0.9", *pair))[0].reason == OUTSIDE


def test_two_models_must_imply_one_prevalence():
    reason = (
        "With two classes, the figures of 'm0' imply a prevalence of 0.212 to 0.287, and those of "
        "'m1' 0.713 to 0.787. It could be true if the models had "
        "different test sets."
    )
    expected = dict.fromkeys([0, 1, 2, 10, 11, 12], ("impossible", reason))
    assert conflicts(figures("0.60"), figures("0.80")) == expected


@pytest.mark.parametrize(("other", "in_conflict"), [("625/1000", False), ("0.626", True)])
def test_prevalences_may_just_meet(other, in_conflict):
    """0.61 − 0.495 of 0.4 is the first model's most, and 0.625 − 0.51 of 0.4 the second's least."""
    assert bool(conflicts(figures("0.60"), figures(other))) is in_conflict
    assert bool(conflicts(figures(other), figures("0.60"))) is in_conflict


def test_a_model_keeps_its_first_conflict_and_an_impossible_one_accuses_no_other():
    rulings = conflicts([], figures("0.99"), figures("0.60"), figures("0.70"), figures("0.80"))
    assert rulings[10].reason == OUTSIDE
    assert rulings[20] == rulings[30]
    assert "'m2'" in rulings[40].reason and "'m4'" in rulings[40].reason
    assert "'m1'" not in rulings[20].reason


@pytest.mark.parametrize(
    ("claims", "test_set"),
    [
        (figures("0.99"), {"counts": {"a": 5, "b": 5}}),
        (figures("0.99"), {"classes": ["a", "b", "c"]}),
        (figures("0.99", recall="0.5"), {}),
        (figures("> 0.99"), {}),
        (figures("0.99")[:2], {}),
        ([*figures("0.99")[:2], claim("specificity", "0.50", "a")], {}),
        ([*figures("0.99")[:2], claim("specificity", "0.50", average="macro")], {}),
    ],
)
def test_where_no_prevalence_is_implied(claims, test_set):
    assert conflicts(claims, **test_set) == {}


def test_two_named_classes_imply_one():
    assert conflicts(figures("0.99"), classes=["a", "b"])[0].reason == OUTSIDE
