from fractions import Fraction
from itertools import product

import pytest
from ortools.sat.python import cp_model

from xaudit.verdicts.claims import matrices
from xaudit.verdicts.claims.formulas import Figure
from xaudit.verdicts.claims.matrices import Budget, Cases
from xaudit.verdicts.claims.printed import Printed

NEAR = Fraction(1, 1000)
TOO_FINE_FOR_THE_SOLVER = Fraction(1, 10**11)


def printed(metric, of, text):
    return Figure(metric, of, Printed.parse(text))


def between(metric, of, low, high):
    return Figure(metric, of, Printed(low, low, high))


def exists(figures, counts, total=None):
    return matrices.find(figures, Cases(tuple(counts), total or sum(counts)), Budget(10)).exists


# These figures fix the hits and the predicted cases of the matrix [[5, 1, 0], [2, 1, 1], [0, 0, 2]].
COUNTS = [6, 4, 2]
FIXED = [
    printed("recall", 0, "5/6"),
    printed("recall", 1, "1/4"),
    printed("recall", 2, "2/2"),
    printed("precision", 0, "5/7"),
    printed("precision", 1, "1/2"),
]


@pytest.mark.parametrize(
    ("metric", "of", "value"),
    [
        ("precision", 2, "2/3"),
        ("f1", 0, "10/13"),
        ("specificity", 1, "7/8"),
        ("negative_predictive_value", 1, "7/10"),
        ("accuracy", 0, "9/12"),  # of the class against the rest
        ("accuracy", "all", "8/12"),
        ("recall", "weighted", "8/12"),
        ("f1", "micro", "8/12"),
        ("specificity", "micro", "20/24"),  # (4 + 7 + 9) / (6 + 8 + 10)
        ("recall", "macro", "25/36"),  # (5/6 + 1/4 + 1) / 3
        ("balanced_accuracy", "all", "25/36"),
        ("balanced_accuracy", 1, "9/16"),  # (1/4 + 7/8) / 2
        ("accuracy", "macro", "28/36"),  # (9 + 8 + 11) / 36
        ("kappa", "all", "5/11"),  # (12 × 8 − 56) / (144 − 56)
        ("kappa", 0, "1/2"),  # (12 × 9 − 72) / (144 − 72)
        ("prevalence", 1, "4/12"),
        ("detection_rate", 0, "5/12"),
        ("selection_rate", 0, "7/12"),
        ("no_information_rate", "all", "6/12"),
        ("precision", "macro", "79/126"),  # (5/7 + 1/2 + 2/3) / 3
        ("precision", "weighted", "40/63"),  # (6 × 5/7 + 4 × 1/2 + 2 × 2/3) / 12
        ("f1", "macro", "371/585"),  # (10/13 + 1/3 + 4/5) / 3
    ],
)
def test_a_known_matrix_gives_its_figures_and_no_others(metric, of, value):
    value = Fraction(value)
    assert exists([*FIXED, between(metric, of, value, value + NEAR)], COUNTS) is True
    assert exists([*FIXED, between(metric, of, value - NEAR, value)], COUNTS) is False
    assert exists([*FIXED, between(metric, of, value + NEAR, value + 2 * NEAR)], COUNTS) is False


@pytest.mark.parametrize("value", [Fraction(1, 4), Fraction(1, 2), Fraction(1, 6)])
@pytest.mark.parametrize("counts", [[2, 3], [None, None]])
def test_a_mean_is_exact_beyond_the_solvers_nine_decimals(value, counts):
    """Of five cases, recalls of 0 and 1/2, 0 and 1, or 0 and 1/3 give these means."""
    step = TOO_FINE_FOR_THE_SOLVER
    assert exists([between("recall", "macro", value, value + step)], counts, 5) is True
    assert exists([between("recall", "macro", value - step, value)], counts, 5) is False
    assert exists([between("recall", "macro", value + step, value + NEAR)], counts, 5) is False


def test_the_search_goes_on_after_a_matrix_that_only_nearly_fits():
    """With 6 cases a class, the mean recall is k/12. Only k = 5 is left between these ends."""
    low = Fraction(4, 12) + TOO_FINE_FOR_THE_SOLVER
    assert exists([between("recall", "macro", low, Fraction(6, 12))], [6, 6]) is True


