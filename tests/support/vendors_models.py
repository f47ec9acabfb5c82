"""What the tests of every format of network ask of it."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_helpers import cohort_of
from PIL import Image

import xaudit
from xaudit.models.adapters import pickling
from xaudit.models.adapters.load import load_model
from xaudit.models.spec import ModelSpec

LABELS = [0, 1] * 5
QUICK = {
    "explanations": {"scans": 4, "costly": 4, "steps": 2},
    "evaluation": {"resamples": 200, "noise": []},
    "cache": False,
}


def pictures(folder, shape):
    """The paths of ten PNG files of noise, each of its own brightness."""
    rng = np.random.default_rng(0)
    paths = [folder / f"scan{number}.png" for number in range(len(LABELS))]
    for number, path in enumerate(paths):
        Image.fromarray(rng.integers(0, 60 + 20 * number, shape, np.uint8)).save(path)
    return paths


def loaded(load, images=None, table=None, names=("0", "1"), **keys):
    """The Model, and the inputs of the ten cases in the order given."""
    if table is None:
        table = pd.DataFrame(index=range(len(LABELS)))
    cohort = cohort_of(table, LABELS, classes=names, images=images)
    return load_model(ModelSpec(load=load, **keys), cohort, Path()), cohort.inputs


def assert_scores(expected, load, images=None, table=None, **keys):
    """Here, for a single case, and after the journey to a worker."""
    expected = np.asarray(expected)
    assert np.ptp(expected[:, 0]) > 1e-3  # or any constant would do
    model, inputs = loaded(load, images, table, **keys)
    assert model.predict(inputs) == pytest.approx(expected, abs=1e-4)
    assert model.predict(inputs[:1]) == pytest.approx(expected[:1], abs=1e-4)
    travelled = pickle.loads(pickling.dumps(model))
    assert travelled.predict(inputs[:3]) == pytest.approx(expected[:3], abs=1e-4)


def assert_explained(explainer, load, X, y=LABELS, **options):
    """An audit with no word about explainers uses this one, and no check of it crashes."""
    result = xaudit.audit(load, X, y, **QUICK | options)
    crashed = [finding for finding in result.findings if finding.status == "error"]
    assert not crashed, crashed
    faithfulness = result.finding("faithfulness", explainer=explainer)
    assert faithfulness.status == "ok", faithfulness.reason
    return result
