"""The statistics against R, on the data and values that r_reference/reference.R wrote."""

import json
from pathlib import Path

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
from xaudit.evaluation.stats.corrected_t import corrected_t
from xaudit.evaluation.stats.rank_tests import friedman, wilcoxon

FOLDER = Path(__file__).parent / "r_reference"
R = json.loads((FOLDER / "values.json").read_text())
MODELS = ["sharp", "coarse", "bold"]
PAIRS = [("sharp", "coarse"), ("sharp", "bold"), ("coarse", "bold")]
CLASSES = ["healthy", "mild", "severe"]


@pytest.fixture(scope="module")
def runs():
    """One run on each file, under the name that its values have."""
    options = {"label": "label", "resamples": 200}
    proba = {name: name for name in CLASSES}
    return {
        "independent": xaudit.score(FOLDER / "independent.csv", MODELS, **options),
        "clustered": xaudit.score(FOLDER / "clustered.csv", MODELS, subject="subject", **options),
        "three_classes": xaudit.score(FOLDER / "three_classes.csv", proba=proba, **options),
    }


def close_to(expected):
    """Relative, so that tiny p-values count too. A fit's tolerance moves their sixth digit."""
    return pytest.approx(expected, rel=1e-5, abs=0)


def assert_matches(finding, expected):
    """Compare each of the value, interval, p and adjusted p that R gives."""
    ours = {
        "value": finding.value,
        "interval": [finding.low, finding.high],
        "p": finding.p,
        "p_adjusted": finding.p_adjusted,
    }
    for key in expected.keys() - {"variance"}:
        assert ours[key] == close_to(expected[key]), (finding.metric, key)


def auroc(table, model):
    cases = predictions(table.label, table[model], table.get("subject"))
    return estimate(metrics.auroc, Sample.plain(cases))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("file", "method"), [("independent", "delong"), ("clustered", "obuchowski")]
)
def test_auroc_with_its_variance_and_interval(runs, file, method, model):
    expected = R[file][method][model]
    finding = runs[file].finding("auroc", model)
    assert_matches(finding, expected)
    assert finding.method == method
    area = auroc(pd.read_csv(FOLDER / f"{file}.csv"), model)
    assert area.standard_error**2 == close_to(expected["variance"])


@pytest.mark.parametrize(("first", "second"), PAIRS)
@pytest.mark.parametrize(
    ("file", "metric", "test"),
    [
        ("independent", "auroc_difference", "paired_delong"),
        ("independent", "accuracy_difference", "mcnemar"),
        ("clustered", "auroc_difference", "paired_obuchowski"),
        ("clustered", "accuracy_difference", "mcnemar"),
    ],
)
def test_paired_tests_with_holms_adjustment(runs, file, metric, test, first, second):
    finding = runs[file].finding(metric, first, versus=second)
    assert_matches(finding, R[file][test][f"{first}-{second}"])


@pytest.mark.parametrize("model", MODELS)
def test_unpaired_delong(model):
    table = pd.read_csv(FOLDER / "independent.csv")
    north = auroc(table[table.site == "north"], model)
    south = auroc(table[table.site == "south"], model)
    gap = unpaired_difference(north, south)
    ours = {"t": gap.value / gap.standard_error, "dof": gap.dof, "p": gap.p()}
    assert ours == close_to(R["independent"]["unpaired_delong"][model])


@pytest.mark.parametrize("file", ["independent", "clustered"])
def test_cochrans_q(runs, file):
    assert_matches(runs[file].finding("cochran_q"), R[file]["cochran_q"])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("file", "family"),
    [
        ("independent", "decisions"),  # rates with Wilson's intervals, and likelihood ratios
        ("independent", "scoring_rules"),  # Brier, log loss and Spiegelhalter's z
        ("independent", "recalibration"),  # slope and intercept with Wald errors
        ("clustered", "recalibration"),  # and with cluster-robust ones
    ],
)
def test_decisions_and_calibration(runs, file, family, model):
    for metric, expected in R[file][family][model].items():
        assert_matches(runs[file].finding(metric, model), expected)


@pytest.mark.parametrize("model", MODELS)
def test_net_benefit_and_the_better_default(runs, model):
    for expected in R["independent"]["net_benefit"][model]:
        finding = runs["independent"].finding("net_benefit", model, threshold=expected["threshold"])
        assert finding.value == close_to(expected["value"])
        assert finding.control == close_to(max(expected["treat_all"], 0))


def test_three_classes(runs):
    result = runs["three_classes"]
    expected = R["three_classes"]
    assert result.finding("auroc_hand_till").value == close_to(expected["hand_till"])
    assert result.finding("brier").value == close_to(expected["brier"])
    assert result.finding("log_loss").value == close_to(expected["log_loss"])
    areas = expected["one_against_rest"]
    for name in CLASSES:
        assert_matches(result.finding("auroc", class_=name), areas[name])
    mean_area = np.mean([area["value"] for area in areas.values()])
    assert result.finding("auroc").value == close_to(mean_area)


@pytest.fixture(scope="module")
def fold_areas():
    folds = pd.read_csv(FOLDER / "independent.csv").groupby("fold")
    return {model: np.array([auroc(fold, model).value for _, fold in folds]) for model in MODELS}


@pytest.mark.parametrize("model", MODELS)
def test_auroc_in_each_fold(fold_areas, model):
    assert fold_areas[model] == close_to(R["folds"]["areas"][model])


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_the_corrected_t_test(fold_areas, first, second):
    gaps = fold_areas[first] - fold_areas[second]
    mean_gap = corrected_t(gaps, R["folds"]["test_to_train"], sizes=(240, 240))
    finding = mean_gap.finding("fold_auroc_difference", p=mean_gap.p())
    assert_matches(finding, R["folds"]["corrected_t"][f"{first}-{second}"])


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_wilcoxon(fold_areas, first, second):
    test = wilcoxon(fold_areas[first] - fold_areas[second])
    expected = R["folds"]["wilcoxon"][f"{first}-{second}"]
    assert {"value": test.statistic, "p": test.p} == close_to(expected)


def test_friedman(fold_areas):
    test = friedman(list(fold_areas.values()))
    assert {"value": test.statistic, "p": test.p} == close_to(R["folds"]["friedman"])


@pytest.mark.parametrize("row", R["wilson"], ids=lambda row: f"{row['events']}/{row['trials']}")
def test_wilson(row):
    interval = wilson(row["events"] / row["trials"], row["trials"], ndtri(0.975))
    assert interval == pytest.approx(row["interval"], abs=1e-10)


def test_holm():
    family = with_holm([xaudit.Finding(metric="m", value=0, p=p) for p in R["holm"]["p"]])
    assert [finding.p_adjusted for finding in family] == close_to(R["holm"]["p_adjusted"])
