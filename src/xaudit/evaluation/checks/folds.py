"""AUROC from fold to fold, and tests that compare models across folds or cohorts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import stats

from xaudit.data.arrays import Floats
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.intervals import Undefined, with_holm
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.corrected_t import corrected_t, variance_inflation
from xaudit.evaluation.stats.rank_tests import (
    FEWEST_BLOCKS_FOR_WILCOXON,
    RankTest,
    friedman,
    wilcoxon,
)
from xaudit.evaluation.targets import ModelsOnCohort, ModelsOnCohorts
from xaudit.record.finding import Finding
from xaudit.record.measures.comparisons import FOLD_AUROC_DIFFERENCE, FRIEDMAN, WILCOXON
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.robustness import AUROC_SPREAD


@check(of=Sample, measures=[AUROC], fails_as="fold_auroc")
def auroc_by_fold(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """The AUROC of each fold of the cross-validation."""
    for fold, held_out in _split_by_fold(sample).items():
        yield measure(metrics.auroc, held_out, where={"fold": fold + 1})


@check(of=Sample, measures=[AUROC_SPREAD])
def spread_over_folds(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How much AUROC varies from fold to fold, beside what the folds' sizes alone explain."""
    folds = _split_by_fold(sample).values()
    aurocs = _aurocs([fold.predictions for fold in folds], "folds")
    sampling_variances = [np.nanvar(metrics.auroc.values(fold)[1:]) for fold in folds]

    # For normal values, dof × s² / σ² is chi-square. Its quantiles, solved for σ, bound the spread.
    deviation = aurocs.std(ddof=1)
    dof = len(aurocs) - 1
    low, high = deviation * np.sqrt(dof / stats.chi2.ppf([0.975, 0.025], dof))
    cases, subjects = sample.predictions.sizes()
    yield Finding(
        metric=AUROC_SPREAD.name,
        value=deviation,
        low=low,
        high=high,
        control=np.mean(sampling_variances) ** 0.5,
        method="chi-square over folds",
        cases=cases,
        subjects=subjects,
    )


@check(of=ModelsOnCohort, measures=[FOLD_AUROC_DIFFERENCE, WILCOXON, FRIEDMAN])
def recipes_across_folds(
    models: ModelsOnCohort, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """Whether one recipe's AUROC beats another's over the folds, allowing for their overlap."""
    design = models.design
    if len(models.recipes) < 2 or design is None or len(design.folds) < 2:
        raise NotApplicable("it needs two recipes and several folds")
    aurocs = {name: _fold_aurocs(models.predictions[name]) for name in models.recipes}
    sizes = models.predictions[models.recipes[0]].sizes()

    differences = []
    for first, second in combinations(aurocs, 2):
        difference = corrected_t(aurocs[first] - aurocs[second], design.test_to_train, sizes)
        differences.append(
            difference.finding(
                FOLD_AUROC_DIFFERENCE,
                model=first,
                where={"versus": second},
                p=difference.p(),
                control=0.0,
            )
        )
    yield from with_holm(differences)

    inflation = variance_inflation(len(design.folds), design.test_to_train)
    yield from _rank_tests(aurocs, "folds", sizes, inflation)


@check(of=ModelsOnCohorts, measures=[WILCOXON, FRIEDMAN])
def models_across_cohorts(
    models: ModelsOnCohorts, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """Whether one model's AUROC beats another's from cohort to cohort."""
    if len(models.predictions) < 2:
        raise NotApplicable("it needs two models")
    aurocs = {name: _aurocs(cohorts, "cohorts") for name, cohorts in models.predictions.items()}
    cohorts = next(iter(models.predictions.values()))
    cases, subjects = np.sum([cohort.sizes() for cohort in cohorts], axis=0).tolist()
    yield from _rank_tests(aurocs, "cohorts", (cases, subjects), inflation=1.0)


def _split_by_fold(sample: Sample) -> dict[int, Sample]:
    folds = sample.predictions.folds
    fold_numbers = np.unique(folds).tolist()
    if len(fold_numbers) < 2:
        raise NotApplicable("it needs several folds")
    return {fold: sample.take(folds == fold) for fold in fold_numbers}


def _fold_aurocs(predictions: Predictions) -> Floats:
    folds = predictions.folds
    return _aurocs([predictions.take(folds == fold) for fold in np.unique(folds)], "folds")


def _aurocs(blocks: Sequence[Predictions], unit: str) -> Floats:
    """The AUROC of each block. `unit` says what the blocks are: "folds" or "cohorts"."""
    aurocs = np.array([metrics.auroc.values(Sample.plain(block))[0] for block in blocks])
    lacking = int(np.isnan(aurocs).sum())
    if lacking:
        raise Undefined(f"{lacking} of {len(aurocs)} {unit} lack a class")
    return aurocs


def _rank_tests(
    aurocs: Mapping[str, Floats], unit: str, sizes: tuple[int, int], inflation: float
) -> Iterator[Finding]:
    """Wilcoxon's test for each pair of models, and Friedman's for all of them."""
    blocks = len(next(iter(aurocs.values())))
    cases, subjects = sizes

    def as_finding(name: Measure, test: RankTest) -> Finding:
        method = f"{name.name} over {blocks} {unit}"
        notes = []
        if inflation > 1:
            method = f"corrected {method}"
            notes.append(f"p is {test.independent_p:.2g} if the folds are taken as independent")
        if name is WILCOXON and blocks < FEWEST_BLOCKS_FOR_WILCOXON:
            notes.append(f"{blocks} {unit} are too few for this test to reach p < 0.05")
        return Finding(
            metric=name.name,
            value=test.statistic,
            p=test.p,
            method=method,
            note="; ".join(notes) or None,
            cases=cases,
            subjects=subjects,
        )

    pairs = []
    for first, second in combinations(aurocs, 2):
        finding = as_finding(WILCOXON, wilcoxon(aurocs[first] - aurocs[second], inflation))
        pairs.append(finding.replace(model=first, where={"versus": second}))
    yield from with_holm(pairs)
    if len(aurocs) > 2:
        yield as_finding(FRIEDMAN, friedman(list(aurocs.values()), inflation))
