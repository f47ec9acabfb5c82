import tomllib

import numpy as np
import pandas as pd
import pytest

from xaudit.engine.starter.spec_file import Given, write_starter

ROWS = np.arange(120)
PEOPLE = ROWS // 4


def started(path, folder):
    write_starter(Given(table=path), folder / "audit.toml")
    return tomllib.loads((folder / "audit.toml").read_text(encoding="utf-8"))["data"]


def data_for(folder, **columns):
    pd.DataFrame(columns | {"x": ROWS / 7, "y": PEOPLE % 2}).to_csv(folder / "t.csv", index=False)
    return started(folder / "t.csv", folder)


@pytest.mark.parametrize(
    ("columns", "subject"),
    [
        ({"id": ROWS, "mrn": 700_000 + 31 * PEOPLE}, "mrn"),
        ({"id": ROWS, "mrn": 700_000 + 31 * ROWS}, "mrn"),
        ({"record_id": PEOPLE, "visit_id": ROWS}, "record_id"),
        ({"encounter_id": ROWS * 9, "patient_nbr": PEOPLE * 9}, "patient_nbr"),
        ({"family_id": PEOPLE // 2, "Participant No.": PEOPLE}, "Participant No."),
        ({"id": ROWS, "Kennung": [f"K{number:04}" for number in PEOPLE]}, "Kennung"),
        ({"Unnamed: 0": ROWS, "scan_id": ROWS + 500}, None),
    ],
)
def test_the_subject_is_the_person_and_other_identifiers_are_dropped(columns, subject, tmp_path):
    data = data_for(tmp_path, **columns)
    assert data.get("subject") == subject
    assert data["drop"] == [name for name in columns if name != subject]


def test_the_names_of_nacc_and_adni_are_known(tmp_path):
    ids = [f"NACC{number:06}" for number in PEOPLE]
    sexes = np.where(PEOPLE % 3, "Male", "Female")
    data = data_for(tmp_path, NACCID=ids, NACCADC=PEOPLE % 3, PTGENDER=sexes, AGE=60 + PEOPLE)
    assert (data["subject"], data["drop"]) == ("NACCID", [])
    assert data["groups"] == ["NACCADC", "PTGENDER", "AGE"]


@pytest.mark.parametrize(
    ("path", "subject", "dropped"),
    [
        ("elkharoua/alzheimers_disease_data.csv", "PatientID", ["DoctorInCharge"]),
        ("oasis2/oasis_longitudinal.csv", "Subject ID", ["MRI ID", "Hand"]),
        ("paquid/paquid.csv", "ID", []),
        ("csf/ad_data.csv", None, []),
    ],
)
def test_on_public_tables(data, path, subject, dropped, tmp_path):
    keys = started(data / path, tmp_path)
    assert (keys.get("subject"), keys["drop"]) == (subject, dropped)
