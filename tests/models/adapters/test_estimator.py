import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from xaudit.models.adapters.estimator import from_estimator
from xaudit.models.pipelines import prepared

TABLE = pd.DataFrame({"sex": ["f", "m", "m", "f"] * 3, "age": np.arange(12.0)})
LABELS = np.arange(12) // 4


def through_encoding(model, table):
    return model.predict_encoded(model.encoding.encode(table))


@pytest.mark.filterwarnings("error")  # scikit-learn warns of a DataFrame that it did not expect
def test_a_model_fitted_on_an_array_gets_arrays():
    numbers = TABLE[["age"]]
    fitted = LogisticRegression().fit(numbers.to_numpy(), LABELS)
    model = from_estimator(fitted, numbers)
    expected = fitted.predict_proba(numbers.to_numpy())
    assert model.by_position
    assert model.predict(numbers) == pytest.approx(expected)
    assert through_encoding(model, numbers) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_an_array_with_text_stays_one_of_objects():
    fitted = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(TABLE.to_numpy(), LABELS)
    model = from_estimator(fitted, TABLE)
    assert model.encoding is None
    assert model.predict(TABLE) == pytest.approx(fitted.predict_proba(TABLE.to_numpy()))


def test_a_function_with_one_output_has_two_classes():
    model = from_estimator(lambda cases: cases["age"] / 20, TABLE)
    assert model.predict(TABLE)[5].tolist() == [0.75, 0.25]


def test_an_encoding_follows_the_examples_order_and_spelling():
    fitted = prepared(LogisticRegression()).fit(TABLE, LABELS)
    example = pd.DataFrame({"Age": TABLE["age"], "unused": 0, "Sex": TABLE["sex"]})
    model = from_estimator(fitted, example, native_names=["age", "unused", "sex"])
    assert model.encoding.owners.tolist() == [2, 2, 0]
    assert through_encoding(model, example) == pytest.approx(fitted.predict_proba(TABLE))


def test_only_scikit_learns_own_classifiers_run_in_threads():
    def is_thread_safe(classifier):
        return from_estimator(prepared(classifier).fit(TABLE, LABELS), TABLE).encoding.thread_safe

    assert is_thread_safe(LogisticRegression())
    assert not is_thread_safe(XGBClassifier(n_estimators=1))
    assert not is_thread_safe(make_pipeline(XGBClassifier(n_estimators=1)))


def test_a_model_can_be_kept_in_the_cache():
    model = from_estimator(prepared(LogisticRegression()).fit(TABLE, LABELS), TABLE)
    restored = pickle.loads(pickle.dumps(model))
    assert through_encoding(restored, TABLE) == pytest.approx(model.predict(TABLE))
