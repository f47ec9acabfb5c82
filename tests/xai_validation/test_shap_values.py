import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import xaudit
from xaudit import InputError

# scikit-learn warns when it is given an array in place of a DataFrame, or the reverse.
pytestmark = pytest.mark.filterwarnings("error:.*feature names")

X = np.random.default_rng(0).normal(size=(30, 3))
Y = X[:, 0] + 0.5 * X[:, 1] > 0
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
ON_ARRAY = LogisticRegression().fit(X, Y)
ON_FRAME = LogisticRegression().fit(FRAME, Y)
FORMS = {
    "array": lambda rows: rows,
    "list": lambda rows: rows.tolist(),
    "named": lambda rows: pd.DataFrame(rows, columns=FRAME.columns),
    "numbered": pd.DataFrame,
}


def by_definition(predict, cases, background):
    """Of three features: the mean of what each adds over all six orders."""

    def worth(*kept):
        mixed = np.where(np.isin(range(3), kept), cases[:, None], background)
        return predict(mixed.reshape(-1, 3)).reshape(len(cases), len(background), -1).mean(axis=1)

    values = []
    for feature, one, other in [(0, 1, 2), (1, 0, 2), (2, 0, 1)]:
        first = worth(feature) - worth()
        second = worth(feature, one) - worth(one) + worth(feature, other) - worth(other)
        last = worth(0, 1, 2) - worth(one, other)
        values.append((2 * first + second + 2 * last) / 6)
    return np.stack(values, axis=1)


EXACT = by_definition(ON_ARRAY.predict_proba, X[:3], X[:10])


@pytest.mark.parametrize("model", [ON_ARRAY, ON_FRAME], ids=["on array", "on frame"])
@pytest.mark.parametrize("cases", ["array", "list", "named", "numbered"])
@pytest.mark.parametrize("background", ["array", "list", "named", "numbered"])
def test_every_mix_of_forms_gives_the_exact_values(model, cases, background):
    shapley = xaudit.shap_values(model, FORMS[cases](X[:3]), FORMS[background](X[:10]))
    assert shapley.values == pytest.approx(EXACT)
    assert shapley.errors == pytest.approx(0)
    assert shapley.base_values == pytest.approx(ON_ARRAY.predict_proba(X[:10]).mean(axis=0))


@pytest.mark.parametrize("model", [ON_ARRAY, ON_FRAME], ids=["on array", "on frame"])
@pytest.mark.parametrize("case", [X[0], X[0].tolist(), FRAME.iloc[0], FRAME[:1]])
def test_a_single_case(model, case):
    assert xaudit.shap_values(model, case, X[:10]).values == pytest.approx(EXACT[:1])


@pytest.mark.parametrize(
    ("form", "kind"),
    [
        ("array", np.ndarray),
        ("list", np.ndarray),
        ("named", pd.DataFrame),
        ("numbered", pd.DataFrame),
    ],
)
@pytest.mark.parametrize("background", ["array", "numbered"])
def test_a_function_gets_the_kind_of_the_cases(form, kind, background):
    kinds = set()

    def model(rows):
        kinds.add(type(rows))
        return ON_ARRAY.predict_proba(np.asarray(rows))

    shapley = xaudit.shap_values(model, FORMS[form](X[:3]), FORMS[background](X[:10]))
    assert shapley.values == pytest.approx(EXACT)
    assert kinds == {kind}


@pytest.mark.parametrize("names", [["a", "b", "c"], [0, 1, 2], [2, 0, 1], [10, 20, 30]])
def test_a_background_in_another_order_is_aligned_by_name(names):
    frame = FRAME.set_axis(names, axis=1)
    background = frame[:10].iloc[:, [1, 2, 0]].assign(label=1)
    assert xaudit.shap_values(ON_ARRAY, frame[:3], background).values == pytest.approx(EXACT)


def test_cases_in_another_order_than_the_models_get_values_in_their_own():
    shapley = xaudit.shap_values(ON_FRAME, FRAME[["b", "c", "a"]][:3], FRAME[:10])
    assert shapley.values == pytest.approx(EXACT[:, [1, 2, 0]])
    assert shapley.to_shap().feature_names == ["b", "c", "a"]


def test_a_model_that_remembers_integer_names_as_text():
    frame = FRAME.set_axis([30, 10, 20], axis=1)
    model = XGBClassifier(n_estimators=3).fit(frame, Y)
    exact = by_definition(model.predict_proba, X[:3], X[:10])
    shapley = xaudit.shap_values(model, frame[:3], frame[[10, 20, 30]][:10])
    assert shapley.values == pytest.approx(exact, abs=1e-6)


def test_text_beside_numbers_in_a_list_or_a_series():
    frame = pd.DataFrame({"sex": ["f", "m"] * 15, "age": X[:, 0]})
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression()).fit(frame, Y)
    expected = xaudit.shap_values(model, frame[:1], frame).values
    for case in (frame.iloc[0], frame.iloc[0].tolist()):
        assert xaudit.shap_values(model, case, frame).values == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "cases", "background", "message"),
    [
        (ON_ARRAY, X[:, :2], X, "`cases` has 2 columns, but there are 3"),
        (ON_ARRAY, FRAME[["a", "b"]], FRAME, "`cases` has 2 columns, but there are 3"),
        (ON_FRAME, X[:, :2], FRAME, "`cases` has 2 columns, but there are 3"),
        (ON_ARRAY, X, X[:, :2], "`background` has 2 columns, but there are 3"),
        (ON_ARRAY, X, FRAME[["a", "b"]], "`background` has 2 columns, but there are 3"),
        (ON_FRAME, FRAME[["a", "c"]], FRAME, "`cases` has no column 'b'"),
        (ON_FRAME, FRAME, FRAME[["a", "c"]], "`background` has no column 'b'"),
        (ON_ARRAY, FRAME, FRAME[["a", "c"]], "`background` has no column 'b'"),
        (ON_ARRAY, pd.DataFrame(X), pd.DataFrame(X, columns=[0, 1, 5]), "has no column '2'"),
        (ON_ARRAY, FRAME, FRAME.add_prefix("x"), "`background` has no column 'a', 'b', 'c'"),
        (ON_FRAME, FRAME.assign(label=1), FRAME, "fitted without 'label'"),
        (ON_FRAME, FRAME[["c", "b", "a"]], X, "`background` has no names of columns"),
        (ON_FRAME, X, FRAME[["c", "b", "a"]], "`cases` has no names of columns"),
        (ON_ARRAY, FRAME[["a", "a", "b"]], X, "`cases` has more than one column 'a'"),
        (ON_ARRAY, X, X[:0], "`background` is empty"),
        (ON_ARRAY, X[None], X, r"`cases` has shape \(1, 30, 3\)"),
        (ON_ARRAY, [[1, 2, 3], [1, 2]], X, "rows of `cases` differ in length"),
    ],
)
def test_what_does_not_fit_together_is_refused_by_name(model, cases, background, message):
    with pytest.raises(InputError, match=message):
        xaudit.shap_values(model, cases, background)
