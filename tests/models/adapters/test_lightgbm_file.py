import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from model_files import as_in_a_csv, assert_audited_as_built, loaded, patients, scores_of

from xaudit.errors import InputError

TABLE, LABELS = patients()
SMALL = {
    "n_estimators": 8,
    "min_child_samples": 5,
    "min_data_per_group": 5,
    "verbose": -1,
    "n_jobs": 1,
}


def fitted(table=TABLE, labels=LABELS, **fitting):
    return LGBMClassifier(**SMALL).fit(table, labels, **fitting)


def test_a_file_with_categories_is_audited_from_a_csv_also_with_windows_line_endings(tmp_path):
    model = fitted()
    (tmp_path / "m.txt").write_text(model.booster_.model_to_string(), newline="\r\n")
    assert_audited_as_built(tmp_path, "m.txt", TABLE, LABELS, model.predict_proba(TABLE))


def test_a_classifier_names_its_classes_and_takes_its_columns_in_any_order():
    model = fitted(labels=np.array(["well", "ill"])[LABELS])
    cases = TABLE[TABLE["apoe"] != "e2"]
    scores = scores_of(model, as_in_a_csv(cases).iloc[:, ::-1], classes=("well", "ill"))
    assert scores == pytest.approx(model.predict_proba(cases)[:, ::-1])


def test_one_that_was_fitted_on_an_array_takes_them_by_position():
    numbers = TABLE[["age", "memory score"]]
    booster = fitted(numbers.to_numpy(), LABELS + (TABLE["age"] > 1)).booster_
    model, inputs = loaded(booster, numbers, classes=("0", "1", "2"))
    assert model.predict(inputs) == pytest.approx(booster.predict(numbers.to_numpy()))
    assert model.by_position
    with pytest.raises(InputError, match="takes 2 features and does not name them"):
        loaded(booster, TABLE)


def test_ordered_categories_and_numbers_that_are_split_as_categories():
    ordered = TABLE.assign(apoe=TABLE["apoe"].cat.as_ordered())
    model = fitted(ordered)
    assert scores_of(model, as_in_a_csv(ordered)) == pytest.approx(model.predict_proba(ordered))

    coded = TABLE.astype({"site": int})
    model = fitted(coded, categorical_feature=["apoe", "site"])
    assert scores_of(model, as_in_a_csv(coded)) == pytest.approx(model.predict_proba(coded))


def test_it_asks_where_nothing_shows_which_columns_were_categories():
    ordered = TABLE.assign(site=TABLE["site"].cat.as_ordered())
    model = fitted(ordered)
    table = as_in_a_csv(ordered)
    with pytest.raises(InputError, match="Name just those under `categorical`"):
        loaded(model, table)
    scores = scores_of(model, table.astype({"site": "category"}))
    assert scores == pytest.approx(model.predict_proba(ordered))


def test_a_new_level_is_missing_as_in_lightgbm_but_other_spellings_of_all_are_refused():
    model = fitted()
    table = as_in_a_csv(TABLE).replace({"e2": "e5"})
    expected = model.predict_proba(table.astype({"apoe": "category", "site": "category"}))
    assert scores_of(model, table) == pytest.approx(expected)
    with pytest.raises(InputError, match="but the model knows only 'e4', 'e2', 'e3'"):
        loaded(model, table.assign(apoe=table["apoe"].str.upper()))


@pytest.mark.parametrize("levels", [["01", "02"], [False, True]])
def test_levels_that_a_csv_turns_into_numbers(levels):
    table = TABLE.assign(site=pd.Categorical.from_codes((TABLE["site"] == 20) * 1, levels))
    model = fitted(table)
    as_read = as_in_a_csv(table).astype({"site": float})
    assert scores_of(model, as_read) == pytest.approx(model.predict_proba(table))


def test_a_regressor_and_a_file_that_is_cut_short_are_refused(tmp_path):
    with pytest.raises(InputError, match="'regression', which gives no probabilities"):
        loaded(LGBMRegressor(**SMALL).fit(TABLE, LABELS), TABLE)
    (tmp_path / "m.txt").write_text(fitted().booster_.model_to_string()[:2000])
    with pytest.raises(InputError, match="not a whole LightGBM model"):
        loaded(tmp_path / "m.txt", TABLE)
