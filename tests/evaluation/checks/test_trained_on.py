import numpy as np
import pandas as pd
import pytest
import vendors
from PIL import Image, ImageOps
from scipy.special import expit

import xaudit
from xaudit.errors import InputError

RNG = np.random.default_rng(0)
EVERYONE = pd.DataFrame(
    {
        "patient": [f"P-{number:04}x" for number in range(100)],
        "memory": RNG.normal(size=100),
        "volume": RNG.normal(size=100),
        "age": RNG.uniform(60, 90, 100),
        "label": np.arange(100) % 2,
    }
)
TESTED = EVERYONE[:60]
KINDS = ("subject_overlap", "duplicate_rows", "near_duplicates")


def model(table):
    return expit(table.memory)


def audit(trained_on, **options):
    options = vendors.QUICK | options
    return xaudit.audit(model, TESTED, "label", subject="patient", trained_on=trained_on, **options)


def messages(result):
    return {flag.kind: flag.message for flag in result.flags if flag.kind in KINDS}


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    "form",
    [
        lambda rows, folder: rows.patient.tolist(),
        lambda rows, folder: rows.patient,
        lambda rows, folder: rows,
        lambda rows, folder: saved(folder, "ids.txt", "\n".join(rows.patient.str.lower())),
        lambda rows, folder: saved(folder, "ids.csv", rows[["patient"]].to_csv(index=False)),
        lambda rows, folder: saved(folder, "train.csv", rows.to_csv(index=False, sep=";")),
    ],
)
def test_shared_subjects_are_counted_and_never_named(tmp_path, form):
    result = audit(form(EVERYONE[53:], tmp_path), out=tmp_path / "run")
    assert list(messages(result)) == ["subject_overlap"]
    assert messages(result)["subject_overlap"].startswith("7 of the 60 subjects")
    assert result.finding("auroc").cases == 60
    assert not any(b"p-00" in file.read_bytes().lower() for file in (tmp_path / "run").iterdir())


def test_no_overlap_passes_a_gate_that_would_otherwise_not_know():
    def outcome(trained_on):
        gate = xaudit.gate(audit(trained_on, gate={"block": ["subject_overlap"]}))
        (blocked,) = [check for check in gate.checks if check.name == "subject_overlap"]
        return blocked.outcome, blocked.detail

    assert outcome(EVERYONE[60:]) == ("pass", "It is not raised.")
    assert outcome(None)[0] == "fail"


def test_rows_are_found_without_ids_and_after_rounding_to_single_precision():
    training = EVERYONE.loc[50:, ["volume", "age", "memory"]].astype(np.float32)
    assert messages(audit(training))["duplicate_rows"].startswith("10 of the 60 rows")


def test_a_table_with_nothing_in_common_is_refused():
    with pytest.raises(InputError, match="nothing to compare"):
        audit(pd.DataFrame({"a": [1, 2], "b": [3, 4]}))


def test_a_folder_of_scans_is_searched_for_look_alikes_and_hashed(tmp_path):
    table = vendors.write_pictures(tmp_path, cases=60)
    training = tmp_path / "training" / "any class"
    training.mkdir(parents=True)
    for number, path in enumerate(table.path[37:]):
        ImageOps.mirror(Image.open(path)).save(training / f"{number}.jpg", quality=95)

    def run():
        def brightness(images):
            return images.mean(dim=(1, 2, 3))

        return vendors.audit(brightness, table[:40], trained_on=training.parent)

    result = run()
    assert messages(result)["near_duplicates"].startswith("3 of the 40 scans")
    (training / "22.jpg").unlink()
    role = "models.model.trained_on"
    assert run().manifest.inputs[role] != result.manifest.inputs[role]
