from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from xaudit.models.adapters.estimator import from_estimator
from xaudit.models.pipelines import prepared
from xaudit.xai_validation.perturbation import table_masking
from xaudit.xai_validation.perturbation.table_masking import Masker

TABLE = pd.DataFrame({"age": [60.0, 70, np.nan, 90], "site": ["a", "b", "c", "a"]})
FITTED = prepared(LogisticRegression(), scale=True).fit(TABLE, [0, 1, 0, 1])
MODEL = from_estimator(FITTED, TABLE)


@pytest.mark.parametrize("model", [MODEL, replace(MODEL, encoding=None)], ids=["encoded", "frames"])
@pytest.mark.parametrize("cells_per_call", [1, 1000])
def test_a_removed_feature_takes_the_background_rows_value(monkeypatch, model, cells_per_call):
    monkeypatch.setattr(table_masking, "_CELLS_PER_CALL", cells_per_call)
    masker = Masker(model, TABLE[:2], background=TABLE[2:])
    keep = np.array([[[True, False]], [[False, True]]])  # a mask of its own for each case
    first = FITTED.predict_proba(pd.DataFrame({"age": [60, np.nan], "site": ["c", "b"]}))
    second = FITTED.predict_proba(pd.DataFrame({"age": [60.0, 90], "site": ["a", "b"]}))
    assert masker.predict(keep, row=0)[:, 0] == pytest.approx(first)
    assert masker.average(keep)[:, 0] == pytest.approx((first + second) / 2)


def test_work_is_remembered_by_its_name_and_its_mask():
    masker = Masker(MODEL, TABLE, TABLE)
    calls = []
    keep = np.array([[True, False]])
    for mask, name in [(keep, "a"), (keep.copy(), "a"), (~keep, "a"), (keep, "b")]:
        masker.remembered(mask, calls.append, name)
    assert len(calls) == 3
