import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from data_files import CLEAN_CSV, PIXELS, cohort_of, patients, saved
from hypothesis import given
from hypothesis import strategies as st

from xaudit import InputError
from xaudit.data.arrays import column_of

TABLE = pd.DataFrame({"id": list("bbaca"), "dx": [1, 0, 1, 0, 0], "age": [70, 70, 81, 60, 80]})


@given(st.permutations(range(len(TABLE))))
def test_cases_are_ordered_by_subject_then_content_then_label_whatever_the_file(order):
    table = TABLE.iloc[order]
    cohort = patients(table)
    assert cohort.subjects.tolist() == [0, 0, 1, 1, 2]
    assert cohort.table["age"].tolist() == [80, 81, 70, 70, 60]
    assert cohort.labels.tolist() == [0, 1, 0, 1, 0]
    assert table.index[cohort.rows - 1].tolist() == [4, 2, 1, 0, 3]


def test_rows_without_a_label_are_left_out_and_counted():
    cohort = patients(TABLE.assign(dx=[1, None, 1, 0, None]))
    assert sorted(cohort.rows) == [1, 3, 4]
    assert cohort.unlabelled == {"main": 2}
    assert cohort.table_rows == 5


def test_a_subject_keeps_its_number_across_cohorts_and_cases_without_ids_get_new_ones():
    others = {
        "second": {"table": TABLE.iloc[[3]]},
        "anonymous": {"table": TABLE.iloc[:2], "subject": ""},
    }
    cohort = cohort_of(table=TABLE, label="dx", subject="id", others=others)
    assert list(cohort.sources) == ["main"] * 5 + ["second"] + ["anonymous"] * 2
    assert cohort.subjects.tolist() == [0, 0, 1, 1, 2, 2, 3, 4]
    assert cohort.unidentified == {"anonymous"}


def test_slices_of_one_volume_are_one_subject(tmp_path):
    for label in range(2):
        voxels = np.random.default_rng(label).random((8, 8, 12))
        nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / f"{label}.nii")
    table = pd.DataFrame({"y": [0, 1]})
    cohort = cohort_of(tmp_path, table=table, label="y", image="{y}.nii", slices=3)
    assert sorted(scan.slice for scan in cohort.scans) == [3, 3, 6, 6, 9, 9]
    assert len(set(cohort.subjects)) == 2


@pytest.mark.parametrize(("link_scans", "subjects"), [(True, 9), (False, 10)])
def test_without_ids_a_mirrored_scan_is_the_same_subject_unless_told(link_scans, subjects):
    unrelated = np.random.default_rng(1).integers(0, 256, (8, 20, 30), np.uint8)
    images = column_of([PIXELS, PIXELS[:, ::-1], *unrelated])
    table = pd.DataFrame({"y": [0, 1] * 5, "scan": images})
    cohort = cohort_of(table=table, label="y", image="scan", link_scans=link_scans)
    assert len(set(cohort.subjects)) == subjects


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("66.5", "old", "column 'âge', data row 4: 'old' is not a number"),
        ("dx", "dxx", "no column 'dx'. Did you mean 'dxx'"),
        ("9,0,66.5,Bonn", "9,0", "line 5, has 2 cells"),
        (",0,", ",1,", "only one class"),
        ("08,", ",", "data row 3"),
        ("site", "dx", "more than one column 'dx'"),
    ],
)
def test_bad_input_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        patients(saved(tmp_path, CLEAN_CSV.replace(old, new)))
