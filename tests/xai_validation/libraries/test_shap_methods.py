"""Each is compared with a direct call of shap."""

import numpy as np
import pandas as pd
import pytest
import shap
import torch
from library_helpers import batch_for, undecided, values_of
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from small_networks import IMAGES, assert_same_maps

import xaudit
from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.seeding import seeded

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(30, 3)), columns=["a", "b", "c"])
Y = (X.a + X.b / 2 > 0).astype(int).to_numpy()
FOREST = RandomForestClassifier(5, random_state=0).fit(X, Y)
BOOSTED = GradientBoostingClassifier(n_estimators=5, random_state=0).fit(X, Y)
LINEAR = LogisticRegression().fit(X, Y)


def toward_calls(values, fitted, table=X):
    """From shap's values for each class, or for the second alone."""
    calls = fitted.predict_proba(table)[:, 1] >= 0.5
    if values.ndim == 2:
        return pytest.approx(np.where(calls[:, None], values, -values), abs=1e-6)
    return pytest.approx(values[np.arange(len(table)), :, calls.astype(int)], abs=1e-6)


@pytest.mark.parametrize("classes", [("0", "1"), ("1", "0")])
@pytest.mark.parametrize("fitted", [FOREST, BOOSTED])
def test_trees_by_name_and_ready(fitted, classes):
    batch = batch_for(fitted, X, classes=classes)
    expected = toward_calls(shap.TreeExplainer(fitted).shap_values(X), fitted)
    assert values_of("shap:TreeExplainer", batch) == expected
    assert values_of(shap.TreeExplainer(fitted), batch) == expected


def test_the_background_is_given_where_it_is_needed_or_asked_for():
    expected = toward_calls(shap.LinearExplainer(LINEAR, X)(X).values, LINEAR)
    assert values_of(shap.LinearExplainer, batch_for(LINEAR, X)) == expected
    assert values_of(shap.Explainer, batch_for(LINEAR, X)) == expected

    expected = toward_calls(shap.TreeExplainer(BOOSTED, X).shap_values(X), BOOSTED)
    options = {"data": "background"}
    assert values_of(shap.TreeExplainer, batch_for(BOOSTED, X), options=options) == expected


def test_those_that_only_call_the_model():
    batch = batch_for(FOREST, X[:8])
    on_array = lambda rows: FOREST.predict_proba(pd.DataFrame(rows, columns=X.columns))  # noqa: E731
    ready = shap.KernelExplainer(on_array, X[:8])
    expected = toward_calls(ready.shap_values(X[:8], silent=True), FOREST, X[:8])
    assert values_of("shap:KernelExplainer", batch, options={"nsamples": 50}) == expected
    assert values_of(ready, batch) == expected


def test_a_pipelines_columns_are_summed_by_feature():
    table = X.assign(site=pd.Categorical(RNG.choice(list("uvw"), 30)))[["site", "a", "b"]]
    encoder = make_column_transformer((StandardScaler(), ["b", "a"]), (OneHotEncoder(), ["site"]))
    fitted = make_pipeline(encoder, LogisticRegression()).fit(table, Y)
    encoded = fitted[0].transform(table)
    ready = shap.LinearExplainer(fitted[-1], encoded)
    values = ready(encoded).values
    by_feature = np.column_stack([values[:, 2:].sum(axis=1), values[:, 1], values[:, 0]])
    batch = batch_for(fitted, table)
    assert values_of(shap.LinearExplainer, batch) == toward_calls(by_feature, fitted, table)
    assert values_of(ready, batch) == toward_calls(by_feature, fitted, table)

    # Text passes through shap's arrays, and the values still add up to the change in risk.
    risks = fitted.predict_proba(table)
    change = (risks - risks.mean(axis=0))[np.arange(30), batch.targets]
    assert values_of(shap.KernelExplainer, batch).sum(axis=1) == pytest.approx(change)


def test_mixed_features_are_refused():
    fitted = make_pipeline(PCA(2), LogisticRegression()).fit(X, Y)
    with pytest.raises(Undefined, match="mixes features"):
        values_of(shap.LinearExplainer, batch_for(fitted, X))


@pytest.mark.filterwarnings("ignore:unrecognized nn.Module")
def test_networks():
    network = undecided()
    batch = batch_for(network, images=IMAGES)
    ready = shap.DeepExplainer(network, IMAGES)
    expected = ready.shap_values(IMAGES)[np.arange(8), 0, ..., batch.targets]
    assert_same_maps(values_of(shap.DeepExplainer, batch), expected)
    assert_same_maps(values_of(ready, batch), expected)

    options = {"nsamples": 4, "rseed": 1}
    with seeded(0):
        values = shap.GradientExplainer(network, IMAGES).shap_values(IMAGES, **options)
    expected = values[np.arange(8), 0, ..., batch.targets]
    assert_same_maps(values_of(shap.GradientExplainer, batch, options=options), expected)


def test_masked_images():
    network = undecided()
    batch = batch_for(network, images=IMAGES).take(slice(1))

    def logits(images):
        return network(torch.tensor(images).float().movedim(-1, 1)).detach().numpy()

    explainer = shap.PartitionExplainer(logits, shap.maskers.Image("blur(4,4)", (16, 16, 1)))
    values = explainer(IMAGES[:1].movedim(1, -1).numpy(), max_evals=20).values
    options = {"masker": "blur(4,4)", "max_evals": 20}
    ours = values_of(shap.PartitionExplainer, batch, options=options)
    assert_same_maps(ours, values[..., 0, batch.targets[0]])


def test_a_recipe_takes_a_class_but_no_instance():
    quick = {"resamples": 200, "explanations": {"cases": 10, "costly": 4}, "protocol": {"folds": 2}}
    result = xaudit.audit("logistic", X, Y, explainers="shap:LinearExplainer", **quick)
    assert not result.crashed
    assert result.finding("faithfulness", explainer="shap:LinearExplainer").value > 0.3
    with pytest.raises(InputError, match="Give its class"):
        xaudit.audit("logistic", X, Y, explainers=shap.LinearExplainer(LINEAR, X))
