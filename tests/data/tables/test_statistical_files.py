from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from data_files import cohort_of, patients

from xaudit import InputError
from xaudit.data.spec import Source
from xaudit.data.tables.statistical_files import sas_catalog
from xaudit.data.tables.table import Table

CODED = pd.DataFrame(
    {
        "id": ["a", "b", "c", "d"],
        "dx": [0, 1, 1, 0],
        "sex": [1, 2, 9, 1],
        "age": [71.5, 80, np.nan, 66],
        "apoe": ["ε4", "", "ε3", "ε3"],
    }
)
LABELS = {"dx": {0: "No", 1: "Yes"}, "sex": {1: "Male", 2: "Female", 9: "Unknown"}}
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}


@pytest.mark.parametrize("suffix", WRITERS)
def test_labels_stand_for_their_codes_after_missing_ones_are_blanked(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    WRITERS[suffix](CODED, path, variable_value_labels=LABELS)
    expected = CODED.assign(
        dx=["No", "Yes", "Yes", "No"],
        sex=["Male", "Female", None, "Male"],
        apoe=["ε4", None, "ε3", "ε3"],
    )
    cohort = cohort_of(table=path, label="dx", subject="id", missing={"sex": [9]})
    assert cohort.digest() == patients(expected).digest()
    assert Table(Source(table=path, value_labels=False)).values("sex").tolist() == [1, 2, 9, 1]


@pytest.mark.parametrize(
    ("suffix", "write"), [("xpt", pyreadstat.write_xport), ("sas7bdat", pyreadstat.write_sas7bdat)]
)
def test_sas_files_read_like_the_frame(tmp_path, suffix, write):
    frame = CODED[["id", "dx", "age"]]
    write(frame, tmp_path / f"t.{suffix}")
    assert patients(tmp_path / f"t.{suffix}").digest() == patients(frame).digest()


def test_a_sas_catalog_is_found_beside_its_data(tmp_path):
    for name in ("t.sas7bdat", "t.csv", "FORMATS.sas7bcat"):
        (tmp_path / name).touch()
    assert sas_catalog(tmp_path / "t.sas7bdat").name == "FORMATS.sas7bcat"
    assert sas_catalog(tmp_path / "t.csv") is None


def test_sas_labels_come_from_the_catalog_by_each_columns_format(tmp_path, monkeypatch):
    path = tmp_path / "t.sas7bdat"
    pyreadstat.write_sas7bdat(CODED[["dx", "sex"]], path, variable_format={"sex": "SEXFMT8."})
    (tmp_path / "t.sas7bcat").write_text("no catalog")
    with pytest.raises(InputError, match=r"its labels in t\.sas7bcat"):
        Table(Source(table=path))
    # No library at hand writes a catalog.
    catalog = SimpleNamespace(value_labels={"SEXFMT": LABELS["sex"]})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    assert Table(Source(table=path)).values("sex").tolist() == ["Male", "Female", "Unknown", "Male"]


def test_what_spss_declares_missing_is_missing_and_two_codes_never_share_a_label(tmp_path):
    path = tmp_path / "t.sav"
    labels = {"sex": {1: "Other", 2: "Other", 9: "Unknown"}}
    pyreadstat.write_sav(CODED, path, variable_value_labels=labels, missing_ranges={"sex": [9]})
    levels = Table(Source(table=path)).values("sex").fillna("gap")
    assert levels.tolist() == ["Other (1)", "Other (2)", "gap", "Other (1)"]


def test_a_measurement_stays_one_and_its_labelled_code_is_asked_about(tmp_path):
    path = tmp_path / "t.dta"
    frame = pd.DataFrame({"dx": [0, 1] * 10, "age": [*range(76, 95), 99]})
    pyreadstat.write_dta(frame, path, variable_value_labels={"age": {99: "Refused"}})
    with pytest.raises(InputError, match=r'"age" = \[99\]'):
        cohort_of(table=path, label="dx")
    assert cohort_of(table=path, label="dx", missing=[99]).table["age"].max() == 94
