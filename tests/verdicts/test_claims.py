import itertools
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, risks, score
from hypothesis import given, settings
from hypothesis import strategies as st

import xaudit
from xaudit import InputError
from xaudit.reports.sections.claims import questions

PAPERS = Path(__file__).parents[2] / "examples/papers"


def figures(matrix):
    """By (metric, class), straight from the definitions. 0/0 is left out."""
    matrix, found = np.array(matrix).tolist(), {}
    total = sum(map(sum, matrix))
    for k, row in enumerate(matrix):
        hit, actual, called = row[k], sum(row), sum(each[k] for each in matrix)
        rates = {
            "recall": (hit, actual),
            "precision": (hit, called),
            "f1": (2 * hit, actual + called),
        }
        rates["specificity"] = total - actual - called + hit, total - actual
        found |= {(name, f"c{k}"): Fraction(*rate) for name, rate in rates.items() if rate[1]}
    for name in ("recall", "f1"):
        found[name, None] = sum(found[name, f"c{k}"] for k in range(len(matrix))) / len(matrix)
    return found | {
        ("accuracy", None): Fraction(sum(matrix[k][k] for k in range(len(matrix))), total)
    }


def printed(value, digits, rounding=ROUND_HALF_UP):
    return str(
        (Decimal(value.numerator) / value.denominator).quantize(Decimal(10) ** -digits, rounding)
    )


def verdicts(values, counts, **keys):
    claims = [
        {"metric": metric, "class": name, "value": value, **keys}
        for (metric, name), value in values.items()
    ]
    for claim in claims:
        claim |= {} if claim["class"] else {"average": "macro"}
    test_set = {"counts": {f"c{k}": int(count) for k, count in enumerate(counts)}}
    return [
        each.verdict
        for each in xaudit.claims({"test_set": test_set, "claim": claims}).results.claims
    ]


@settings(max_examples=60)
@given(st.integers(2, 4), st.sampled_from([3, 30, 3000]), st.integers(1, 4), st.randoms())
def test_a_real_matrix_is_never_impossible(size, most, digits, random):
    matrix = np.array([[random.randint(a == b, most) for a in range(size)] for b in range(size)])
    chosen = random.sample(list(figures(matrix).items()), 6)
    values = {
        key: printed(value, digits, random.choice([ROUND_HALF_UP, ROUND_DOWN]))
        for key, value in chosen
    }
    assert "impossible" not in verdicts(values, matrix.sum(axis=1))


@pytest.mark.parametrize("counts", [(7, 5), (3, 2, 3)])
def test_small_tables_get_the_verdict_of_brute_force(counts):
    rows = [
        [row for row in itertools.product(range(n + 1), repeat=len(counts)) if sum(row) == n]
        for n in counts
    ]
    every, random, outcomes = (
        [figures(matrix) for matrix in itertools.product(*rows)],
        np.random.default_rng(0),
        set(),
    )
    for _ in range(60):
        # Each figure is true of some matrix, but not always of the same one.
        sources = [every[at] for at in random.integers(len(every), size=2)]
        keys = [key for key in sources[0] if all(0 < each.get(key, 0) < 1 for each in sources)]
        values = {
            keys[at]: printed(sources[n % 2][keys[at]], 2)
            for n, at in enumerate(random.permutation(len(keys))[:3])
        }
        possible = any(
            all(
                text
                in (
                    printed(own.get(key, Fraction(0)), 2, how)
                    for how in (ROUND_HALF_UP, ROUND_DOWN)
                )
                for key, text in values.items()
            )
            for own in every
        )
        if values:
            assert (set(verdicts(values, counts)) == {"consistent"}) == possible
            assert ("impossible" in verdicts(values, counts)) != possible
            outcomes.add(possible)
    assert outcomes == {True, False}


def test_ten_classes_and_100_000_cases_are_answered():
    matrix = np.random.default_rng(0).integers(50, 200, (10, 10)) + 8800 * np.eye(10, dtype=int)
    values = {key: printed(value, 3) for key, value in figures(matrix).items()}
    assert set(verdicts(values, matrix.sum(axis=1))) <= {"consistent", "not_checkable"}
    assert "impossible" in verdicts(values | {("accuracy", None): "0.950"}, matrix.sum(axis=1))


