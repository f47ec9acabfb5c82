"""What the data lacked when they were read: subject IDs, labels and images."""

from collections.abc import Iterator, Mapping

from xaudit.data.arrays import count
from xaudit.data.cohort import Cohort
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Flag
from xaudit.record.flags import (
    IDENTIFIER_LEFT_OUT,
    MISSING_IMAGES,
    MISSING_LABELS,
    NO_SUBJECT_IDS,
    NUMBERED_LEVELS,
    STRAY_REGIONS,
    FlagKind,
)


@check(of=Cohort, flags=[NO_SUBJECT_IDS])
def missing_subject_ids(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether each cohort says which cases are of the same person."""
    for source in sorted(cohort.unidentified):
        subjects = cohort.subjects[cohort.cases_of(source)]
        if count(subjects) == len(subjects):
            assumption = "each row counts as a different person. If anyone has several rows"
        else:
            assumption = (
                f"the {len(subjects):,} scans were sorted by their looks into {count(subjects):,} "
                "people. Where that missed someone's scans"
            )
        yield NO_SUBJECT_IDS.flag(
            "medium",
            f"No subject IDs were given, so {assumption}, the intervals are too narrow and the "
            "scores may be too high.",
            cohort=source,
        )


@check(of=Cohort, flags=[IDENTIFIER_LEFT_OUT])
def identifiers_left_out(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Which columns were kept from the models because they look like identifiers."""
    if cohort.found_subject:
        yield IDENTIFIER_LEFT_OUT.flag(
            "medium",
            f"No `subject` was given, and '{cohort.found_subject}' looks like a person's ID, so it "
            "was taken as the subject and not as an input. If it is no such ID, list it under "
            "`drop` or `keep`.",
            about=cohort.found_subject,
        )
    for name, why in cohort.identifiers.items():
        if name not in cohort.table:
            yield IDENTIFIER_LEFT_OUT.flag(
                "medium",
                f"The column '{name}' was not made an input, since {why}. List it under `drop` to "
                "agree, or under `keep` if it is a measurement.",
                about=name,
            )


@check(of=Cohort, flags=[NUMBERED_LEVELS])
def numbered_levels(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Which columns' levels are not named, because they could be people's names or IDs."""
    for name in cohort.numbering_of:
        if name not in cohort.identifiers or name in cohort.groups:
            yield NUMBERED_LEVELS.flag(
                "low",
                f"Without subject IDs, the levels of '{name}' could be people, so they are "
                "numbered in sorted order. If they are people, give the column as `subject`. If "
                "not, list it under `categorical` to have them named.",
                about=name,
            )


@check(of=Cohort, flags=[STRAY_REGIONS])
def stray_regions(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether every region belongs to one of the audited images."""
    if cohort.regions is None and not any(cohort.stray_regions.values()):
        raise NotApplicable("no regions were given")
    for source, strays in cohort.stray_regions.items():
        if strays:
            yield STRAY_REGIONS.flag(
                "medium",
                f"{strays:,} of the regions name none of the audited images, and were left out.",
                cohort=_cohort_named(source, cohort),
            )


@check(of=Cohort, flags=[MISSING_LABELS])
def missing_labels(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether rows were left out because they have no label."""
    yield from _rows_left_out(MISSING_LABELS, "label", cohort.unlabelled, cohort)


@check(of=Cohort, flags=[MISSING_IMAGES])
def missing_images(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether rows were left out because they have no image."""
    if cohort.scans is None:
        raise NotApplicable("there are no scans")
    yield from _rows_left_out(MISSING_IMAGES, "image", cohort.imageless, cohort)


def _rows_left_out(
    kind: FlagKind, lacking: str, rows_by_source: Mapping[str, int], cohort: Cohort
) -> Iterator[Flag]:
    for source, rows in rows_by_source.items():
        if rows == 0:
            continue
        if rows == 1:
            message = f"1 row has no {lacking} and was left out."
        else:
            message = f"{rows:,} rows have no {lacking} and were left out."
        yield kind.flag("medium", message, cohort=_cohort_named(source, cohort))


def _cohort_named(source: str, cohort: Cohort) -> str | None:
    """A table that a column divides into cohorts is none itself, so its flags are about all."""
    return source if source in cohort.sources.categories else None
