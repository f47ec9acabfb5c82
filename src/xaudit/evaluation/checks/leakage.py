"""Signs that the answer reached the model by some other way than the disease."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit import seeds
from xaudit.data.cohort import Cohort, Floats, Ints, count, cross_count, dense
from xaudit.data.splits import Fold, k_fold
from xaudit.data.tables.levels import is_continuous
from xaudit.errors import listing
from xaudit.evaluation.check import check
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedCohort
from xaudit.models.encoding import MAX_LEVELS
from xaudit.record.finding import Flag
from xaudit.record.flags import (
    CLASS_MISSING_FROM_FOLD,
    DUPLICATE_ROWS,
    IDENTIFIER_FEATURE,
    LABEL_LEAK,
    MISSING_IMAGES,
    MISSING_LABELS,
    NEAR_DUPLICATES,
    NO_SUBJECT_IDS,
    STRAY_REGIONS,
    SUBJECT_OVERLAP,
)

LEAK_AUROC = 0.99
LEAK_BALANCED_ACCURACY = 0.93
LEAK_CASES = 20


@check(of=TestedCohort, flags=[LABEL_LEAK, IDENTIFIER_FEATURE])
def label_leaks(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    own, in_folders = tested.own_cases, tested.from_class_folders
    cohort = replace(own, table=own.table.loc[:, own.table.columns.isin(tested.features)])
    random = seeds.generator(seed, "leaks")
    folds = k_fold(cohort.subjects, cohort.labels, min(5, count(cohort.subjects)), random)
    for name, column in cohort.table.items():
        if evidence := _reveals_label(column, cohort, folds):
            yield Flag(
                kind="label_leak",
                severity="high",
                about=name,
                message=f"The feature '{name}' nearly is the label: {evidence}. If it is part of "
                "the diagnosis, or is known only afterwards, drop it.",
            )
        elif not is_numeric_dtype(column) and (levels := column.nunique()) > MAX_LEVELS:
            yield Flag(
                kind="identifier_feature",
                severity="medium",
                about=name,
                message=f"The feature '{name}' is text with {levels:,} different values, like an "
                "identifier or a date. Drop it, or turn it into a number.",
            )
    orders = {} if in_folders else {"row order": cohort.rows}  # folders are in order of class
    if not cohort.unidentified:
        orders["subject ID"] = cohort.subjects
    for name, values in orders.items():
        if evidence := _separates_pair(values, cohort):
            yield Flag(
                kind="label_leak",
                severity="medium",
                about=name,
                message=f"The {name} gives the label away: {evidence}. It is not an input, but the "
                "classes may have been collected apart, and so differ in more than the disease.",
            )


def _reveals_label(column: pd.Series, cohort: Cohort, folds: list[Fold]) -> str | None:
    if is_numeric_dtype(column):
        if evidence := _separates_pair(column.astype(float).to_numpy(), cohort):
            return evidence
        if is_continuous(column):
            evidence = column.hasnans and _predicts_label(column.isna(), cohort, folds)
            return f"by whether it is missing, {evidence}" if evidence else None
    return _predicts_label(column, cohort, folds)


def pairwise_auroc(values: Floats | Ints, labels: Ints, classes: int) -> Floats:
    """For each pair of classes with enough cases, the chance that the first has the larger value."""
    counts = cross_count(np.unique(values, return_inverse=True)[1], labels, classes)
    sizes = np.where(counts.sum(axis=0) >= LEAK_CASES, counts.sum(axis=0), np.nan)
    return counts.T @ (counts.cumsum(axis=0) - counts / 2) / np.outer(sizes, sizes)


def _separates_pair(values: Floats | Ints, cohort: Cohort) -> str | None:
    known = ~np.isnan(values)
    if not known.any():
        return None
    return _best_pair(
        pairwise_auroc(values[known], cohort.labels[known], len(cohort.classes)), cohort
    )


def _best_pair(areas: Floats, cohort: Cohort) -> str | None:
    areas = np.nan_to_num(areas)
    first, second = np.unravel_index(areas.argmax(), areas.shape)
    if areas[first, second] < LEAK_AUROC:
        return None
    return (
        f"alone it tells '{cohort.classes[first]}' from '{cohort.classes[second]}' with an AUROC "
        f"of {areas[first, second]:.3f}"
    )


def _predicts_label(column: pd.Series, cohort: Cohort, folds: list[Fold]) -> str | None:
    """Predict from how common each level is in each class, among other subjects."""
    levels = pd.factorize(column, use_na_sentinel=False)[0]
    labels, classes = cohort.labels, len(cohort.classes)
    overall = cross_count(levels, labels, classes)
    judged = np.flatnonzero(overall.sum(axis=0) >= LEAK_CASES)
    if len(judged) < 2:
        return None
    likelihood = np.zeros((len(labels), classes))
    for fold in folds:
        counts = overall.copy()
        np.subtract.at(counts, (levels[fold.test], labels[fold.test]), 1)
        likelihood[fold.test] = (counts / counts.sum(axis=0).clip(1))[levels[fold.test]]
    right = judged[likelihood[:, judged].argmax(axis=1)] == labels
    balanced = np.mean([right[labels == label].mean() for label in judged])
    if balanced >= LEAK_BALANCED_ACCURACY:
        return f"alone it predicts the label with a balanced accuracy of {balanced:.3f}"
    return None


@check(of=TestedCohort, flags=[SUBJECT_OVERLAP, NEAR_DUPLICATES, DUPLICATE_ROWS])
def split_leaks(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Subjects, and rows under different subjects, that lie on both sides of a split."""
    cohort, design, trains = tested.cohort, tested.design, tested.trains
    content = _row_identities(cohort.table)
    shared_subjects, copied_rows, lookalikes = set(), set(), set()
    for fold in design.folds:
        seen = np.concatenate([fold.train, fold.tune])
        shared = np.isin(cohort.subjects[fold.test], cohort.subjects[seen])
        shared_subjects.update(cohort.subjects[fold.test][shared].tolist())
        if cohort.likeness is not None:
            lookalikes.update(
                fold.test[np.isin(cohort.likeness[fold.test], cohort.likeness[seen])].tolist()
            )
        elif content is not None:
            copied_rows.update(
                fold.test[np.isin(content[fold.test], content[seen]) & ~shared].tolist()
            )
    other = "the training data" if trains or design.internal is None else "another cohort"
    if shared_subjects:
        yield Flag(
            kind="subject_overlap",
            severity="high",
            message=f"{len(shared_subjects):,} of the subjects tested are also in {other}"
            f"{', going by the look of their scans' if cohort.unidentified else ''}, so the "
            "model can score by recognising people. Split by subject.",
        )
    tested = count(np.concatenate([fold.test for fold in design.folds]))
    if lookalikes:
        yield Flag(
            kind="near_duplicates",
            severity="high" if len(lookalikes) > 0.01 * tested else "medium",
            message=f"{len(lookalikes):,} of the {tested:,} scans tested look like a copy, or "
            f"another slice, of a scan in {other}; flips and quarter turns count. Keep each "
            "person's scans on one side.",
        )
    if copied_rows:
        yield Flag(
            kind="duplicate_rows",
            severity="high" if len(copied_rows) > 0.01 * tested else "medium",
            message=f"{len(copied_rows):,} of the {tested:,} rows tested have an exact copy in "
            f"{other}. Remove the copies, or give them one subject ID.",
        )


