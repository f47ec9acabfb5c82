import pytest
from made_up_records import failed, finding, judged

from xaudit.verdicts.criteria.explanations import (
    faithfulness,
    localisation,
    randomisation,
    stand_in,
)

SHAP = {"explainer": "shap"}
CAM = {"explainer": "cam"}
ABOVE_ZERO = (0.1, 0.001, 0.2)
AROUND_ZERO = (0.1, 0, 0.2)
BELOW_ZERO = (-0.1, -0.2, 0)
REFLECTS = {"holds": "reflects", "fails": "does not reflect", "unknown": "is not shown to reflect"}


@pytest.mark.parametrize(
    ("score", "gain", "outcome"),
    [
        ((0.3, 0.26, 0.4), ABOVE_ZERO, "holds"),
        ((0.3, 0.25, 0.4), ABOVE_ZERO, "unknown"),
        ((0.2, 0.1, 0.25), ABOVE_ZERO, "fails"),
        ((0.3, 0.26, 0.4), AROUND_ZERO, "unknown"),
        ((0.3, 0.26, 0.4), BELOW_ZERO, "fails"),
        ((0.3, 0.26, 0.4), None, "unknown"),
        ((0.2, 0.1, 0.25), None, "fails"),
    ],
)
def test_faithfulness_on_a_table(score, gain, outcome):
    findings = [
        finding("faithfulness", *score, where=SHAP),
        finding("faithfulness_of_one_ranking", 0.15, where=SHAP),
        finding("faithfulness_gain", -1, where=CAM),
    ]
    if gain:
        findings.append(finding("faithfulness_gain", *gain, where=SHAP))
    figure = "{:.2f} ({:.2f} to {:.2f})".format(*score)
    text = (
        f"'shap' {REFLECTS[outcome]} what the model uses in each case: faithfulness {figure}, "
        "against 0 at random and 0.15 for one ranking for all."
    )
    assert judged(faithfulness, *findings) == [(outcome, text)]


@pytest.mark.parametrize(("low", "outcome"), [(0.01, "holds"), (0, "unknown")])
def test_a_heatmap_need_only_beat_zero_and_its_displaced_self(low, outcome):
    findings = [
        finding("faithfulness", 0.1, low, 0.2, where=CAM, control=0.05),
        finding("faithfulness_gain", *ABOVE_ZERO, where=CAM),
    ]
    text = (
        f"'cam' {REFLECTS[outcome]} what the model uses in each case: faithfulness 0.10 "
        f"({low:.2f} to 0.20), against 0.05 for the same map displaced."
    )
    assert judged(faithfulness, *findings) == [(outcome, text)]


def test_a_model_without_an_explainer_is_unknown():
    cause = failed("faithfulness", "no explainer was named", "not_run")
    assert judged(faithfulness, cause) == [("unknown", "No explainer was named.")]


@pytest.mark.parametrize(
    ("criterion", "metric"),
    [(faithfulness, "faithfulness"), (localisation, "iou"), (randomisation, "randomisation")],
)
def test_an_explainer_without_a_figure_is_named(criterion, metric):
    assert judged(criterion, failed(metric, where=CAM)) == [
        ("unknown", "For 'cam', crashed (ValueError).")
    ]


@pytest.mark.parametrize(
    ("gain", "outcome", "verb"),
    [
        (ABOVE_ZERO, "holds", "beats"),
        (AROUND_ZERO, "unknown", "is not shown to beat"),
        (BELOW_ZERO, "fails", "does not beat"),
        (None, "unknown", "is not shown to beat"),
    ],
)
def test_localisation(gain, outcome, verb):
    findings = [
        finding("iou", 0.4, 0.3, 0.5, where=CAM, control=0.2),
        finding("iou_gain", -1, where=CAM | {"versus": "mean region"}),
    ]
    if gain:
        findings.append(finding("iou_gain", *gain, where=CAM | {"versus": "central blob"}))
    text = f"'cam' {verb} a central blob that ignores the image: IoU 0.40 (0.30 to 0.50), against 0.20."
    assert judged(localisation, *findings) == [(outcome, text)]


@pytest.mark.parametrize(
    ("likeness", "outcome", "words"),
    [
        ((0.7, 0.6, 0.79), "holds", "depends on the network's weights"),
        ((0.7, 0.6, 0.8), "unknown", "may ignore the network's weights"),
        ((0.9, 0.8, 1), "unknown", "may ignore the network's weights"),
        ((0.9, 0.81, 1), "fails", "ignores the network's weights, and so explains nothing"),
    ],
)
def test_randomisation(likeness, outcome, words):
    figure = "{:.2f} ({:.2f} to {:.2f})".format(*likeness)
    text = f"'cam' {words}: correlation {figure} after they are scrambled."
    assert judged(randomisation, finding("randomisation", *likeness, where=CAM)) == [
        (outcome, text)
    ]


@pytest.mark.parametrize(
    ("agreement", "outcome", "verb"),
    [
        ((0.9, 0.81, 1), "holds", "speaks"),
        ((0.9, 0.8, 1), "unknown", "may not speak"),
        ((0.7, 0.6, 0.8), "fails", "does not speak"),
    ],
)
def test_the_stand_in(agreement, outcome, verb):
    figure = "{:.2f} ({:.2f} to {:.2f})".format(*agreement)
    findings = [failed("stand_in_agreement"), finding("stand_in_agreement", *agreement)]
    assert judged(stand_in, *findings) == [
        ("unknown", "Crashed (ValueError)."),
        (outcome, f"The head that Grad-CAM uses {verb} for the real model: agreement {figure}."),
    ]
