from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from check_targets import (
    crashing,
    margins_of,
    only,
    run,
    sample_of,
    select,
    sizes,
    true_risks,
    true_risks_of_three,
    why_not,
)
from helpers import score
from sklearn import metrics as reference

from xaudit.evaluation.checks.discrimination import confusion_matrix, every_metric, roc_curves
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.metrics import METRICS

MACRO = {"average": "macro"}
CLASSES = [{"class": name} for name in "abc"]


def wheres(findings, metric):
    return [finding.where for finding in select(findings, metric)]


def test_it_declares_each_registered_metric():
    assert [measure.name for measure in every_metric.measures] == list(METRICS)


def test_two_classes_get_a_headline_each_class_and_the_macro_average():
    labels, risks = true_risks(80)
    findings = run(every_metric, sample_of(labels, risks))
    assert {finding.metric for finding in findings} == set(METRICS) - {"auroc_hand_till"}
    assert wheres(findings, "accuracy") == [{}]
    assert wheres(findings, "selection_rate") == [{}, *CLASSES[:2]]
    assert wheres(findings, "f1") == [{}, *CLASSES[:2], MACRO]
    healthy, ill = reference.f1_score(labels, risks >= 0.5, average=None)
    assert [finding.value for finding in select(findings, "f1")] == pytest.approx(
        [ill, healthy, ill, (healthy + ill) / 2]
    )


def test_the_macro_control_is_the_mean_of_the_two_classes():
    findings = run(every_metric, sample_of([0] * 6 + [1] * 2, [0, 0, 0, 0, 1, 1, 1, 1]))
    # Calling half of the cases at random gives F1 = 2 p / 2 / (p + 1 / 2) for the prevalence p.
    assert only(findings, "f1", MACRO).control == pytest.approx((0.75 / 1.25 + 0.25 / 0.75) / 2)


def test_a_metric_without_a_control_has_none_on_average(monkeypatch):
    monkeypatch.setitem(METRICS, "f1", replace(METRICS["f1"], chance=None))
    average = only(run(every_metric, sample_of(*true_risks(40))), "f1", MACRO)
    assert (average.status, average.control) == ("ok", None)


def test_three_classes_get_no_average_that_is_the_same_for_every_model():
    labels, scores = true_risks_of_three(90)
    findings = run(every_metric, sample_of(labels, scores))
    assert wheres(findings, "selection_rate") == wheres(findings, "calibration_bias") == CLASSES
    assert wheres(findings, "auroc") == [{}, *CLASSES]
    assert only(findings, "auroc_hand_till").value == pytest.approx(
        reference.roc_auc_score(labels, scores, multi_class="ovo")
    )


def test_a_model_that_ranks_backwards_is_not_flipped():
    assert (
        only(run(every_metric, sample_of([0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1])), "auroc").value == 0
    )


def test_an_average_over_a_class_that_is_never_predicted_is_undefined():
    findings = run(every_metric, sample_of([0, 0, 1, 1], [0.1] * 4))
    average = only(findings, "precision", MACRO)
    assert (average.reason, sizes(average)) == ("there are no cases predicted as class 'b'", (4, 4))


def test_a_crash_in_one_metric_costs_only_that_metric(monkeypatch):
    sample = sample_of(*true_risks(40))
    sound = run(every_metric, sample)
    monkeypatch.setitem(METRICS, "f1", crashing(METRICS["f1"]))
    findings = run(every_metric, sample)
    assert [finding.status for finding in select(findings, "f1")] == ["error"] * 4
    assert wheres(findings, "f1") == wheres(sound, "f1")
    others = [finding for finding in findings if finding.metric != "f1"]
    assert others == [finding for finding in sound if finding.metric != "f1"]


def test_the_confusion_matrix_equals_scikit_learns():
    labels, scores = true_risks_of_three(90)
    outputs = run(confusion_matrix, sample_of(labels, scores))
    counts = reference.confusion_matrix(labels, scores.argmax(axis=1))
    curves = [output for output in outputs if hasattr(output, "series")]
    assert [(curve.kind, curve.where) for curve in curves] == [
        ("confusion", where) for where in CLASSES
    ]
    assert [curve.series["count"] for curve in curves] == counts.tolist()
    cell = only(outputs, "confusion", {"class": "a", "predicted": "c"})
    assert (cell.value, cell.cases) == (counts[0, 2] / counts[0].sum(), counts[0].sum())
    assert len(select(outputs, "confusion")) == 9


def test_a_class_without_cases_has_counts_of_zero_and_no_shares():
    outputs = run(confusion_matrix, sample_of([1, 1], [0.2, 0.3]))
    curves = [output.series["count"] for output in outputs if hasattr(output, "series")]
    assert curves == [[0, 0], [2, 0]]
    assert [cell.value for cell in select(outputs, "confusion")] == [1, 0]


def test_there_is_no_confusion_without_a_threshold():
    with pytest.raises(Undefined, match="no threshold"):
        run(confusion_matrix, margins_of([0, 1], [-2, 3]))


def test_the_roc_curve_equals_scikit_learns_with_ties():
    labels, risks = true_risks(47)
    (curve,) = run(roc_curves, sample_of(labels, risks.round(1)))
    false, true, _ = reference.roc_curve(labels, risks.round(1), drop_intermediate=False)
    assert (curve.kind, curve.where) == ("roc", {})
    assert curve.series == {
        "false_positive_rate": false.round(4).tolist(),
        "recall": true.round(4).tolist(),
    }


def test_a_long_curve_is_thinned_to_200_points_at_equal_steps():
    (curve,) = run(roc_curves, sample_of(*true_risks(3000)))
    walked = np.add(curve.series["recall"], curve.series["false_positive_rate"])
    assert walked == pytest.approx(np.linspace(0, 2, 200), abs=0.001)


def test_each_class_with_cases_has_a_curve():
    scores = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]]
    curves = run(roc_curves, sample_of([1, 1, 2], scores))
    assert [curve.where for curve in curves] == CLASSES[1:]
    assert curves[1].series == {"false_positive_rate": [0, 0, 1], "recall": [0, 1, 1]}


def test_one_class_alone_has_no_curve():
    assert "one class" in why_not(roc_curves, sample_of([1, 1], [0.2, 0.9]))


def test_pooling_scores_the_mean_of_each_subject():
    table = pd.DataFrame({"id": list("aabbccdd"), "y": [0, 0, 0, 0, 1, 1, 1, 1]})
    table["risk"] = [0.1, 0.7, 0.2, 0.2, 0.9, 0.3, 0.8, 0.8]
    assert score(table, subject="id").finding("accuracy").value == 0.75
    assert score(table, subject="id", pool=True).finding("accuracy").value == 1
