import numpy as np
import pytest
from helpers import audit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import xaudit
from xaudit import InputError
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import SIGNAL, dementia_cohort


def test_row_order_changes_nothing_and_no_subject_is_in_two_folds():
    table = dementia_cohort(120, visits=3, classes=3, missing=0.1)
    first, second = (
        audit("xgboost", each, groups=["sex"]) for each in (table, table.sample(frac=1))
    )
    assert first.findings == second.findings and not first.crashed
    assert first.tables["folds"].groupby("subject").fold.nunique().max() == 1
    assert all(first.measure(finding.metric) for finding in first.findings)


def test_a_fitted_model_is_aligned_by_feature_and_class_name():
    table = dementia_cohort(300).replace({"diagnosis": {0: "well", 1: "ill"}})
    model = LogisticRegression(max_iter=999).fit(table[list(SIGNAL)], table.diagnosis)
    expected = roc_auc_score(
        table.diagnosis == "ill", model.predict_proba(table[list(SIGNAL)])[:, 0]
    )
    assert audit(model, table, positive="ill").finding("auroc").value == pytest.approx(expected)


@pytest.mark.parametrize("collection", [list, set, np.array])
def test_python_chooses_the_inputs_as_a_spec_does(collection):
    table = dementia_cohort(60)
    site = {"site": np.resize(["a", "b"], len(table))}
    result = audit(
        "logistic", table, groups=site, data={"drop": collection(["BMI"])}, explainers=[]
    )
    assert set(table) - set(result.results.features) == {"subject", "diagnosis", "bmi"}
    assert "site" not in result.results.features
    for drop, message in ((["bmii"], "Did you mean 'bmi'"), ("bmi", "valid list")):
        with pytest.raises(InputError, match=message):
            audit("logistic", table, data={"drop": drop})
    with pytest.raises(InputError, match="need `image`"):
        audit("logistic", table, regions=np.ones((len(table), 4, 4)))


def test_an_estimator_without_probabilities_is_calibrated():
    assert (
        audit(SVC(kernel="linear"), dementia_cohort(150), explainers=[]).finding("auroc").low > 0.7
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda table: 1 / 0, "failed to predict"),
        (lambda table: np.full(len(table), np.nan), "NaN"),
        (lambda table: np.full((len(table), 2), 3.0), "not probabilities"),
    ],
)
def test_a_broken_model_leaves_no_folder(tmp_path, model, message):
    with pytest.raises(InputError, match=message):
        audit(model, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text_in_the_report():
    table = dementia_cohort(100)
    table["<script>$x^$"] = np.where(table.sex == "male", "<img src=x>", "b")
    page = audit({"<i>m": faults.sound_model}, table, groups=["<script>$x^$"]).to_html()
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script", "<img src=x", "<i>m"))


def test_columns_that_cannot_be_checked_are_flagged_and_a_file_of_other_rows_is_refused(tmp_path):
    table = dementia_cohort(100)[["subject", "diagnosis", *SIGNAL]]
    model = LogisticRegression(max_iter=999).fit(table[list(SIGNAL)].to_numpy(), table.diagnosis)
    assert "features_by_position" in [flag.kind for flag in audit(model, table).flags]
    np.save(tmp_path / "a.npy", np.ones((101, len(SIGNAL))))
    with pytest.raises(InputError, match="has 101 rows, but the audited table has 100"):
        audit(model, table, explainers=[tmp_path / "a.npy"])


def test_a_model_fitted_on_false_and_true_takes_labels_of_0_and_1():
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = LogisticRegression().fit(X, X[:, 0] > 0)
    result = xaudit.audit(model, X, (X[:, 0] > 0) * 1, threshold=0.3, explainers=[])
    assert result.finding("auroc").value > 0.95
