import numpy as np
import pandas as pd
import pytest
import shap
from made_up_explanations import batch_of, linear_model, normal_table
from scipy.special import expit

import xaudit
from xaudit.xai_validation.explainers.shapley import shapley


def problem(features):
    """A small network, cases, a background, and shap's exact values."""
    rng = np.random.default_rng(features)
    hidden = rng.normal(size=(features, 8))
    last = rng.normal(size=8)

    def model(table):
        return expit(np.tanh(np.asarray(table) @ hidden / 2) @ last)

    cases = pd.DataFrame(rng.normal(size=(12, features))).add_prefix("x")
    background = pd.DataFrame(rng.normal(size=(10, features))).add_prefix("x")
    return model, cases, background, shap.ExactExplainer(model, background)(cases, silent=True)


def test_few_features_match_shaps_exact_explainer():
    model, cases, background, exact = problem(6)
    ours = xaudit.shap_values(model, cases, background).to_shap()[..., 1]
    assert ours.values == pytest.approx(exact.values)
    assert ours.base_values == pytest.approx(exact.base_values)


@pytest.mark.parametrize("features", [9, 12, 16])
def test_the_stated_error_covers_the_truth_and_can_be_asked_for(features):
    model, cases, background, exact = problem(features)
    runs = [xaudit.shap_values(model, cases, background, seed=seed) for seed in range(5)]
    covered = [
        np.abs(run.values[..., 1] - exact.values) <= 1.96 * run.errors[..., 1] for run in runs
    ]
    assert 0.92 < np.mean(covered) < 0.995
    precise = xaudit.shap_values(model, cases, background, error=0.01).values[..., 1]
    assert np.linalg.norm(precise - exact.values) < 0.013 * np.linalg.norm(exact.values)


def test_a_single_feature_gets_the_whole_change():
    values = xaudit.shap_values(lambda rows: rows[:, 0], [0.9], [[0.1], [0.3]]).values
    assert values[0, 0] == pytest.approx([-0.7, 0.7])


def test_the_values_sum_to_the_gain_of_each_cases_predicted_class():
    batch = batch_of(normal_table(10), linear_model)
    gain = linear_model(batch.cases) - linear_model(batch.masker.background).mean()
    expected = np.where(batch.targets == 1, gain, -gain)
    assert shapley.explain(batch).values.sum(axis=1) == pytest.approx(expected)
