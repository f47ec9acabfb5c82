import numpy as np
import pytest
from check_targets import cohort_with, run, why_not

from xaudit.evaluation.checks.data_quality import (
    missing_images,
    missing_labels,
    missing_subject_ids,
    stray_regions,
)

ONE_EACH = np.empty(4, object)  # stands for a scan, or a region, of each case


def cohort(**fields):
    return cohort_with([0, 1, 0, 1], sources=["main", "main", "main", "away"], **fields)


@pytest.mark.parametrize(
    "check", [missing_subject_ids, stray_regions, missing_labels, missing_images]
)
def test_complete_data_raise_no_flag(check):
    none = {"main": 0}
    complete = cohort(
        scans=ONE_EACH, regions=ONE_EACH, unlabelled=none, imageless=none, stray_regions=none
    )
    assert run(check, complete) == []


def test_each_cohort_without_ids_is_flagged():
    away, main = run(missing_subject_ids, cohort(unidentified=frozenset({"main", "away"})))
    assert (away.cohort, main.cohort) == ("away", "main")
    assert (main.kind, main.severity) == ("no_subject_ids", "medium")
    assert main.message == (
        "No subject IDs were given, so each row counts as a different person. If anyone has "
        "several rows, the intervals are too narrow and the scores may be too high."
    )


def test_the_flag_says_where_scans_stood_in_for_ids():
    linked = cohort(subjects=[0, 0, 1, 2], unidentified=frozenset({"main"}))
    (flag,) = run(missing_subject_ids, linked)
    assert "so the 3 scans were sorted by their looks into 2 people." in flag.message


@pytest.mark.parametrize("regions", [ONE_EACH, None])
def test_stray_regions_are_counted(regions):
    (flag,) = run(stray_regions, cohort(regions=regions, stray_regions={"main": 0, "away": 1200}))
    assert (flag.kind, flag.severity, flag.cohort) == ("stray_regions", "medium", "away")
    assert (
        flag.message == "1,200 of the regions name none of the audited images, and were left out."
    )


def test_rows_without_a_label_are_counted_by_cohort():
    one, two = run(missing_labels, cohort(unlabelled={"other": 0, "main": 1, "away": 2}))
    assert (one.kind, one.severity) == ("missing_labels", "medium")
    assert (one.cohort, one.message) == ("main", "1 row has no label and was left out.")
    assert (two.cohort, two.message) == ("away", "2 rows have no label and were left out.")


def test_rows_without_an_image_are_counted():
    (flag,) = run(missing_images, cohort(scans=ONE_EACH, imageless={"main": 3}))
    assert (flag.kind, flag.message) == (
        "missing_images",
        "3 rows have no image and were left out.",
    )


def test_a_table_that_is_divided_into_cohorts_is_flagged_for_all_of_them():
    divided = cohort_with([0, 1], sources=["north", "south"], unlabelled={"main": 1})
    (flag,) = run(missing_labels, divided)
    assert flag.cohort is None


def test_images_and_regions_are_not_missed_where_there_are_none():
    assert why_not(missing_images, cohort()) == "there are no scans"
    assert why_not(stray_regions, cohort(stray_regions={"main": 0})) == "no regions were given"
