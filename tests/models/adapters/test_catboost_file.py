import numpy as np
import pytest
from catboost import CatBoost, CatBoostClassifier, CatBoostRegressor
from model_files import as_in_a_csv, assert_audited_as_built, loaded, patients, scores_of

from xaudit.errors import InputError

TABLE, LABELS = patients()
TABLE = as_in_a_csv(TABLE)
SMALL = {
    "iterations": 10,
    "depth": 3,
    "verbose": 0,
    "allow_writing_files": False,
    "thread_count": 1,
}


def fitted(labels=LABELS):
    return CatBoostClassifier(**SMALL, cat_features=["apoe", "site"]).fit(TABLE, labels)


def test_a_file_is_audited_with_its_own_classes_and_threshold(tmp_path):
    names = np.array(["control", "dementia"])[LABELS]
    model = fitted(names)
    model.set_probability_threshold(0.3)
    model.save_model(str(tmp_path / "m.cbm"))
    result = assert_audited_as_built(
        tmp_path, "m.cbm", TABLE, names, model.predict_proba(TABLE), data={"positive": "dementia"}
    )
    called = model.predict(TABLE) == "dementia"
    assert (called != (model.predict_proba(TABLE)[:, 1] > 0.5)).any()
    assert result.finding("accuracy").value == pytest.approx(np.mean(called == LABELS))


def test_columns_are_matched_by_name_and_a_level_may_be_read_as_a_float():
    model = fitted()
    table = TABLE.iloc[:, ::-1].astype({"site": float}).assign(unused=1)
    assert scores_of(model, table) == pytest.approx(model.predict_proba(TABLE))


def test_the_plain_class_on_an_array_with_three_classes():
    numbers = TABLE[["age", "memory score"]]
    labels = LABELS + (TABLE["age"] > 1).to_numpy()
    booster = CatBoost({**SMALL, "loss_function": "MultiClass"}).fit(numbers.to_numpy(), labels)
    model, inputs = loaded(booster, numbers, classes=("0", "1", "2"))
    expected = booster.predict(numbers.to_numpy(), prediction_type="Probability")
    assert model.predict(inputs) == pytest.approx(expected)
    assert model.by_position


def test_empty_cells_in_a_category_and_a_regressor_are_refused():
    with pytest.raises(InputError, match=r"'apoe' has \d+ empty cells"):
        loaded(fitted(), TABLE.replace({"e2": None}))
    regressor = CatBoostRegressor(**SMALL).fit(TABLE[["age"]], LABELS)
    with pytest.raises(InputError, match="'RMSE', so it is no classifier"):
        loaded(regressor, TABLE)


@pytest.mark.parametrize("levels", [[False, True], ["False", "True"], ["0.0", "1.0"]])
@pytest.mark.parametrize("as_read", [bool, float])
def test_levels_are_given_back_the_spelling_that_a_file_took_from_them(levels, as_read):
    is_carrier = TABLE["apoe"] == "e4"
    table = TABLE.assign(apoe=np.array(levels)[is_carrier * 1])
    model = CatBoostClassifier(**SMALL, cat_features=["apoe"]).fit(table, LABELS)
    scores = scores_of(model, table.assign(apoe=is_carrier.astype(as_read)))
    assert scores == pytest.approx(model.predict_proba(table))


def test_a_column_in_which_it_knows_no_level_is_refused():
    with pytest.raises(InputError, match="knows none of the levels in column 'apoe'"):
        loaded(fitted(), TABLE.assign(apoe=TABLE["apoe"].str.upper()))
