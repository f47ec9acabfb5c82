"""Values that R computed from predictions on public data."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import predictions
from scipy.special import ndtri

import xaudit
from xaudit.evaluation import metrics
from xaudit.evaluation.estimates import estimate
from xaudit.evaluation.intervals import unpaired_difference, wilson, with_holm
from xaudit.evaluation.predictions import Sample

MODELS = ["lr_full", "lr_glucose", "lr_overfit", "lr_rounded"]
Z = ndtri(0.975)


@pytest.fixture(scope="module")
def folder(data):
    return data / "r_reference"


@pytest.fixture(scope="module")
def r(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def r_pima(r):
    return r["files"]["pima.csv"]


@pytest.fixture(scope="module")
def pima(folder, r_pima):
    thresholds = r_pima["net_benefit"]["lr_full"]["thresholds"]
    return xaudit.score(folder / "pima.csv", MODELS, label="label", decision_thresholds=thresholds)


def assert_matches(expected, **ours):
    for key, value in ours.items():
        tolerance = expected["abs_tol"]
        if isinstance(tolerance, dict):
            tolerance = tolerance[key]
        assert value == pytest.approx(expected[key], abs=tolerance), key


def auroc(table, column, subjects=None):
    sample = Sample.plain(predictions(table.label, table[column], subjects))
    return estimate(metrics.auroc, sample)


@pytest.mark.parametrize("file", ["asah.csv", "pima.csv"])
def test_auroc_and_paired_delong(folder, r, file):
    table = pd.read_csv(folder / file)
    known = r["files"][file]
    for column, expected in known["auc"].items():
        area = auroc(table, column)
        assert_matches(expected, auc=area.value, variance=area.standard_error**2)
    for pair, expected in known["delong_paired"].items():
        result = xaudit.score(table, pair.split("__vs__"), label="label", resamples=200)
        (gap,) = result.select("auroc_difference", versus=...)
        assert_matches(expected, diff=gap.value, p=gap.p, diff_ci95=[gap.low, gap.high])


def test_unpaired_delong(folder, r):
    table = pd.read_csv(folder / "asah.csv")
    known = r["files"]["asah.csv"]["delong_unpaired_by_group"]
    first = table[table.group == known["group_1"]]
    second = table[table.group == known["group_2"]]
    columns = set(known) & set(table)
    assert columns
    for column in columns:
        gap = unpaired_difference(auroc(first, column), auroc(second, column))
        assert_matches(known[column], D=gap.value / gap.standard_error, df=gap.dof, p=gap.p())


def test_clustered_auroc(folder, r):
    table = pd.read_csv(folder / "retinopathy_clustered.csv")
    subjects, _ = pd.factorize(table.cluster)
    areas = [auroc(table, name, subjects) for name in ("risk", "lr")]
    result = xaudit.score(table, ["risk", "lr"], label="label", subject="cluster")
    assert_matches(
        r["files"]["retinopathy_clustered.csv"]["obuchowski"],
        auc=[area.value for area in areas],
        variance=[area.standard_error**2 for area in areas],
        p=result.finding("auroc_difference", versus="lr").p,
    )


def test_three_classes(folder, r):
    known = r["files"]["pbc_3class.csv"]
    proba = {name: f"p_{name}" for name in known["one_vs_rest"]}
    result = xaudit.score(folder / "pbc_3class.csv", label="label", proba=proba)
    assert_matches(known["hand_till"], value=result.finding("auroc_hand_till").value)
    assert_matches(known["macro_ovr"], value=result.finding("auroc").value)
    assert_matches(known["brier_sum_over_classes"], value=result.finding("brier").value)
    for name, expected in known["one_vs_rest"].items():
        assert_matches(expected, auc=result.finding("auroc", class_=name).value)


def test_calibration(pima, r_pima):
    for model, known in r_pima["calibration"].items():
        slope = pima.finding("calibration_slope", model)
        level = pima.finding("calibration_in_the_large", model)
        if slope.note:
            assert model == "lr_rounded"  # R drops probabilities of 0 and 1, or fails on them
        else:
            assert_matches(
                known["recalibration"], slope=slope.value, slope_ci95=[slope.low, slope.high]
            )
            assert_matches(
                known["calibration_in_the_large"], value=level.value, ci95=[level.low, level.high]
            )
        z = pima.finding("spiegelhalter_z", model)
        assert_matches(known["spiegelhalter"], z=z.value, p=z.p)
        assert_matches(known["brier"], value=pima.finding("brier", model).value)


def test_net_benefit(pima, r_pima):
    for model, expected in r_pima["net_benefit"].items():
        curve = [pima.finding("net_benefit", model, threshold=t) for t in expected["thresholds"]]
        assert_matches(expected, model=[point.value for point in curve])
        best_default = np.clip(expected["treat_all"], 0, 1)
        assert [point.control for point in curve] == pytest.approx(best_default)


def test_mcnemar(pima, r_pima):
    for pair, known in r_pima["mcnemar_at_0.5"].items():
        first, second = pair.split("__vs__")
        gap = pima.finding("accuracy_difference", first, versus=second)
        assert_matches(known["exact"], p=gap.p)


def test_cochran(folder, r_pima):
    expected = r_pima["cochran_q_at_0.5"]
    q = xaudit.score(folder / "pima.csv", expected["models"], label="label").finding("cochran_q")
    assert_matches(expected, Q=q.value, p=q.p)


def test_mcnemar_from_counts(r):
    for row in r["tables"]["mcnemar"]:
        # Both models are right about one more case of each class.
        kinds = pd.DataFrame({"label": [1, 1, 1, 0], "a": [1, 0, 1, 0], "b": [0, 1, 1, 0]})
        counts = [row["only_first_correct"], row["only_second_correct"], 1, 1]
        table = kinds.loc[kinds.index.repeat(counts)].reset_index(drop=True)
        result = xaudit.score(table, ["a", "b"], label="label", resamples=200)
        assert_matches(row["exact"], p=result.finding("accuracy_difference", versus="b").p)


def test_wilson(r):
    for row in r["tables"]["proportions"]:
        assert_matches(row["wilson"], ci95=wilson(row["k"] / row["n"], row["n"], Z))


def test_holm(r):
    expected = r["tables"]["p_adjust"]
    family = with_holm([xaudit.Finding(metric="m", value=0, p=p) for p in expected["p"]])
    assert_matches(expected, holm=[finding.p_adjusted for finding in family])
