"""Columns that give the label away, or that name the case."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, count, cross_count
from xaudit.data.cohort import Cohort
from xaudit.data.splits import Fold, k_fold
from xaudit.data.tables.levels import MAX_LEVELS, is_continuous
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Flag
from xaudit.record.flags import IDENTIFIER_FEATURE, LABEL_LEAK

# No cut on the AUROC of one class against the rest will do: an honest feature can reach 0.975, and
# a rating that defines the label only 0.968. These two rules together tell them apart.
LEAK_AUROC = 0.99
LEAK_BALANCED_ACCURACY = 0.93
FEWEST_CASES = 20  # in a class, for either rule to judge it

_FOLDS = 5


@check(of=TestedCohort, flags=[LABEL_LEAK], fails_as=LABEL_LEAK.name)
def label_leaks(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether one feature, the row order or the subject ID gives the label away."""
    cohort = tested.own_cases
    features = _features_in_use(tested)
    orders = _orders(tested)
    if features.empty and not orders:
        raise NotApplicable("there are no features, row order or subject IDs to look at")
    if len(_judged_classes(cohort)) < 2:
        raise NotApplicable(f"fewer than two classes have {FEWEST_CASES} cases")

    folds = _folds(cohort, seed)
    for name, column in features.items():
        evidence = _evidence_of_leak(column, cohort, folds)
        if evidence:
            yield LABEL_LEAK.flag(
                "high",
                f"The feature '{name}' nearly is the label: {evidence}. If it is part of the "
                "diagnosis, or is known only afterwards, drop it.",
                about=name,
            )
    for name, positions in orders.items():
        evidence = _separates_two_classes(positions, cohort)
        if evidence:
            yield LABEL_LEAK.flag(
                "medium",
                f"The {name} gives the label away: {evidence}. It is not an input, but the "
                "classes may have been collected apart, and so differ in more than the disease.",
                about=name,
            )


@check(of=TestedCohort, flags=[IDENTIFIER_FEATURE])
def identifier_features(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a feature is an identifier, or text with as many different values as a date has."""
    cohort = tested.own_cases
    features = _features_in_use(tested)
    if features.empty:
        raise NotApplicable("no model takes features from the table")
    many_valued = [
        name
        for name, column in features.items()
        if name in cohort.identifiers
        or (not is_numeric_dtype(column) and column.nunique() > MAX_LEVELS)
    ]
    if not many_valued:
        return

    # A column gets one flag, and a leak is the graver.
    folds = _folds(cohort, seed)
    identifiers = [
        name for name in many_valued if not _evidence_of_leak(features[name], cohort, folds)
    ]
    if not identifiers:
        raise NotApplicable("each text feature with many values is flagged as a label leak")
    for name in identifiers:
        if name in cohort.identifiers:
            message = (
                f"The feature '{name}' looks like an identifier: {cohort.identifiers[name]}. "
                "What a model learns from it will not hold for new patients."
            )
        else:
            message = (
                f"The feature '{name}' is text with {features[name].nunique():,} different values, "
                "like an identifier or a date. Drop it, or turn it into a number."
            )
        yield IDENTIFIER_FEATURE.flag("medium", message, about=name)


def _features_in_use(tested: TestedCohort) -> pd.DataFrame:
    table = tested.own_cases.table
    return table.loc[:, table.columns.isin(tested.features)]


def _orders(tested: TestedCohort) -> dict[str, Ints]:
    """The numberings of the cases that could show how they were collected."""
    cohort = tested.own_cases
    orders = {}
    if not tested.from_class_folders:  # those are read in the order of their classes
        orders["row order"] = cohort.rows
    if not cohort.unidentified:
        orders["subject ID"] = cohort.subjects
    return orders


def _judged_classes(cohort: Cohort) -> Ints:
    return np.flatnonzero(np.bincount(cohort.labels) >= FEWEST_CASES)


def _folds(cohort: Cohort, seed: int) -> list[Fold]:
    folds = min(_FOLDS, count(cohort.subjects))
    return k_fold(cohort.subjects, cohort.labels, folds, seeds.generator(seed, "leaks"))


def _evidence_of_leak(column: pd.Series, cohort: Cohort, folds: list[Fold]) -> str | None:
    """How this column gives the label away, in words, if it does."""
    if is_numeric_dtype(column):
        evidence = _separates_two_classes(column.astype(float).to_numpy(), cohort)
        if evidence:
            return evidence
    if not is_continuous(column):
        return _predicts_label(column, cohort, folds)
    if column.hasnans:
        evidence = _predicts_label(column.isna(), cohort, folds)
        if evidence:
            return f"by whether it is missing, {evidence}"
    return None


def _separates_two_classes(values: Floats | Ints, cohort: Cohort) -> str | None:
    known = ~np.isnan(values)
    if not known.any():
        return None
    aurocs = np.nan_to_num(pairwise_auroc(values[known], cohort.labels[known], len(cohort.classes)))
    higher, lower = np.unravel_index(aurocs.argmax(), aurocs.shape)
    if aurocs[higher, lower] < LEAK_AUROC:
        return None
    return (
        f"alone it tells '{cohort.classes[higher]}' from '{cohort.classes[lower]}' with an AUROC "
        f"of {aurocs[higher, lower]:.3f}"
    )


def pairwise_auroc(values: Floats | Ints, labels: Ints, class_count: int) -> Floats:
    """Classes × classes: the chance that a case of the first has the larger value.

    Ties count half. It is NaN for a class with fewer than `FEWEST_CASES`.
    """
    _, ranks = np.unique(values, return_inverse=True)
    counts = cross_count(ranks, labels, class_count)  # distinct values × classes
    beaten = counts.cumsum(axis=0) - counts / 2
    sizes = counts.sum(axis=0)
    sizes[sizes < FEWEST_CASES] = np.nan
    return counts.T @ beaten / np.outer(sizes, sizes)


def _predicts_label(column: pd.Series, cohort: Cohort, folds: list[Fold]) -> str | None:
    """Predict the class in which a case's level is most common, among the other folds' subjects."""
    judged = _judged_classes(cohort)
    if len(judged) < 2:
        return None
    levels, _ = pd.factorize(column, use_na_sentinel=False)
    labels = cohort.labels
    all_counts = cross_count(levels, labels, len(cohort.classes))  # levels × classes
    likelihoods = np.zeros((len(cohort), len(cohort.classes)))
    for fold in folds:
        training_counts = all_counts.copy()
        np.subtract.at(training_counts, (levels[fold.test], labels[fold.test]), 1)
        shares_of_class = training_counts / training_counts.sum(axis=0).clip(min=1)
        likelihoods[fold.test] = shares_of_class[levels[fold.test]]

    predicted = judged[likelihoods[:, judged].argmax(axis=1)]
    balanced_accuracy = np.mean([np.mean(predicted[labels == label] == label) for label in judged])
    if balanced_accuracy < LEAK_BALANCED_ACCURACY:
        return None
    return f"alone it predicts the label with a balanced accuracy of {balanced_accuracy:.3f}"
