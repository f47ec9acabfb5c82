import numpy as np
import pytest
from model_files import assert_audited_as_built, loaded, patients
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

TABLE, LABELS = patients()
NUMBERS = TABLE[["age", "memory score"]]


def test_an_svm_is_judged_on_its_ranking_and_decisions_but_not_on_calibration(tmp_path):
    svm = make_pipeline(StandardScaler(), SVC()).fit(NUMBERS, LABELS)
    margins = svm.decision_function(NUMBERS)
    expected = expit(np.column_stack([-margins, margins]))
    result = assert_audited_as_built(tmp_path, svm, TABLE, LABELS, expected)
    assert result.finding("auroc").value == pytest.approx(roc_auc_score(LABELS, margins))
    assert result.finding("accuracy").value == pytest.approx(svm.score(NUMBERS, LABELS))
    for metric in ("brier", "calibration_slope"):
        assert result.finding(metric).status == "undefined"


def test_margins_for_pairs_of_classes_are_not_taken_for_those_of_classes():
    labels = LABELS + (TABLE["age"] > 0.5)
    by_pair = SVC(decision_function_shape="ovo").fit(NUMBERS.to_numpy(), labels)
    by_class = SVC().fit(NUMBERS.to_numpy(), labels).decision_function(NUMBERS.to_numpy())
    model, inputs = loaded(by_pair, NUMBERS, classes=("0", "1", "2"))
    assert model.predict(inputs) == pytest.approx(softmax(by_class, axis=1))
    assert by_pair.decision_function_shape == "ovo"
