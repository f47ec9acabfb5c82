"""Files that release 0.1.0 saved. They must always open, so never write them again.

Each was fitted on `mri_cohort(40)`. expected.json holds its risks for `mri_cohort(6, seed=1)`.
"""

import json
from pathlib import Path

import pytest

from xaudit.fixtures.mri import mri_cohort
from xaudit.models.adapters.formats import read_model_file

SAVED = Path(__file__).parent / "saved-0.1.0"
EXPECTED = json.loads((SAVED / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_saved_by_the_first_release_gives_the_same_risks(name):
    model = read_model_file(SAVED / f"{name}.skops", allow_pickle=False)
    cases = mri_cohort(6, seed=1)[EXPECTED[name]["columns"]]
    assert model.predict_proba(cases)[:, 1] == pytest.approx(EXPECTED[name]["risks"], abs=1e-4)
