import numpy as np
import pytest
from helpers import audit
from made_up_explanations import explained_table, normal_table, run, true_terms
from scipy.special import expit

from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.xai_validation.checks.mdmc import mdmc_by_masking, mdmc_by_refitting


def masking(importances):
    """The label is the sign of the first feature, and the model reads only that."""
    table = normal_table()
    explained = explained_table(
        np.tile(importances, (40, 1)),
        table,
        model=lambda table: expit(table.x0),
        labels=np.where(table.x0 > 0, 1, 0),
    )
    return run(mdmc_by_masking, explained, top=2)


def test_masking_the_only_feature_that_counts_leaves_chance():
    outputs = masking([4, 3, 2, 1])
    assert outputs.finding("mdmc").value == pytest.approx(0.5)
    assert outputs.finding("mdmc_reversed").value == 0
    assert outputs.finding("mdmc_gain").low > 0
    (curve,) = outputs.curves("mdmc")
    assert curve.series["most_first"] == pytest.approx([1, 0.5, 0.5])


def test_a_ranking_that_misses_it_does_worse_than_chance():
    outputs = masking([1, 2, 3, 4])
    assert outputs.finding("mdmc").value == 0
    assert outputs.finding("mdmc_reversed").value == pytest.approx(0.5)
    assert outputs.finding("mdmc_gain").high < 0


def test_the_loss_is_the_mean_over_the_steps():
    outputs = masking([3, 4, 2, 1])
    assert [step.value for step in outputs.findings("mdmc", k=...)] == pytest.approx([0, 0.5])
    assert outputs.finding("mdmc").value == pytest.approx(0.25)


def test_a_fitted_model_cannot_be_refitted():
    with pytest.raises(Undefined, match="cannot be retrained"):
        run(mdmc_by_refitting, explained_table(true_terms), refit=True)


def test_refitting_sees_that_a_copied_feature_is_replaceable():
    table = dementia_cohort(600)[["subject", "diagnosis", "memory_score", "bmi"]]
    table["copy"] = table.memory_score
    result = audit("logistic", table, explanations={"refit": True, "top": 2})
    assert abs(result.finding("mdmc_refit", explainer="shap", k=1).value) < 0.01
    assert result.finding("mdmc_refit", explainer="shap", k=2).value > 0.15