def test_two_classes_agree_with_mlscorecheck():
    from mlscorecheck.check.binary import check_1_testset_no_kfold

    random = np.random.default_rng(0)
    for _ in range(25):
        true = figures(
            [[(a := random.integers(40, 70)), 70 - a], [45 - (b := random.integers(20, 45)), b]]
        )
        true["accuracy", None] += Fraction(int(random.integers(-1, 2)), 115)
        keys = {"acc": ("accuracy", None), "sens": ("recall", "c1"), "spec": ("specificity", "c1")}
        values = {key: printed(true[key], 4) for key in keys.values()}
        scores = {name: float(values[key]) for name, key in keys.items()}
        theirs = check_1_testset_no_kfold({"p": 45, "n": 70}, scores, eps=1e-4)["inconsistency"]
        assert ("impossible" in verdicts(values, (70, 45))) == theirs


def test_a_mean_over_folds_need_not_be_a_whole_count():
    sizes, right = [21, 21, 21, 20, 20], [21, 21, 21, 12, 11]
    claim = {"metric": "accuracy", "value": f"{np.mean(np.divide(right, sizes)):.4f}"}
    for test_set, verdict in (({}, "impossible"), ({"folds": 5}, "consistent")):
        result = xaudit.claims({"test_set": {"cases": 103} | test_set, "claim": [claim]})
        assert result.results.claims[0].verdict == verdict


def paper(name):
    return xaudit.claims(PAPERS / name / "claims.toml").results.claims


def test_the_papers_arithmetic():
    dgg = {(c.model, c.metric, c.where.get("class")): c for c in paper("dgg-xnet")}
    assert "43.5 of 50" in dgg["dgg-xnet", "recall", "normal"].reason
    assert "average 90.33%" in dgg["dgg-xnet", "accuracy", None].reason
    assert {c.verdict for c in dgg.values() if c.model != "dgg-xnet"} == {"consistent"}
    hybrid = [c for c in paper("densenet-hybrid") if c.stated in ("91.75%", "128")]
    assert [c.verdict for c in hybrid] == ["impossible"] * 4
    assert any("'logistic'" in c.reason and "'mobilenet'" in c.reason for c in paper("xai-bionet"))
    assert "impossible" not in {c.verdict for c in paper("hxai") + paper("fusion-ad")}


def test_against_a_run():
    run = score(risks())
    area = run.finding("auroc").value
    claims = [{"value": f"{area:.3f}"}, {"value": f"{area + 0.01:.3f}"}, {"value": "0.99"}]
    claims += [{"value": "0.99", "dataset": "ADNI"}, {"value": "0.99", "protocol": "5-fold"}]
    judged = xaudit.claims(
        {"claim": [{"metric": "AUC"} | each for each in claims]}, run
    ).results.claims
    assert [c.verdict for c in judged] == [
        "reproduced",
        "consistent",
        "contradicted",
        "not_checkable",
        "not_checkable",
    ]
    assert {c.observed.value for c in judged} == {area}


def test_the_command_fails_on_an_impossible_claim(tmp_path):
    done = cli("claims", PAPERS / "dgg-xnet/claims.toml", "--out", tmp_path / "out")
    assert done.exit_code == 1 and "Questions to put" in (tmp_path / "out/report.html").read_text()
    assert cli("verify", tmp_path / "out").exit_code == 0


def test_the_vendor_is_asked_about_each_model_and_about_an_overdrawn_class():
    asked = list(questions(xaudit.claims(PAPERS / "densenet-hybrid/claims.toml")))
    assert "128 test cases of ModerateDemented" in asked[0]
    assert sum("Which confusion matrix" in each for each in asked) == 4
    assert "".join(asked).count("91.75%") == 1


@settings(max_examples=200)
@given(
    st.text("0123456789.,%±<>/- e", max_size=8) | st.floats(),
    st.sampled_from(["accuracy", "f1", "auroc", "x"]),
)
def test_any_value_gets_a_verdict_or_a_clear_error(value, metric):
    try:
        result = xaudit.claims(
            {
                "test_set": {"counts": {"a": 7, "b": 5}},
                "claim": [{"metric": metric, "value": value}],
            }
        )
    except InputError as error:
        assert "claim.0" in str(error)  # noqa: PT017
    else:
        assert result.results.claims[0].reason


def test_a_run_is_read_for_the_stated_class_threshold_and_counts():
    run = score(table := risks())
    claim = {"metric": "sensitivity", "value": f"{run.finding('specificity').value:.3f}"}

    def verdict(against=run, **test_set):
        return (
            xaudit.claims({"test_set": test_set, "claim": [claim]}, against)
            .results.claims[0]
            .verdict
        )

    assert [verdict(positive=each) for each in "01"] == ["reproduced", "contradicted"]
    assert verdict(score(table, threshold=0.2), positive="0") == "not_checkable"
    assert verdict(counts={"0": int(table.y.sum()), "1": int((1 - table.y).sum())}) not in (
        "reproduced",
        "contradicted",
    )
