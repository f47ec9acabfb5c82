import numpy as np
import pytest
from check_targets import (
    bounds,
    case_weights,
    fold_of,
    only,
    predictions_of,
    run,
    select,
    sizes,
    why_not,
)
from scipy import stats
from statsmodels.stats.multitest import multipletests

from xaudit.evaluation.checks.folds import (
    auroc_by_fold,
    models_across_cohorts,
    recipes_across_folds,
    spread_over_folds,
)
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.targets import ModelsOnCohort, ModelsOnCohorts

GOOD = np.array([0.90, 0.85, 0.95, 0.80, 0.88])
FAIR = np.array([0.88, 0.80, 0.92, 0.79, 0.80])
POOR = np.array([0.60, 0.81, 0.55, 0.70, 0.65])
SECOND = {"versus": "second"}


def with_aurocs(aurocs):
    """A fold for each AUROC, of ten well and ten ill cases. Each subject has two cases."""
    scores = []
    for auroc in aurocs:
        # The ill cases outscore, in all, this many of the well, which score 0 to 9.
        beaten = (round(100 * auroc) + np.arange(10)) // 10
        scores += [*range(10), *(beaten - 0.5)]
    rows = np.arange(len(scores))
    return predictions_of(rows // 10 % 2, (np.array(scores) + 1) / 12, rows // 2, folds=rows // 20)


def resampled(predictions):
    return Sample.resampled(predictions, 200, seed=0)


def test_each_fold_has_its_auroc():
    findings = run(auroc_by_fold, resampled(with_aurocs([0.9, 0.6])))
    assert [finding.where for finding in findings] == [{"fold": 1}, {"fold": 2}]
    assert [finding.value for finding in findings] == pytest.approx([0.9, 0.6])


@pytest.mark.parametrize("check", [auroc_by_fold, spread_over_folds])
def test_one_fold_is_not_compared_with_itself(check):
    assert why_not(check, resampled(with_aurocs([0.9]))) == "it needs several folds"


def test_the_spread_is_a_standard_deviation_with_a_chi_square_interval():
    (spread,) = run(spread_over_folds, resampled(with_aurocs([0.5, 0.7, 0.9])))
    # On two degrees of freedom, the chi-square's quantile at q is -2 log(1 - q).
    ends = 0.2 / np.sqrt(-np.log([0.025, 0.975]))
    assert bounds(spread) == pytest.approx((0.2, *ends))
    assert (spread.method, sizes(spread)) == ("chi-square over folds", (60, 30))


def test_the_spreads_control_is_the_root_of_the_folds_mean_sampling_variance():
    predictions = with_aurocs([0.5, 0.7, 0.9])
    weights = case_weights(predictions.subjects)[:, 1:].reshape(3, 2, 10, -1)
    scores = predictions.scores[:, 1].reshape(3, 2, 10)
    variances = []
    for (well_weights, ill_weights), (well, ill) in zip(weights, scores, strict=True):
        wins = np.einsum("ir,iw,wr->r", ill_weights, ill[:, None] > well, well_weights)
        pairs = ill_weights.sum(axis=0) * well_weights.sum(axis=0)
        variances.append(np.var(wins[pairs > 0] / pairs[pairs > 0]))
    (spread,) = run(spread_over_folds, resampled(predictions))
    assert spread.control == pytest.approx(np.sqrt(np.mean(variances)))


def test_equal_folds_have_no_spread():
    (spread,) = run(spread_over_folds, resampled(with_aurocs([0.75, 0.75])))
    assert spread.value == 0


def test_a_fold_without_a_class_does_not_vanish_from_the_spread():
    lacking = with_aurocs([0.5, 0.7, 0.9]).take(np.arange(50))
    with pytest.raises(Undefined, match="1 of 3 folds lack a class"):
        run(spread_over_folds, resampled(lacking))
    assert run(auroc_by_fold, resampled(lacking))[2].status == "undefined"


def recipes(*aurocs, fitted=None):
    """Under folds that test one case for every four that train."""
    predictions = dict(zip(["first", "second", "third"], map(with_aurocs, aurocs), strict=False))
    design = Design("main", [fold_of(range(80), range(20))] * len(aurocs[0]), description="")
    everyone = {"fitted": with_aurocs(fitted)} | predictions if fitted else predictions
    return ModelsOnCohort(everyone, recipes=list(predictions), design=design)


def test_two_recipes_are_compared_by_the_corrected_t_test():
    difference = only(
        run(recipes_across_folds, recipes(GOOD, FAIR)), "fold_auroc_difference", SECOND
    )
    # The differences have the mean 0.038 and the variance 0.00077.
    standard_error = np.sqrt((1 / 5 + 1 / 4) * 0.00077)
    assert bounds(difference) == pytest.approx(
        (0.038, *stats.t.interval(0.95, 4, 0.038, standard_error))
    )
    assert difference.p == pytest.approx(2 * stats.t.sf(0.038 / standard_error, 4))
    assert stats.ttest_rel(GOOD, FAIR).pvalue < 0.05 < difference.p
    assert (difference.model, difference.control, sizes(difference)) == ("first", 0, (100, 50))


def test_wilcoxons_test_over_folds_is_corrected_too():
    _, wilcoxon = run(recipes_across_folds, recipes(GOOD, FAIR))
    # Five wins in five have the chance 2 / 32. The variance grows by 1 + 5 / 4 = 1.5².
    assert wilcoxon.p == pytest.approx(2 * stats.norm.sf(stats.norm.isf(1 / 32) / 1.5))
    assert (wilcoxon.metric, wilcoxon.value, sizes(wilcoxon)) == ("wilcoxon", 0, (100, 50))
    assert (wilcoxon.model, wilcoxon.where) == ("first", SECOND)
    assert wilcoxon.method == "corrected wilcoxon over 5 folds"
    assert wilcoxon.note == (
        "p is 0.062 if the folds are taken as independent; "
        "5 folds are too few for this test to reach p < 0.05"
    )


def test_six_folds_are_enough_for_wilcoxons_test():
    _, wilcoxon = run(recipes_across_folds, recipes([*GOOD, 0.9], [*FAIR, 0.5]))
    assert wilcoxon.note == "p is 0.031 if the folds are taken as independent"


def test_friedmans_test_over_folds_is_corrected_too():
    friedman = only(run(recipes_across_folds, recipes(GOOD, FAIR, POOR)), "friedman")
    # The ranks sum to 15, 9 and 6. On two degrees of freedom, p is exp(-statistic / 2).
    statistic = 12 / (5 * 3 * 4) * (15**2 + 9**2 + 6**2) - 3 * 5 * 4
    assert (friedman.value, friedman.p) == pytest.approx((statistic, np.exp(-statistic / 2.25 / 2)))
    assert friedman.method == "corrected friedman over 5 folds"
    assert friedman.note == "p is 0.015 if the folds are taken as independent"


@pytest.mark.parametrize("metric", ["fold_auroc_difference", "wilcoxon"])
def test_the_pairs_are_one_family(metric):
    family = select(run(recipes_across_folds, recipes(GOOD, FAIR, POOR)), metric)
    assert [(finding.model, finding.where["versus"]) for finding in family] == [
        ("first", "second"),
        ("first", "third"),
        ("second", "third"),
    ]
    _, holm, *_ = multipletests([finding.p for finding in family], method="holm")
    assert [finding.p_adjusted for finding in family] == pytest.approx(holm)


def test_equal_recipes_do_not_differ():
    findings = run(recipes_across_folds, recipes(GOOD, GOOD, GOOD))
    assert {(finding.value, finding.p) for finding in findings} == {(0, 1)}


def test_a_fitted_model_is_not_compared_over_folds():
    findings = run(recipes_across_folds, recipes(GOOD[:2], FAIR[:2], fitted=[0.5]))
    assert [(finding.model, sizes(finding)) for finding in findings] == [("first", (40, 20))] * 2


def test_it_needs_two_recipes_and_two_folds():
    assert why_not(recipes_across_folds, recipes(GOOD, fitted=[0.5]))
    assert why_not(recipes_across_folds, recipes([0.9], [0.8]))
    two = recipes(GOOD, FAIR)
    assert why_not(recipes_across_folds, ModelsOnCohort(two.predictions, two.recipes, design=None))


def on_cohorts(*aurocs):
    cohorts = [[with_aurocs([auroc]) for auroc in of_model] for of_model in aurocs]
    return ModelsOnCohorts(dict(zip(["first", "second", "third"], cohorts, strict=False)))


def test_cohorts_are_independent_and_get_no_correction():
    findings = run(models_across_cohorts, on_cohorts(GOOD, FAIR, POOR))
    wilcoxon = only(findings, "wilcoxon", SECOND)
    assert (wilcoxon.p, wilcoxon.method) == (2 / 32, "wilcoxon over 5 cohorts")
    assert wilcoxon.note == "5 cohorts are too few for this test to reach p < 0.05"
    assert select(findings, "wilcoxon")[2].value == 1  # the third wins the smallest difference
    friedman = only(findings, "friedman")
    assert friedman.p == pytest.approx(stats.friedmanchisquare(GOOD, FAIR, POOR).pvalue)
    assert (friedman.note, sizes(friedman)) == (None, (100, 50))


def test_cohorts_are_compared_from_two_models():
    assert why_not(models_across_cohorts, on_cohorts(GOOD)) == "it needs two models"
    assert len(run(models_across_cohorts, on_cohorts(GOOD, FAIR))) == 1


def test_a_cohort_without_a_class_leaves_the_ranks_undefined():
    cohorts = [with_aurocs([0.9]), with_aurocs([0.9]).take(np.arange(10))]
    with pytest.raises(Undefined, match="1 of 2 cohorts lack a class"):
        run(models_across_cohorts, ModelsOnCohorts({"first": cohorts, "second": cohorts}))
