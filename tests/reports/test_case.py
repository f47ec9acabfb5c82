from dataclasses import replace

import numpy as np
import pytest
import skops.io
from helpers import cli
from sklearn.svm import SVC

from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort, write_cohort
from xaudit.reports.case import Case, page
from xaudit.reports.document import Paragraph

CASE = Case(
    row=3,
    model="m",
    origin="Fitted.",
    probabilities={"well": 0.3, "ill": 0.7},
    predicted="ill",
    values={"age": "80"},
)
SPEC = """
[data]
table = "patients.csv"
label = "diagnosis"
subject = "subject"
image = "image"
regions = "boxes.csv"

[models.m]
recipe = "hxai"
params = { backbone = "test_efficientnet@untrained", size = [64, 64], trees = 5, stacking_folds = 2 }
"""


def paragraphs(case):
    blocks = page(case).sections[-1].blocks
    return [block.text for block in blocks if isinstance(block, Paragraph)]


@pytest.mark.parametrize(
    ("probability", "words"),
    [(0.995, "over 99%"), (0.99, "99%"), (0.01, "1%"), (0.004, "under 1%")],
)
def test_a_probability_never_reads_as_certain(probability, words):
    case = replace(CASE, probabilities={"ill": probability})
    assert page(case).summary.headline.endswith(f"a probability of {words}.")


def test_shapley_values_lead_from_the_background_to_the_prediction():
    case = replace(CASE, shapley={"age": -0.1, "whole_scan": 0.3})
    assert paragraphs(case) == [
        "For a typical background case, the probability of 'ill' is 50%. Here, the whole scan "
        "raises it by 30.0 points; age = 80 lowers it by 10.0 points."
    ]


def test_an_svms_margin_is_not_shown_as_a_probability(tmp_path):
    patients = dementia_cohort(60)[["diagnosis", "age", "memory_score"]].dropna()
    patients.to_csv(tmp_path / "patients.csv", index=False)
    model = SVC().fit(patients[["age", "memory_score"]], patients["diagnosis"])
    skops.io.dump(model, tmp_path / "svc.skops")
    spec = tmp_path / "audit.toml"
    spec.write_text(
        '[data]\ntable = "patients.csv"\nlabel = "diagnosis"\n[models.m]\nload = "svc.skops"'
    )
    assert cli("explain", spec, "--case", 1, "--out", tmp_path / "c.html").exit_code == 0
    html = (tmp_path / "c.html").read_text()
    margin = model.decision_function(patients[["age", "memory_score"]][:1])[0]
    assert f"with a score of {1 / (1 + np.exp(-abs(margin))):.2f}." in html
    assert "gives no probabilities" in html
    assert "probability" not in html.lower()


def test_only_a_heatmaps_positive_part_counts_toward_the_region():
    heatmaps = {"sharp": np.array([[3.0, 1.0], [-5.0, 0.0]]), "flat": np.ones((2, 2))}
    region = np.array([[True, False], [False, False]])
    case = replace(CASE, scan=np.eye(2), heatmaps=heatmaps, region=region)
    assert paragraphs(case) == [
        "Of the sharp map, 75% lies in the annotated region, covering 25% of the image.",
        "The flat map is empty: it points to nothing in this scan.",
    ]


def test_the_page_for_one_case(tmp_path):
    write_cohort(mri_cohort(40), tmp_path)
    spec = tmp_path / "audit.toml"
    spec.write_text(SPEC)
    assert cli("explain", spec, "--case", 3, "--out", tmp_path / "c.html").exit_code == 0
    html = (tmp_path / "c.html").read_text()
    for words in ("PATIENT DATA", "SHAP waterfall", "The ventricles, found", "trained without"):
        assert words in html
    assert cli("explain", spec, "--case", 41).exit_code == 2
