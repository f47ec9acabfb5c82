"""Each model is judged at its own threshold, against what its own `predict` decides."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier as Fixed
from sklearn.model_selection import GridSearchCV
from sklearn.model_selection import TunedThresholdClassifierCV as Tuned
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xaudit
from xaudit.errors import InputError
from xaudit.models.adapters.declared import Declared
from xaudit.reports.sections.discrimination import _decision_rule
from xaudit.verdicts.claims.against_run import _is_at_the_stated_threshold
from xaudit.verdicts.claims.stated import StatedSet
from xaudit.verdicts.gate.pairing import change

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 2)), columns=["x", "z"])
Y = (RNG.random(200) < 1 / (1 + np.exp(1 - 2 * X.x))).astype(int).to_numpy()
QUICK = {"explainers": [], "resamples": 200, "noise": [], "missing_inputs": []}
PLAIN = LogisticRegression().fit(X, Y)
RISKS = PLAIN.predict_proba(X)[:, 1]
FOREST = RandomForestClassifier(10, random_state=0)  # many cases lie exactly on a threshold


class VendorsClass:
    classes_ = PLAIN.classes_

    def predict_proba(self, table):
        return PLAIN.predict_proba(table)

    def predict(self, table):
        return (self.predict_proba(table)[:, 1] > 0.2).astype(int)


def recall_at(threshold):
    return pytest.approx(recall_score(Y, threshold <= RISKS))


def rates(result, model=None):
    return [result.finding(name, model).value for name in ("recall", "specificity")]


ESTIMATORS = {
    "fixed": Fixed(LogisticRegression(), threshold=0.15),
    "with ties": Fixed(FOREST, threshold=0.2),
    "on the first class": Fixed(FOREST, threshold=0.9, pos_label=0),
    "on margins": Fixed(LogisticRegression(), threshold=-1, response_method="decision_function"),
    "tuned": Tuned(LogisticRegression()),
    "tuned for the first class": Tuned(PLAIN, scoring=make_scorer(f1_score, pos_label=0)),
    "in a pipeline": make_pipeline(StandardScaler(), Fixed(PLAIN, threshold=0.8)),
    "searched": GridSearchCV(Fixed(PLAIN), {"threshold": [0.1, 0.3]}, scoring="recall", cv=2),
}
FITTED = {name: clone(estimator).fit(X, Y) for name, estimator in ESTIMATORS.items()}
FITTED["around a fitted one"] = Fixed(PLAIN, threshold=0.15)
FITTED["frozen"] = FrozenEstimator(FITTED["fixed"])
FITTED["a class of one's own"] = VendorsClass()


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("name", FITTED)
def test_the_decisions_are_those_of_predict(name, positive):
    model = FITTED[name]
    result = xaudit.audit(model, X, Y, positive=positive, **QUICK)
    expected = [recall_score(Y, model.predict(X), pos_label=c) for c in (positive, 1 - positive)]
    assert rates(result) == pytest.approx(expected)
    assert result.results.models["model"].kind == "fitted"
    assert result.threshold_of("model").source == "own"


def test_a_bound_method_keeps_the_threshold():
    result = xaudit.audit(FITTED["fixed"].predict_proba, X, Y, **QUICK)
    assert result.finding("recall").value == recall_at(0.15)


@pytest.mark.parametrize(("classes", "expected"), [([0, 1], 0.2), ([1, 0], 0.8)])
def test_a_declared_threshold_is_on_the_second_output(classes, expected):
    def model(table):
        return PLAIN.predict_proba(table)[:, classes]

    model.declared = Declared(classes=classes, threshold=0.2)
    assert xaudit.audit(model, X, Y, **QUICK).finding("recall").value == recall_at(expected)


def spec_with(models, **evaluation):
    return {
        "data": {"table": X.assign(y=Y), "label": "y"},
        "models": {name: keys | {"explainers": []} for name, keys in models.items()},
        "evaluation": {"resamples": 200, **evaluation},
    }


MODELS = {
    "keyed": {"load": FITTED["fixed"], "threshold": 0.7},
    "own": {"load": FITTED["fixed"]},
    "plain": {"load": PLAIN},
}


@pytest.mark.parametrize(
    ("evaluation", "expected"),
    [
        ({}, [(0.7, "stated for the model"), (0.15, "own"), (0.5, "default")]),
        (
            {"threshold": 0.5},
            [(0.7, "stated for the model"), *[(0.5, "stated for the audit")] * 2],
        ),
    ],
)
def test_the_models_key_comes_first_then_the_audits_then_its_own(evaluation, expected, tmp_path):
    xaudit.run(spec_with(MODELS, **evaluation), tmp_path / "run")
    result = xaudit.load(tmp_path / "run")
    for name, (value, source) in zip(MODELS, expected, strict=True):
        threshold = result.threshold_of(name)
        assert (threshold.value, threshold.source) == (value, source)
        assert result.finding("recall", name).value == recall_at(value)
        assert result.finding("net_benefit_gain", name, threshold=value).status == "ok"
    sentence = "For 'keyed' that is 0.7 or more. The spec sets this threshold for the model."
    assert sentence in _decision_rule(result).text


def test_from_python_a_dict_gives_thresholds_by_model():
    result = xaudit.audit({"a": PLAIN, "b": PLAIN}, X, Y, threshold={"b": 0.3}, **QUICK)
    assert result.finding("recall", "a").value == recall_at(0.5)
    assert result.finding("recall", "b").value == recall_at(0.3)
    with pytest.raises(InputError, match="names 'c', which is no model"):
        xaudit.audit({"a": PLAIN}, X, Y, threshold={"c": 0.3})


def test_a_recipe_decides_at_the_threshold_of_each_fold_and_so_does_the_gate():
    result = xaudit.audit(Tuned(LogisticRegression()), X, Y, **QUICK)
    by_fold = np.array(result.threshold_of("model").by_fold["main"])
    assert len(set(by_fold)) == 5
    rows = result.tables["predictions"]
    recall = result.finding("recall")
    assert recall.value == pytest.approx(
        recall_score(rows.label, rows.p_1 >= by_fold[rows.fold - 1])
    )

    baseline = xaudit.audit(LogisticRegression(), X, Y, **QUICK)
    before = baseline.finding("recall")
    assert recall.value > before.value
    difference = change(result, baseline, recall, before)
    assert difference.value == pytest.approx(recall.value - before.value)


def test_the_page_of_a_case_uses_the_models_threshold():
    row = int(np.flatnonzero((RISKS > 0.2) & (RISKS < 0.4))[0]) + 1
    page = xaudit.explain(spec_with(MODELS), row, model="own").replace("&#39;", "'")
    assert "calls this case '1'" in page
    assert "It calls a case '1' from 15% on." in page


def test_a_claim_that_states_no_threshold_is_about_the_models_own():
    result = xaudit.audit(FITTED["fixed"], X, Y, **QUICK)
    recall = result.finding("recall")
    assert _is_at_the_stated_threshold(recall, StatedSet(), result)
    assert _is_at_the_stated_threshold(recall, StatedSet(threshold=0.15), result)
    assert not _is_at_the_stated_threshold(recall, StatedSet(threshold=0.5), result)


def test_three_classes_take_no_threshold():
    with pytest.raises(InputError, match="`threshold` needs two classes"):
        xaudit.audit("logistic", X, np.arange(200) % 3, threshold={"model": 0.3})
