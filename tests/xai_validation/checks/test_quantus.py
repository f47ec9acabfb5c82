import numpy as np
import pytest
from made_up_explanations import explained_scans, explained_table, normal_table, run, true_terms
from small_networks import IMAGES, LABELS, SMALL, audit_scans, cnn

import xaudit
from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures import networks
from xaudit.fixtures.mri import mri_cohort
from xaudit.xai_validation.checks.quantus import quantus_check


def evaluate(metric, explained):
    return run(quantus_check(metric), explained, quantus=[metric])


def test_an_empty_map_and_a_misplaced_one_miss_and_a_case_without_a_region_has_no_score():
    region = np.zeros((8, 8), bool)
    region[:2, :2] = True
    heatmaps = np.array([region, region[::-1], 0 * region, region], float)
    finding, scores = evaluate("PointingGame", explained_scans(heatmaps, [region] * 3 + [None]))
    assert scores.values == pytest.approx([1, 0, 0, np.nan], nan_ok=True)
    assert finding.note == "higher is better; 1 of 4 cases have no score"


def test_a_table_is_scored_but_cannot_be_located():
    one_feature_each = explained_table(np.eye(4), normal_table(4))
    gini = evaluate("Sparseness", one_feature_each).finding("quantus_sparseness")
    assert gini.value == pytest.approx(3 / 4, abs=1e-4)
    with pytest.raises(Undefined, match="needs a heatmap and regions"):
        evaluate("PointingGame", explained_table(true_terms))


def test_quantus_metrics_get_intervals_and_a_gate():
    metrics = {
        "PointingGame": {},
        "Sparseness": {},
        "MaxSensitivity": {"nr_samples": 2},
        "PixelFlipping": {"features_in_step": 1024},
        "ROAD": {"percentages": [10]},
    }
    result = audit_scans(
        networks.ventricle_network(),
        mri_cohort(8),
        explanations={"quantus": metrics},
        gate={"rule": [{"metric": "quantus_pointing_game", "floor": 0.5}]},
    )
    findings = [finding for finding in result.findings if finding.metric.startswith("quantus_")]
    assert [finding.status for finding in findings] == ["ok"] * len(metrics)
    assert findings[0].value == 1
    assert xaudit.gate(result)


def test_the_weights_that_quantus_scrambles_reach_the_explainer():
    options = SMALL | {"explanations": {"quantus": ["MPRT"]}}
    result = xaudit.audit(cnn(), IMAGES, LABELS, explainers=["integrated-gradients"], **options)
    assert result.finding("quantus_mprt", explainer=...).value < 0.9
