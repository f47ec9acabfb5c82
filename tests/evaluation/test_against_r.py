"""Values that R computed from the same predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import predictions
from scipy.special import ndtri

import xaudit
from xaudit.evaluation import metrics
from xaudit.evaluation.checks.model_comparison import mcnemar
from xaudit.evaluation.estimates import estimate
from xaudit.evaluation.intervals import unpaired_difference, wilson, with_holm
from xaudit.evaluation.predictions import Sample

MODELS = ["lr_full", "lr_glucose", "lr_overfit", "lr_rounded"]
Z = ndtri(0.975)


@pytest.fixture(scope="module")
def r(data):
    return json.loads((data / "r_reference/expected.json").read_text())


@pytest.fixture(scope="module")
def pima(data, r):
    known = r["files"]["pima.csv"]
    thresholds = known["net_benefit"]["lr_full"]["thresholds"]
    path = data / "r_reference/pima.csv"
    return xaudit.score(path, MODELS, label="label", decision_thresholds=thresholds), known


def assert_matches(leaf, **ours):
    for key, value in ours.items():
        tolerance = leaf["abs_tol"]
        tolerance = tolerance[key] if isinstance(tolerance, dict) else tolerance
        assert value == pytest.approx(leaf[key], abs=tolerance), key


def area(table, column, subjects=None):
    sample = Sample.plain(predictions(table.label, table[column], subjects))
    return estimate(metrics.auroc, sample)


@pytest.mark.parametrize("file", ["asah.csv", "pima.csv"])
def test_auroc_and_paired_delong(data, r, file):
    table, known = pd.read_csv(data / "r_reference" / file), r["files"][file]
    for column, leaf in known["auc"].items():
        found = area(table, column)
        assert_matches(leaf, auc=found.value, variance=found.standard_error**2)
    for pair, leaf in known["delong_paired"].items():
        found = xaudit.score(table, pair.split("__vs__"), label="label", resamples=200)
        (gap,) = found.select("auroc_difference", versus=...)
        assert_matches(leaf, diff=gap.value, p=gap.p, diff_ci95=[gap.low, gap.high])


def test_unpaired_delong(data, r):
    table = pd.read_csv(data / "r_reference/asah.csv")
    known = r["files"]["asah.csv"]["delong_unpaired_by_group"]
    for column in set(known) & set(table):
        sides = (table[table.group == known[key]] for key in ("group_1", "group_2"))
        gap = unpaired_difference(*(area(side, column) for side in sides))
        assert_matches(known[column], D=gap.value / gap.standard_error, df=gap.dof, p=gap.p())
    assert set(known) & set(table)


def test_clustered_auroc(data, r):
    table = pd.read_csv(data / "r_reference/retinopathy_clustered.csv")
    areas = [area(table, name, pd.factorize(table.cluster)[0]) for name in ("risk", "lr")]
    result = xaudit.score(table, ["risk", "lr"], label="label", subject="cluster")
    assert_matches(
        r["files"]["retinopathy_clustered.csv"]["obuchowski"],
        auc=[each.value for each in areas],
        variance=[each.standard_error**2 for each in areas],
        p=result.finding("auroc_difference", versus="lr").p,
    )


def test_three_classes(data, r):
    known = r["files"]["pbc_3class.csv"]
    proba = {name: f"p_{name}" for name in known["one_vs_rest"]}
    result = xaudit.score(data / "r_reference/pbc_3class.csv", label="label", proba=proba)
    assert_matches(known["hand_till"], value=result.finding("auroc_hand_till").value)
    assert_matches(known["macro_ovr"], value=result.finding("auroc").value)
    assert_matches(known["brier_sum_over_classes"], value=result.finding("brier").value)
    for name, leaf in known["one_vs_rest"].items():
        assert_matches(leaf, auc=result.finding("auroc", class_=name).value)


def test_calibration(pima):
    result, known = pima
    for model, leaves in known["calibration"].items():
        if result.finding("calibration_slope", model).note:
            assert model == "lr_rounded"  # R drops probabilities of 0 and 1, or fails on them
        else:
            slope = result.finding("calibration_slope", model)
            level = result.finding("calibration_in_the_large", model)
            assert_matches(
                leaves["recalibration"], slope=slope.value, slope_ci95=[slope.low, slope.high]
            )
            assert_matches(
                leaves["calibration_in_the_large"], value=level.value, ci95=[level.low, level.high]
            )
        z = result.finding("spiegelhalter_z", model)
        assert_matches(leaves["spiegelhalter"], z=z.value, p=z.p)
        assert_matches(leaves["brier"], value=result.finding("brier", model).value)


def test_net_benefit(pima):
    result, known = pima
    for model, leaf in known["net_benefit"].items():
        found = [result.finding("net_benefit", model, threshold=t) for t in leaf["thresholds"]]
        assert_matches(leaf, model=[each.value for each in found])
        assert [each.control for each in found] == pytest.approx(np.clip(leaf["treat_all"], 0, 1))


def test_mcnemar_and_cochran(data, pima):
    result, known = pima
    for pair, leaves in known["mcnemar_at_0.5"].items():
        first, second = pair.split("__vs__")
        assert_matches(
            leaves["exact"], p=result.finding("accuracy_difference", first, versus=second).p
        )
    leaf = known["cochran_q_at_0.5"]
    q = xaudit.score(data / "r_reference/pima.csv", leaf["models"], label="label").finding(
        "cochran_q"
    )
    assert_matches(leaf, Q=q.value, p=q.p)


def test_wilson_mcnemar_and_holm_from_tables(r):
    for row in r["tables"]["proportions"]:
        assert_matches(row["wilson"], ci95=wilson(row["k"] / row["n"], row["n"], Z))
    for row in r["tables"]["mcnemar"]:
        first = np.repeat([1, 0, 1], [row["only_first_correct"], row["only_second_correct"], 1])
        second, labels = np.append(1 - first[:-1], 1), np.ones_like(first)
        assert_matches(
            row["exact"], p=mcnemar(predictions(labels, first), predictions(labels, second))
        )
    leaf = r["tables"]["p_adjust"]
    family = with_holm([xaudit.Finding(metric="m", value=0, p=p) for p in leaf["p"]])
    assert_matches(leaf, holm=[each.p_adjusted for each in family])