def _row_identities(table: pd.DataFrame) -> Ints | None:
    """A number for each distinct row; None where features are so coarse that people match."""
    if table.empty:
        return None
    rows = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    distinct = table.iloc[np.unique(rows, return_index=True)[1]]
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in distinct.items())
    coincidences = len(table) ** 2 / 2 * np.prod([np.sum(share**2) for share in shares])
    copies = len(table) - len(distinct)
    return dense(rows) if coincidences < 0.01 * copies else None


@check(of=Cohort, flags=[NO_SUBJECT_IDS, STRAY_REGIONS, MISSING_LABELS, MISSING_IMAGES])
def data_flags(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    for source in sorted(cohort.unidentified):
        subjects = cohort.subjects[cohort.cases_of(source)]
        taken = "each row counts as a different person. If anyone has several rows"
        if count(subjects) < len(subjects):
            taken = (
                f"the {len(subjects):,} scans were sorted by their looks into {count(subjects):,} "
                "people. Where that missed someone's scans"
            )
        message = (
            f"No subject IDs were given, so {taken}, the intervals are too narrow and the "
            "scores may be too high."
        )
        yield Flag(kind="no_subject_ids", severity="medium", cohort=source, message=message)
    for source, strays in filter(lambda pair: pair[1], cohort.stray_regions.items()):
        yield Flag(
            kind="stray_regions",
            severity="medium",
            cohort=source if source in cohort.sources.categories else None,
            message=f"{strays:,} of the regions name none of the audited images, and were left out.",
        )
    for lacking, counts in {"label": cohort.unlabelled, "image": cohort.imageless}.items():
        for source, rows in filter(lambda pair: pair[1], counts.items()):
            yield Flag(
                kind=f"missing_{lacking}s",
                severity="medium",
                cohort=source if source in cohort.sources.categories else None,
                message=f"{rows:,} row{'s have' if rows > 1 else ' has'} no {lacking} and "
                f"{'were' if rows > 1 else 'was'} left out.",
            )


@check(of=TestedCohort, flags=[CLASS_MISSING_FROM_FOLD])
def fold_flags(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    cohort, design = tested.cohort, tested.design
    for side in ("train", "test"):
        counts = [
            np.bincount(cohort.labels[getattr(fold, side)], minlength=len(cohort.classes))
            for fold in design.folds
            if len(getattr(fold, side))
        ]
        absent = np.array(counts).reshape(-1, len(cohort.classes)) == 0
        if absent.any():
            names = listing(np.array(cohort.classes)[absent.any(axis=0)])
            outcome = "cannot be predicted" if side == "train" else "cannot be judged"
            yield Flag(
                kind="class_missing_from_fold",
                severity="medium" if side == "train" or len(counts) == 1 else "low",
                about=side,
                message=f"{absent.any(axis=1).sum()} of {len(counts)} {side} sets have no cases of "
                f"{names}, which {outcome} there.",
            )
