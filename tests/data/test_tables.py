import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xaudit import InputError
from xaudit.data import splits
from xaudit.data.build_cohort import build_cohort
from xaudit.data.spec import DataSpec
from xaudit.data.tables.table import Table

CLEAN = "id,dx,âge,site\n007,1,71.5,Köln\n7,0,,Bonn\n08,1,80.25,Köln\n9,0,66.5,Bonn\n"
VARIANTS = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "title": f"Export of March\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n").encode(),
    "padded": CLEAN.replace(",", " , ").replace("dx", "DX").encode(),
    "decomposed accent": CLEAN.replace("Köln", "Ko\u0308ln", 1).encode(),
    "missing": CLEAN.replace(",,", ",N/A,").encode(),
}


def cohort(table, **keys):
    spec = DataSpec(**{"table": table, "label": "dx", "subject": "id"} | keys)
    return build_cohort(spec, Table(spec))


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    clean = cohort(saved(tmp_path, CLEAN.encode()))
    assert len(set(clean.subjects)) == 4  # 007 is not 7
    assert cohort(saved(tmp_path, VARIANTS[name])).digest() == clean.digest()


def test_spreadsheet_and_parquet_read_like_csv(tmp_path):
    path = saved(tmp_path, CLEAN.encode())
    frame = pd.read_csv(path, dtype={"id": str})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    frame.to_parquet(tmp_path / "t.parquet")
    assert len({cohort(each).digest() for each in tmp_path.iterdir()}) == 1


def test_an_unnamed_index_column_does_not_hide_the_header(tmp_path):
    path = saved(tmp_path, b",dx,id\n0,1,a\n1,0,b\n")
    assert len(cohort(path)) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("66.5", "old", "column 'âge', data row 4: 'old' is not a number"),
        ("dx", "dxx", "no column 'dx'. Did you mean 'dxx'"),
        ("9,0,66.5,Bonn", "9,0", "a line with 2 cells"),
        (",0,", ",1,", "only one class"),
        ("08,", ",", "data row 3"),
        ("site", "dx", "more than one column 'dx'"),
    ],
)
def test_bad_input_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        cohort(saved(tmp_path, CLEAN.replace(old, new).encode()))


def test_a_thousands_separator_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="thousands separator"):
        cohort(saved(tmp_path, b"id;dx;v\na;1;1,046\nb;0;1,250\n"))


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 2)), min_size=5), st.integers(2, 5))
def test_folds_test_each_case_once_and_keep_subjects_whole(cases, count):
    subjects, labels = np.array(cases).T
    count = min(count, len(set(subjects)))
    folds = splits.k_fold(subjects, labels, count, np.random.default_rng(0))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(cases)))
    assert not any(set(subjects[fold.train]) & set(subjects[fold.test]) for fold in folds)
