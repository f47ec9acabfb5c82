"""AUROC from fold to fold, and tests that compare models across folds or cohorts."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from xaudit.data.cohort import Floats, count
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.intervals import Estimate, Undefined, error_or_floor, with_holm
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort, ModelsOnCohorts
from xaudit.record.finding import Finding
from xaudit.record.measures.comparisons import FOLD_AUROC_DIFFERENCE, FRIEDMAN, WILCOXON
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.robustness import AUROC_SPREAD


def _areas(parts: Iterable[Predictions], unit: str) -> Floats:
    areas = np.array([metrics.auroc.values(Sample.plain(part))[0] for part in parts])
    if lacking := int(np.isnan(areas).sum()):
        raise Undefined(f"{lacking} of {len(areas)} {unit} lack a class")
    return areas


def fold_areas(predictions: Predictions) -> Floats:
    folds = predictions.folds
    return _areas((predictions.take(folds == fold) for fold in np.unique(folds)), "folds")


@check(of=Sample, measures=[AUROC], fails_as="fold_auroc")
def by_fold(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    folds = sample.predictions.folds
    if count(folds) > 1:
        for fold in np.unique(folds).tolist():
            yield measure(metrics.auroc, sample.take(folds == fold), None, {"fold": fold + 1})


@check(of=Sample, measures=[AUROC_SPREAD])
def spread(sample: Sample, settings: Evaluation, seed: int) -> Iterator[Output]:
    """The standard deviation of AUROC over folds, beside what their test sets' sizes explain."""
    predictions = sample.predictions
    if count(predictions.folds) < 2:
        return
    areas = fold_areas(predictions)
    errors = [
        np.nanvar(metrics.auroc.values(sample.take(predictions.folds == fold))[1:])
        for fold in np.unique(predictions.folds)
    ]
    deviation, dof = areas.std(ddof=1), len(areas) - 1
    low, high = deviation * np.sqrt(dof / stats.chi2.ppf([0.975, 0.025], dof))
    cases, subjects = predictions.sizes()
    yield Finding(
        metric="auroc_spread", value=deviation, low=low, high=high, control=np.mean(errors) ** 0.5,
        method="chi-square over folds", cases=cases, subjects=subjects,
    )  # fmt: skip


def corrected_t(differences: Floats, test_to_train: float, sizes: tuple[int, int]) -> Estimate:
    """Nadeau and Bengio (2003): folds share training data, so their variance is too small."""
    folds = len(differences)
    error = np.sqrt((1 / folds + test_to_train) * differences.var(ddof=1))
    error = error_or_floor(error, sizes[1])
    return Estimate(differences.mean(), error, "signed", "corrected t", *sizes, sizes[1], folds - 1)


@check(of=ModelsOnCohort, measures=[FOLD_AUROC_DIFFERENCE, WILCOXON, FRIEDMAN])
def across_folds(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    if len(models.recipes) < 2 or models.design is None or len(models.design.folds) < 2:
        raise NotApplicable("it needs two recipes and several folds")
    recipes = {name: models.predictions[name] for name in models.recipes}
    test_to_train = models.design.test_to_train
    areas = {name: fold_areas(predictions) for name, predictions in recipes.items()}
    lead = next(iter(recipes.values()))
    cases, subjects = lead.sizes()
    family = []
    for first, second in combinations(areas, 2):
        found = corrected_t(areas[first] - areas[second], test_to_train, (cases, subjects))
        fields: dict[str, Any] = {
            "model": first,
            "where": {"versus": second},
            "p": found.p(),
            "control": 0.0,
        }
        family.append(found.finding("fold_auroc_difference", **fields))
    yield from with_holm(family)
    inflation = 1 + count(lead.folds) * test_to_train
    yield from rank_tests(areas, "folds", inflation, cases=cases, subjects=subjects)


@check(of=ModelsOnCohorts, measures=[WILCOXON, FRIEDMAN])
def across_cohorts(compared: ModelsOnCohorts, settings: Evaluation, seed: int) -> Iterator[Output]:
    models = compared.predictions
    if len(models) < 2:
        raise NotApplicable("it needs two models")
    areas = {name: _areas(cohorts, "cohorts") for name, cohorts in models.items()}
    cases, subjects = np.sum(
        [each.sizes() for each in next(iter(models.values()))], axis=0
    ).tolist()
    yield from rank_tests(areas, "cohorts", cases=cases, subjects=subjects)


def rank_tests(
    areas: Mapping[str, Floats], unit: str, inflation: float = 1.0, **sizes: Any
) -> Iterator[Finding]:
    """Wilcoxon for each pair and Friedman for all, on one AUROC for each fold or cohort.

    `inflation` is the factor by which dependence between folds raises a statistic's variance.
    """
    blocks = len(next(iter(areas.values())))

    def finding(name: str, statistic: float, p: float, dof: int, **fields: Any) -> Finding:
        method, notes = f"{name} over {blocks} {unit}", []
        if inflation > 1:
            method, notes = (
                f"corrected {method}",
                [f"p is {p:.2g} if the folds are taken as independent"],
            )
            p = stats.chi2.sf(stats.chi2.isf(p, dof) / inflation, dof)
        if name == "wilcoxon" and blocks < 6:
            notes.append(f"{blocks} {unit} are too few for this test to reach p < 0.05")
        note = "; ".join(notes) or None
        return Finding(
            metric=name, value=statistic, p=p, method=method, note=note, **sizes, **fields
        )

    family = []
    for first, second in combinations(areas, 2):
        differences = (areas[first] - areas[second]).round(12)
        statistic, p = stats.wilcoxon(differences) if differences.any() else (0.0, 1.0)
        family.append(finding("wilcoxon", statistic, p, 1, model=first, where={"versus": second}))
    yield from with_holm(family)
    if len(areas) > 2:
        tied = not np.ptp(list(areas.values()), axis=0).any()
        statistic, p = (0.0, 1.0) if tied else stats.friedmanchisquare(*areas.values())
        yield finding("friedman", statistic, p, len(areas) - 1)
