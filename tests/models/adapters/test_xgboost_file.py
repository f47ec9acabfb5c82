import json

import numpy as np
import pytest
import xgboost
from model_files import as_in_a_csv, assert_audited_as_built, loaded, patients, scores_of
from scipy.special import expit, softmax
from xgboost import DMatrix, XGBClassifier

from xaudit.errors import InputError

TABLE, LABELS = patients()
NUMBERS = TABLE[["age", "memory score"]]
keeps_levels = pytest.mark.skipif(
    not hasattr(xgboost.Booster, "get_categories"), reason="XGBoost keeps levels from 3.1 on"
)


def fitted(table=TABLE, **parameters):
    return XGBClassifier(n_estimators=5, enable_categorical=True, **parameters).fit(table, LABELS)


def saved(model, folder):
    model.save_model(folder / "m.json")
    return folder / "m.json"


@keeps_levels
def test_a_file_with_categories_is_audited_from_a_csv(tmp_path):
    model = fitted()
    file = saved(model, tmp_path)
    assert_audited_as_built(tmp_path, file, TABLE, LABELS, model.predict_proba(TABLE))


@keeps_levels
@pytest.mark.parametrize("form", ["classifier", "booster", "method"])
def test_levels_keep_their_codes_in_a_table_that_lacks_one(form):
    model = fitted()
    load = {"classifier": model, "booster": model.get_booster(), "method": model.predict_proba}
    cases = TABLE[(TABLE["apoe"] != "e2") & (TABLE["site"] != 10)]
    reordered = as_in_a_csv(cases).iloc[:, ::-1].astype({"site": float})
    assert scores_of(load[form], reordered) == pytest.approx(model.predict_proba(cases), abs=1e-6)


@keeps_levels
def test_the_users_explainer_gets_the_booster_and_a_table_that_it_takes():
    booster = fitted().get_booster()
    model, inputs = loaded(booster, as_in_a_csv(TABLE))
    risks = model.native.predict(DMatrix(model.native_inputs(inputs), enable_categorical=True))
    assert risks == pytest.approx(booster.predict(DMatrix(TABLE, enable_categorical=True)))


@keeps_levels
def test_levels_with_accents():
    words = TABLE["apoe"].map({"e2": "ε2", "e3": "ε3", "e4": "ε4"}).astype(str)
    table = TABLE.assign(apoe=words.astype("category"))
    model = fitted(table)
    assert scores_of(model, as_in_a_csv(table)) == pytest.approx(model.predict_proba(table))


@keeps_levels
def test_a_level_that_it_never_saw_is_named():
    table = as_in_a_csv(TABLE).replace({"e2": "E-2"})
    with pytest.raises(InputError, match="'apoe' holds 'E-2', but the model knows only 'e4'"):
        loaded(fitted(), table)


def test_an_older_file_without_levels_needs_the_users_word(tmp_path):
    model = fitted()
    file = saved(model, tmp_path)
    content = json.loads(file.read_text())
    content["learner"]["gradient_booster"]["model"].pop("cats", None)
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match="'apoe' as a category but does not keep the levels"):
        loaded(file, as_in_a_csv(TABLE))
    assert scores_of(file, TABLE) == pytest.approx(model.predict_proba(TABLE))


def test_a_number_that_the_audit_treats_as_a_category_stays_a_number():
    table = TABLE.drop(columns="apoe")
    model = fitted(table.astype({"site": int}))
    assert scores_of(model, table) == pytest.approx(
        model.predict_proba(table.astype({"site": int}))
    )


@pytest.mark.parametrize(("missing", "stated"), [(-999, -999), (np.nan, "nan")])
def test_a_file_does_not_keep_its_code_for_missing_values_so_it_is_asked(missing, stated, tmp_path):
    table = NUMBERS.mask(NUMBERS > 1, -999)
    model = fitted(table, missing=missing)
    expected = model.predict_proba(table)
    assert scores_of(model, table) == pytest.approx(expected)
    for load in (saved(model, tmp_path), model.get_booster()):
        with pytest.raises(InputError, match=r"-999 in .*'memory score'.*missing_value = -999"):
            loaded(load, table)
        assert scores_of(load, table, missing_value=stated) == pytest.approx(expected, abs=1e-6)


def test_it_is_not_asked_of_ordinary_values(tmp_path):
    steps = np.arange(len(TABLE))
    table = NUMBERS.assign(sign=LABELS * 2 - 1, trend=steps % 3 - 1, years=steps % 40 + 60)
    model = fitted(table)
    assert scores_of(saved(model, tmp_path), table) == pytest.approx(model.predict_proba(table))


def test_missing_value_is_refused_for_any_other_model():
    with pytest.raises(InputError, match="`missing_value` applies only to XGBoost"):
        loaded(lambda cases: expit(cases["age"]), NUMBERS, missing_value=-999)


@pytest.mark.parametrize("objective", ["binary:logitraw", "multi:softmax", "multi:softprob"])
@pytest.mark.parametrize("from_file", [False, True])
def test_each_objective_gives_probabilities(objective, from_file, tmp_path):
    is_binary = objective.startswith("binary")
    labels = LABELS if is_binary else LABELS + (TABLE["age"] > 1)
    parameters = {"objective": objective} | ({} if is_binary else {"num_class": 3})
    matrix = DMatrix(NUMBERS.to_numpy(), labels)
    booster = xgboost.train(parameters, matrix, 3)
    logits = booster.predict(matrix, output_margin=True)
    if is_binary:
        logits = np.column_stack([0 * logits, logits])
    load = saved(booster, tmp_path) if from_file else booster
    model, inputs = loaded(load, NUMBERS, classes=("0", "1", "2")[: logits.shape[1]])
    assert model.predict(inputs) == pytest.approx(softmax(logits, axis=1), abs=1e-6)
    assert model.by_position


def test_a_booster_of_regression_must_be_told_what_it_gives():
    booster = xgboost.train({}, DMatrix(NUMBERS, LABELS), 3)
    with pytest.raises(InputError, match="'reg:squarederror', which gives no probabilities"):
        loaded(booster, NUMBERS)
    risks = scores_of(booster, NUMBERS, output="logits")[:, 1]
    assert risks == pytest.approx(expit(booster.inplace_predict(NUMBERS)), abs=1e-6)


def test_a_linear_booster():
    model = XGBClassifier(n_estimators=3, booster="gblinear").fit(NUMBERS, LABELS)
    assert scores_of(model.get_booster(), NUMBERS) == pytest.approx(
        model.predict_proba(NUMBERS), abs=1e-6
    )