def test_the_margins_that_pass_are_those_of_real_matrices():
    counts = [2, 1, 1]
    actual = [0, 0, 1, 2]
    real = set()
    for predicted in product(range(3), repeat=4):
        hits = [sum(a == p == k for a, p in zip(actual, predicted, strict=True)) for k in range(3)]
        real.add((*hits, predicted.count(0)))

    for margins in product(range(3), range(2), range(2), range(5)):
        *hits, predicted_first = margins
        figures = [printed("recall", k, f"{hits[k]}/{counts[k]}") for k in range(3)]
        true_negatives = 2 - predicted_first + hits[0]
        if true_negatives >= 0:
            figures.append(printed("specificity", 0, f"{true_negatives}/2"))
            assert exists(figures, counts) is (margins in real)


@pytest.mark.parametrize(
    ("of", "text", "possible"),
    [
        (1, "0.00", True),
        (1, "1.00", True),
        (1, "0.50", False),
        ("macro", "3/8", True),  # (3/4 + 0) / 2
        ("macro", "7/8", True),  # (3/4 + 1) / 2
        ("macro", "3/4", True),  # without that class
        ("macro", "5/8", False),
        ("weighted", "13/16", True),  # (3 × 3/4 + 1) / 4
    ],
)
def test_the_precision_of_a_class_that_is_never_predicted_is_0_or_1_or_left_out(of, text, possible):
    never_predicted = [printed("recall", 0, "3/3"), printed("recall", 1, "0/1")]
    assert exists([*never_predicted, printed("precision", of, text)], [3, 1]) is possible


def test_a_rate_that_is_defined_cannot_be_passed_off_as_0():
    perfect = printed("accuracy", "all", "4/4")
    assert exists([perfect, printed("precision", 0, "0.00")], [3, 1]) is False
    assert exists([perfect, printed("precision", "macro", "0.50")], [3, 1]) is False


def test_the_extremes_of_a_mean():
    assert exists([printed("f1", "macro", "0/1")], [9, 1]) is True
    assert exists([printed("f1", "weighted", "1/1")], [9, 1]) is True  # a denominator of 18


def test_a_bound_is_open_at_its_far_end():
    for of in (0, "macro"):
        assert exists([printed("recall", of, "> 0.99")], [3, 3]) is True
        assert exists([printed("recall", of, "< 0.01")], [3, 3]) is True


def test_a_class_of_unknown_size_has_at_least_one_case():
    assert exists([], [None] * 3, total=3) is True
    assert exists([], [None] * 3, total=2) is False
    assert exists([printed("recall", 0, "1/3")], [None, None], total=4) is True
    assert exists([printed("recall", 0, "1/4")], [None, None], total=4) is False


def test_classes_of_unknown_size_add_up_to_the_total():
    recalls = [printed("recall", 0, "1/2"), printed("recall", 1, "1/3")]
    possible = [total for total in range(2, 10) if exists(recalls, [None, None], total)]
    assert possible == [5, 7, 8, 9]  # 2 + 3, 4 + 3, 2 + 6 and 6 + 3


@pytest.mark.parametrize("metric", ["recall", "precision"])
def test_a_class_has_no_more_hits_than_cases_or_predictions(metric):
    assert exists([printed(metric, 0, "3/2")], [4, 8, 8]) is False


def test_a_search_needs_a_budget_and_draws_on_it():
    cases = Cases((1, 1), 2)
    assert matrices.find([], cases, Budget(0)).exists is None
    budget = Budget(1)
    assert matrices.find([], cases, budget).exists is True
    assert 0 < budget.left < 1


def test_no_clock_limits_a_search(monkeypatch):
    limits = []

    def give_up(solver, model):
        limits.append((solver.parameters.max_time_in_seconds, solver.parameters.num_workers))
        solve(solver, model)
        return cp_model.UNKNOWN

    solve = cp_model.CpSolver.solve
    monkeypatch.setattr(cp_model.CpSolver, "solve", give_up)
    assert exists([printed("recall", 0, "1/3")], [2, 2]) is None
    assert set(limits) == {(float("inf"), 1)}


def test_a_search_that_reaches_its_limit_always_spends_the_same():
    figures = [printed(metric, "macro", "0.712345") for metric in ("precision", "recall", "f1")]
    budgets = [Budget(0.02), Budget(0.02)]
    first, second = (
        matrices.find(figures, Cases((910, 570, 330, 400), 2210), each) for each in budgets
    )
    assert first.exists is second.exists is None
    assert budgets[0] == budgets[1]
