import numpy as np
import pandas as pd
import pytest
import shap
from helpers import audit
from scipy.special import expit
from scipy.stats import spearmanr

import xaudit
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import SIGNAL, dementia_cohort
from xaudit.xai_validation import clustering
from xaudit.xai_validation.checks.agreement import _measures


def problem(features):
    random = np.random.default_rng(features)
    hidden, last = random.normal(size=(features, 8)), random.normal(size=8)

    def model(table):
        return expit(np.tanh(np.asarray(table) @ hidden / 2) @ last)

    cases, background = (
        pd.DataFrame(random.normal(size=(n, features))).add_prefix("x") for n in (12, 10)
    )
    return model, cases, background, shap.ExactExplainer(model, background)(cases, silent=True)


def test_few_features_match_shaps_exact_explainer():
    model, cases, background, exact = problem(6)
    ours = xaudit.shap_values(model, cases, background).to_shap()[..., 1]
    assert ours.values == pytest.approx(exact.values) and ours.base_values == pytest.approx(
        exact.base_values
    )


@pytest.mark.parametrize("features", [9, 12, 16])
def test_the_stated_error_covers_the_truth_and_can_be_asked_for(features):
    model, cases, background, exact = problem(features)
    runs = [xaudit.shap_values(model, cases, background, seed=seed) for seed in range(5)]
    covered = [
        np.abs(each.values[..., 1] - exact.values) <= 1.96 * each.errors[..., 1] for each in runs
    ]
    assert 0.92 < np.mean(covered) < 0.995
    precise = xaudit.shap_values(model, cases, background, error=0.01).values[..., 1]
    assert np.linalg.norm(precise - exact.values) < 0.013 * np.linalg.norm(exact.values)


def test_agreement_by_hand_and_against_scipy():
    first, second = np.array([[7.0, 6, 5, 4, 3, 2, 1]]), np.array([[-7.0, 5, 6, 4, 1, 3, 2]])
    found = {
        key: (values[0], test["control"])
        for key, values, test in _measures(first, second, True, slice(None), 0)
    }
    assert found["spearman", None] == pytest.approx(
        (spearmanr(first[0], np.abs(second[0])).statistic, 0)
    )
    assert found["top_k_overlap", 5] == pytest.approx((4 / 5, 5 / 7))
    assert [
        found[name, 5][0] for name in ("rank_agreement", "sign_agreement", "signed_rank_agreement")
    ] == pytest.approx([0.4, 0.6, 0.2])


def test_lime_agrees_with_shap_and_a_misaligned_explainer_does_not():
    result = audit(faults.sound_model, explainers=["shap", "lime", faults.misaligned_explainer])
    lime, wrong = (
        result.finding("top_k_overlap", explainer="shap", versus=v, k=5)
        for v in ("lime", "misaligned_explainer")
    )
    assert lime.value == 1 and lime.p < 0.01 and wrong.p > 0.3
    assert result.finding("faithfulness_gain", explainer="lime").low > 0


def test_trees_reach_a_consensus_and_rules_find_the_planted_lift():
    table = dementia_cohort(800)
    result = audit(
        {"a": "xgboost", "b": "random-forest"},
        table,
        explainers=["tree-importance"],
        evaluation={"rules": True},
    )
    assert {
        each.where["feature"] for each in result.select("consensus_rank", feature=...)[:3]
    } <= set(SIGNAL)
    lift = result.finding("lift", rule="apoe4_alleles = 2", class_="1")
    assert lift.value == pytest.approx(
        table.diagnosis[table.apoe4_alleles == 2].mean() / table.diagnosis.mean()
    )
    none = result.finding("lift", rule="sex = male", class_="1")
    assert lift.low > 1 and none.low < 1 < none.high


def test_attributions_that_differ_between_folds_or_cohorts_are_inconsistent():
    table = dementia_cohort(300)
    noise = table.assign(diagnosis=np.random.default_rng(0).permutation(table.diagnosis))
    sound, unsound = (
        audit("xgboost", each).finding("fold_consistency", explainer="shap")
        for each in (table, noise)
    )
    assert sound.low > unsound.high
    flat = table.assign(subject="x" + table.subject, memory_score=24, hippocampal_volume=3.2)
    result = audit(
        faults.sound_model,
        cohorts={"same": {"table": dementia_cohort(300, seed=1)}, "flat": {"table": flat}},
    )
    same, other = (
        result.finding("cohort_consistency", cohort=c, explainer="shap", versus="main")
        for c in ("same", "flat")
    )
    assert same.low > 0.9 > other.high


def test_planted_subgroups_are_recovered():
    random = np.random.default_rng(0)
    kind = random.integers(3, size=150)
    table = pd.DataFrame(random.normal(size=(150, 4)) + 8 * np.eye(4)[kind]).add_prefix("x")
    labels = (random.random(150) < np.array([0.1, 0.5, 0.9])[kind]).astype(int)
    result = xaudit.audit(
        lambda t: expit(0.2 * (t.x2 - t.x0) + 0.1 * t.x1),
        table,
        labels,
        explanations={"subgroups": True},
    )
    assert result.finding("subgroups").value == 3
    shares = [each.value for each in result.select("subgroup_share", subgroup=...)]
    assert shares == pytest.approx(sorted(np.bincount(kind) / 150, reverse=True), abs=0.02)
    assert "UMAP projection, binned" in result.to_html()


def test_structureless_data_has_no_subgroups():
    (found,) = clustering.discover(
        np.random.default_rng(0).normal(size=(150, 5)), ["k-means"], 0
    ).values()
    assert clustering.silhouettes(found.points, found.clusters).mean() < found.null.max()
