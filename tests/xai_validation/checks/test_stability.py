import numpy as np
import pytest
from helpers import audit
from made_up_explanations import (
    chosen_of,
    explain,
    explained_table,
    explainer_of,
    normal_table,
    run,
    table_cohort,
    true_terms,
)
from scipy.special import expit

from xaudit.fixtures.dementia import dementia_cohort
from xaudit.xai_validation.checks.stability import stability_across_folds, stability_under_noise
from xaudit.xai_validation.explainers.shapley import shapley


def stability(explainer):
    return run(stability_under_noise, explained_table(explainer)).finding("stability")


def test_an_explainer_that_jumps_with_the_last_digits_is_unstable():
    assert stability(true_terms).low > 0.95
    jumpy = stability(lambda batch: np.sin(1e4 * batch.cases.to_numpy()))
    assert jumpy.low < 0 < jumpy.high


def test_the_same_explanation_for_everyone_is_no_more_stable_than_its_control():
    finding = stability(np.tile([1, 2, 3, 4], (40, 1)))
    assert (finding.value, finding.control) == pytest.approx((1, 1))


def test_the_stability_of_a_file_is_not_run():
    assert stability(explainer_of(true_terms, reads="nothing")).status == "not_run"


@pytest.mark.parametrize(("feature", "likeness"), [("x0", 1), ("x1", 1 / 3)])
def test_folds_that_read_different_features_are_inconsistent(feature, likeness):
    models = [lambda table: expit(table.x0), lambda table: expit(table[feature])]
    explained = explain(chosen_of(table_cohort(normal_table()), *models), shapley)
    _, scores = run(stability_across_folds, explained)
    # Of four features, each model gives one a value. Two different ones correlate by ±1/3.
    assert np.abs(scores.values) == pytest.approx(likeness)


def test_a_recipe_that_learns_noise_is_inconsistent():
    table = dementia_cohort(300)
    noise = table.assign(diagnosis=np.random.default_rng(0).permutation(table.diagnosis))
    sound = audit("xgboost", table).finding("fold_consistency", explainer="shap")
    unsound = audit("xgboost", noise).finding("fold_consistency", explainer="shap")
    assert sound.low > unsound.high
