import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from xaudit.data.spec import Source
from xaudit.data.tables.identifiers import Identifiers
from xaudit.data.tables.table import Table

ROWS = 240
RNG = np.random.default_rng(0)
VISITS = np.repeat(np.arange(60), 4)  # whose each row is
LARGE = RNG.choice(np.arange(1_000_000, 2_000_000), ROWS, replace=False)


def found(table, subject=None, label=None):
    table = Table(Source(table=table))
    identifiers = Identifiers(table, subject, label)
    return [name for name in table.columns if name != subject and identifiers.why(name)]


def in_memory_and_from_file(name, values, folder, subject=None):
    table = pd.DataFrame({name: values, "y": np.arange(len(values)) % 3 == 0})
    if subject is not None:
        table["who"] = [f"p{number}" for number in subject]
    table.to_csv(folder / "t.csv", index=False)
    who = None if subject is None else "who"
    return found(table, who, "y"), found(folder / "t.csv", who, "y")


@pytest.mark.parametrize(
    ("name", "values", "subject"),
    [
        ("Unnamed: 0", np.tile(np.arange(120), 2), None),
        ("index", np.arange(0, 3 * ROWS, 3), None),
        ("X", np.arange(1, 2 * ROWS, 2), None),
        ("lfd", np.arange(1, 31), None),
        ("Fallnummer", RNG.permutation(ROWS) + 4751, None),
        ("mrn", LARGE, None),
        ("mrn", LARGE.astype(float), None),
        ("PatientID", VISITS % 6, None),
        ("Hospital Number", LARGE, None),
        ("RID", VISITS * 7, None),
        ("Sample code number", LARGE, None),
        ("MRI ID", LARGE, VISITS),
        ("IMAGEUID", LARGE, VISITS),
        ("kod", VISITS + 700_000, None),
        ("kod", VISITS + 1, VISITS),
        ("kod", [f"{number:05}" for number in RNG.choice(9000, ROWS, replace=False)], None),
        ("kod", [f"002_S_{number * 13:04}" for number in VISITS], None),
        ("kod", [f"sub-{number % 4:02}" for number in VISITS], None),
        ("kod", [f"{number * 7919**5 + 16**17:x}" for number in VISITS.tolist()], None),
        ("患者", [chr(0x4E00 + number) for number in VISITS], VISITS),
        ("copy", [f"p{number}" for number in VISITS], VISITS),
    ],
)
def test_identifiers_are_found(name, values, subject, tmp_path):
    assert in_memory_and_from_file(name, values, tmp_path, subject) == ([name], [name])


@pytest.mark.parametrize(
    ("name", "values", "subject"),
    [
        ("ICV", np.sort(LARGE), None),
        ("ICV_bl", LARGE[VISITS], VISITS),
        ("x", np.sort(RNG.choice(np.arange(2000, 4500), ROWS, replace=False)), None),
        ("x", np.sort(RNG.normal(size=ROWS)), None),
        ("x", np.arange(40, 100), None),
        ("age", np.arange(1, 91), None),
        ("Index", RNG.integers(0, 100, ROWS), None),
        ("LIPID", LARGE, None),
        ("AMYLOID", LARGE, None),
        ("uric acid", LARGE, None),
        ("PID", VISITS % 2, None),
        ("patient", RNG.choice(["inpatient", "outpatient", "emergency"], ROWS), None),
        ("study_id", VISITS % 3, None),
        ("study_id", np.arange(ROWS) % 12, np.arange(ROWS)),
        ("visit_number", np.arange(ROWS) % 12, None),
        ("hospital_no", VISITS % 12, None),
        ("PT", RNG.integers(10, 30, ROWS), None),
        ("pT", RNG.choice(["pT1", "pT2", "pT3"], ROWS), None),
        ("site_id", VISITS % 20, None),
        ("number of visits", VISITS % 20, None),
        ("where", [f"SITE{number % 20:03}" for number in VISITS], None),
        ("icd", [f"{'CEGI'[number % 4]}{100 + number}" for number in VISITS], None),
        ("assay", [*map(str, LARGE[1:]), ">1700"], None),
        ("share", [f"{number} %" for number in range(ROWS)], None),
    ],
)
def test_measurements_and_categories_are_not(name, values, subject, tmp_path):
    assert in_memory_and_from_file(name, values, tmp_path, subject) == ([], [])


def test_names_are_told_from_categories_by_the_class_that_each_keeps():
    names = [chr(0x4E00 + number) for number in VISITS]
    assert found(pd.DataFrame({"a": names, "y": VISITS % 2}), label="y") == ["a"]
    assert found(pd.DataFrame({"a": names, "y": RNG.integers(0, 2, ROWS)}), label="y") == []


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_the_tables_of_scikit_learn_have_none(name):
    assert found(getattr(datasets, f"load_{name}")(as_frame=True).frame) == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("csf/ad_data.csv", []),
        ("elkharoua/alzheimers_disease_data.csv", ["PatientID"]),
        ("oasis1/oasis_cross-sectional.csv", ["ID"]),
        ("oasis2/oasis_longitudinal.csv", ["Subject ID", "MRI ID"]),
        ("oasis2/oasis_longitudinal_semicolon.csv", ["Subject ID", "MRI ID"]),
        ("paquid/paquid.csv", ["ID"]),
    ],
)
def test_in_public_tables_only_the_identifiers_are_found(data, path, expected):
    assert found(data / path) == expected
