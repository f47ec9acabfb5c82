import pytest
from lightgbm import LGBMClassifier
from model_files import as_in_a_csv, patients, scores_of
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from xaudit.errors import InputError

TABLE, LABELS = patients()
LIGHTGBM = LGBMClassifier(
    n_estimators=5, min_child_samples=5, min_data_per_group=5, verbose=-1, n_jobs=1
)
XGBOOST = XGBClassifier(n_estimators=3, enable_categorical=True)
SCALE_AGE = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")
SCALE_AGE.set_output(transform="pandas")


@pytest.mark.parametrize(
    "wrapper",
    [
        CalibratedClassifierCV(LIGHTGBM, cv=2),
        GridSearchCV(LIGHTGBM, {"num_leaves": [4]}, cv=2),
        FixedThresholdClassifier(LIGHTGBM, threshold=0.3),
        VotingClassifier([("a", LIGHTGBM), ("b", XGBOOST)], voting="soft"),
        make_pipeline(SCALE_AGE, LIGHTGBM),
        make_pipeline(SCALE_AGE, XGBOOST),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_a_booster_inside_a_wrapper_gets_its_categories(wrapper):
    wrapper = clone(wrapper).fit(TABLE, LABELS)
    scores = scores_of(wrapper, as_in_a_csv(TABLE).iloc[:, ::-1])
    assert scores == pytest.approx(wrapper.predict_proba(TABLE), abs=1e-6)


@pytest.mark.parametrize("booster", [LIGHTGBM, XGBOOST], ids=["lightgbm", "xgboost"])
def test_one_that_was_never_fitted_is_refused(booster):
    with pytest.raises(InputError, match="has not been fitted"):
        scores_of(booster, TABLE)
