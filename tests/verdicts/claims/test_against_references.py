"""The verdicts of arithmetic, against real matrices, brute force and mlscorecheck."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims, StatedSet, VerbatimClaim

ROUNDINGS = (ROUND_HALF_UP, ROUND_DOWN)


def figures(matrix):
    """By (metric, class), straight from the definitions. No class means macro; 0/0 is left out."""
    matrix = np.array(matrix)
    total = int(matrix.sum())
    values = {}
    for index in range(len(matrix)):
        hits = int(matrix[index, index])
        actual = int(matrix[index].sum())
        predicted = int(matrix[:, index].sum())
        rates = {
            "recall": (hits, actual),
            "precision": (hits, predicted),
            "f1": (2 * hits, actual + predicted),
            "specificity": (total - actual - predicted + hits, total - actual),
        }
        for metric, (numerator, denominator) in rates.items():
            if denominator:
                values[metric, f"c{index}"] = Fraction(numerator, denominator)
    for metric in ("recall", "f1"):
        by_class = [values[metric, f"c{index}"] for index in range(len(matrix))]
        values[metric, None] = sum(by_class) / len(matrix)
    values["accuracy", None] = Fraction(int(matrix.trace()), total)
    return values


def printed(value, digits, rounding=ROUND_HALF_UP):
    decimal = Decimal(value.numerator) / value.denominator
    return str(decimal.quantize(Decimal(10) ** -digits, rounding))


def verdicts(values, counts):
    """Under the definitions of `figures` alone, as if a program had printed the values."""
    claims = []
    for (metric, name), value in values.items():
        average = None if name or metric == "accuracy" else "macro"
        claims.append(VerbatimClaim(metric=metric, value=value, average=average, **{"class": name}))
    test_set = StatedSet(counts={f"c{index}": int(count) for index, count in enumerate(counts)})
    return [verdict.verdict for verdict in judge(Claims(test_set=test_set, claim=claims))]


@settings(max_examples=60)
@given(st.integers(2, 4), st.sampled_from([3, 30, 3000]), st.integers(1, 4), st.randoms())
def test_a_real_matrix_is_never_impossible(size, most, digits, rng):
    least = np.eye(size, dtype=int).tolist()
    matrix = np.array([[rng.randint(cell, most) for cell in row] for row in least])
    chosen = rng.sample(list(figures(matrix).items()), 6)
    values = {key: printed(value, digits, rng.choice(ROUNDINGS)) for key, value in chosen}
    assert "impossible" not in verdicts(values, matrix.sum(axis=1))


def all_matrices(counts):
    rows = [
        [row for row in product(range(count + 1), repeat=len(counts)) if sum(row) == count]
        for count in counts
    ]
    return product(*rows)


def could_print(true_figures, values):
    return all(
        text in [printed(true_figures.get(key, Fraction(0)), 2, how) for how in ROUNDINGS]
        for key, text in values.items()
    )


@pytest.mark.parametrize("counts", [(7, 5), (3, 2, 3)])
def test_small_tables_get_the_verdict_of_brute_force(counts):
    every = [figures(matrix) for matrix in all_matrices(counts)]
    rng = np.random.default_rng(0)
    outcomes = set()
    for _ in range(60):
        # Each figure is true of some matrix, but not always of the same one.
        sources = [every[index] for index in rng.integers(len(every), size=2)]
        keys = [key for key in sources[0] if all(0 < source.get(key, 0) < 1 for source in sources)]
        chosen = [keys[index] for index in rng.permutation(len(keys))[:3]]
        values = {key: printed(sources[turn % 2][key], 2) for turn, key in enumerate(chosen)}
        if not values:
            continue
        possible = any(could_print(true_figures, values) for true_figures in every)
        given_verdicts = set(verdicts(values, counts))
        assert (given_verdicts == {"consistent"}) == possible
        assert ("impossible" in given_verdicts) != possible
        outcomes.add(possible)
    assert outcomes == {True, False}


def test_ten_classes_and_100_000_cases_are_answered():
    matrix = np.random.default_rng(0).integers(50, 200, (10, 10)) + 8800 * np.eye(10, dtype=int)
    values = {key: printed(value, 3) for key, value in figures(matrix).items()}
    assert set(verdicts(values, matrix.sum(axis=1))) <= {"consistent", "not_checkable"}
    assert "impossible" in verdicts(values | {("accuracy", None): "0.950"}, matrix.sum(axis=1))


def test_two_classes_agree_with_mlscorecheck():
    from mlscorecheck.check.binary import check_1_testset_no_kfold

    keys = {"acc": ("accuracy", None), "sens": ("recall", "c1"), "spec": ("specificity", "c1")}
    rng = np.random.default_rng(0)
    for _ in range(25):
        true_negatives = rng.integers(40, 70)
        hits = rng.integers(20, 45)
        stated = figures([[true_negatives, 70 - true_negatives], [45 - hits, hits]])
        stated["accuracy", None] += Fraction(int(rng.integers(-1, 2)), 115)
        values = {key: printed(stated[key], 4) for key in keys.values()}
        scores = {name: float(values[key]) for name, key in keys.items()}
        theirs = check_1_testset_no_kfold({"p": 45, "n": 70}, scores, eps=1e-4)
        assert ("impossible" in verdicts(values, (70, 45))) == theirs["inconsistency"]
