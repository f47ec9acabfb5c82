import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from xaudit.models.adapters import skops_file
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
