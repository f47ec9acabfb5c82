from functools import partial

import numpy as np
import pandas as pd
import pytest
import skops.io
from model_files import assert_audited_as_built, patients
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from xaudit.errors import InputError
from xaudit.models.adapters import skops_file
from xaudit.models.adapters.formats import read_model_file
from xaudit.models.saving import save_model

X = [[0], [1]] * 30
Y = [0, 1] * 30


def reopened(model, folder):
    save_model(model, folder / "model.skops")
    return skops_file.read(folder / "model.skops")


@pytest.mark.parametrize(
    ("field", "value"), [("feature", 10**6), ("children_left", 0), ("children_right", 3)]
)
def test_a_saved_tree_that_points_outside_itself_is_refused(field, value, tmp_path):
    forest = RandomForestClassifier(2, random_state=0).fit(X, Y)
    assert reopened(forest, tmp_path).predict(X).tolist() == Y
    getattr(forest[0].tree_, field)[0] = value
    with pytest.raises(ValueError, match="malformed"):
        reopened(forest, tmp_path)


@pytest.mark.parametrize(("field", "value"), [("feature_idx", 1), ("is_categorical", 1)])
def test_so_is_a_tree_of_histogram_boosting(field, value, tmp_path):
    boosted = HistGradientBoostingClassifier(max_iter=1).fit(X, Y)
    assert reopened(boosted, tmp_path).predict(X).tolist() == Y
    boosted._predictors[0][0].nodes[field][0] = value
    with pytest.raises(ValueError, match="malformed"):
        reopened(boosted, tmp_path)


@pytest.mark.parametrize("algorithm", ["kd_tree", "ball_tree"])
@pytest.mark.parametrize(("field", "value"), [("idx_end", 10**6), ("is_leaf", 0)])
def test_and_a_tree_of_neighbours(algorithm, field, value, tmp_path):
    neighbours = KNeighborsClassifier(algorithm=algorithm).fit(X, Y)
    assert reopened(neighbours, tmp_path).predict(X).tolist() == Y
    neighbours._tree.get_arrays()[2][field][-1] = value
    with pytest.raises(ValueError, match="malformed"):
        reopened(neighbours, tmp_path)


def vendors_metric(labels, predicted):
    return (labels == predicted).mean()


def vendors_step(table):
    return table * 2


def ordinary_models():
    linear = LogisticRegression()
    tree = DecisionTreeClassifier(max_depth=2)
    members = [("linear", linear), ("tree", tree)]
    draws = {"C": stats.loguniform(0.1, 10), "max_iter": stats.randint(90, 99)}
    by_type = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include=np.number)),
        (SplineTransformer(), pd.Index(["age"])),
    )
    return {
        "sigmoid": CalibratedClassifierCV(LinearSVC(), cv=2),
        "isotonic": CalibratedClassifierCV(tree, method="isotonic", cv=2),
        "grid": GridSearchCV(tree, {"max_depth": range(1, 3)}, scoring=make_scorer(vendors_metric)),
        "random search": RandomizedSearchCV(linear, draws, n_iter=2, cv=StratifiedKFold(2)),
        "voting": VotingClassifier(members, voting="soft"),
        "stacking": StackingClassifier(members, cv=2),
        "mlp": MLPClassifier(3, max_iter=5),
        "knn": KNeighborsClassifier(p=3),
        "selection": make_pipeline(SelectKBest(k=1), linear),
        "columns": make_pipeline(by_type, linear),
        "tuned": TunedThresholdClassifierCV(linear, scoring="f1", cv=2),
        "gaussian process": GaussianProcessClassifier(),
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ordinary_models())
def test_an_ordinary_model_opens_without_consent(name, tmp_path):
    table, labels = patients()
    numbers = table[["age", "memory score"]]
    model = ordinary_models()[name].fit(numbers, labels)
    opened = reopened(model, tmp_path)
    assert opened.predict_proba(numbers) == pytest.approx(model.predict_proba(numbers))
    assert opened.predict(numbers).tolist() == model.predict(numbers).tolist()


def test_so_does_boosting_with_categories_which_also_gets_an_explanation(tmp_path):
    table, labels = patients()
    model = HistGradientBoostingClassifier(max_iter=5).fit(table, labels)
    save_model(model, tmp_path / "model.skops")
    assert_audited_as_built(tmp_path, "model.skops", table, labels, model.predict_proba(table))


def test_a_distribution_is_left_unopened_since_scipy_runs_text_to_restore_it(tmp_path, monkeypatch):
    search = RandomizedSearchCV(LogisticRegression(), {"C": stats.uniform(1, 2)}, n_iter=1)
    skops.io.dump(search.fit(X, Y), tmp_path / "model.skops")
    monkeypatch.setattr(stats.rv_continuous, "__setstate__", lambda *_: pytest.fail("opened"))
    assert skops_file.read(tmp_path / "model.skops").predict(X).tolist() == Y


@pytest.mark.parametrize(
    ("step", "named"), [(vendors_step, "vendors_step"), (partial(np.add, 1), "functools.partial")]
)
def test_any_other_type_needs_consent(step, named, tmp_path):
    model = make_pipeline(FunctionTransformer(step), LogisticRegression()).fit(np.array(X), Y)
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(InputError, match=f"{named}.*allow_pickle"):
        read_model_file(tmp_path / "model.skops", allow_pickle=False)
    opened = read_model_file(tmp_path / "model.skops", allow_pickle=True)
    assert opened.predict(np.array(X)).tolist() == Y
