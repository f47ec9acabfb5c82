import numpy as np
import pytest
from helpers import audit
from made_up_explanations import (
    explain,
    explained_scans,
    explained_table,
    explainer_of,
    run,
    true_terms,
)

from xaudit.fixtures import faults
from xaudit.xai_validation.checks.agreement import explainer_agreement
from xaudit.xai_validation.targets import ExplainerPair


def against(first, second, **traits):
    second = explain(first, explainer_of(second, "other", **traits))
    return run(explainer_agreement, ExplainerPair(first, second))


def test_explanations_given_to_the_wrong_patients_agree_only_overall():
    values = np.random.default_rng(0).normal(size=(40, 4))
    outputs = against(explained_table(values), np.roll(values, 1, axis=0))
    overall = outputs.finding("spearman", versus="other")
    assert (overall.value, overall.high) == (1, 1)
    by_case = outputs.finding("spearman", versus="other", scope="case")
    assert by_case.low < 0 < by_case.high
    assert by_case.p > 0.05


def test_one_ranking_for_all_is_not_compared_case_by_case():
    outputs = against(explained_table(true_terms), np.tile([1, 2, 3, 4], (40, 1)), per_case=False)
    assert outputs.finding("kendall", versus="other").value == -1
    assert not outputs.findings("spearman", scope="case")


def test_an_inverted_heatmap_disagrees():
    heatmaps = np.random.default_rng(0).random((6, 8, 8))
    (finding,) = against(explained_scans(heatmaps), -heatmaps)
    assert finding.value == pytest.approx(-1)
    assert abs(finding.control) < 0.2


def test_lime_agrees_with_shap_and_a_misaligned_explainer_does_not():
    result = audit(faults.sound_model, explainers=["shap", "lime", faults.misaligned_explainer])
    lime = result.finding("top_k_overlap", explainer="shap", versus="lime", k=5)
    wrong = result.finding("top_k_overlap", explainer="shap", versus="misaligned_explainer", k=5)
    assert lime.value == 1 and lime.p < 0.01
    assert wrong.p > 0.3
    assert result.finding("faithfulness_gain", explainer="lime").low > 0
