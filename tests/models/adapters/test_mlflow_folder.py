import importlib
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from model_files import as_in_a_csv, assert_audited_as_built, loaded, patients, scores_of
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from xaudit.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

TABLE, LABELS = patients()
NUMBERS = TABLE[["age", "memory score"]]
VENDORS_CODE = """
import numpy as np
from mlflow.pyfunc import PythonModel

class Risk(PythonModel):
    def predict(self, context, model_input, params=None):
        return 1 / (1 + np.exp({slope} * model_input["memory score"] + model_input["site"] / 100))
"""


@pytest.fixture
def mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    return importlib.import_module("mlflow")


@pytest.fixture
def save(mlflow, tmp_path):
    def save(flavour, model, example=None, **keys):
        if example is not None:
            keys["signature"] = mlflow.models.infer_signature(example)
        folder = tmp_path / "model"
        getattr(mlflow, flavour).save_model(model, str(folder), pip_requirements=[], **keys)
        return folder

    return save


def test_a_skops_model_needs_no_consent_and_its_signature_orders_the_columns(save, tmp_path):
    model = LogisticRegression().fit(NUMBERS.to_numpy(), LABELS)
    folder = save("sklearn", model, NUMBERS, serialization_format="skops")
    expected = model.predict_proba(NUMBERS.to_numpy())
    result = assert_audited_as_built(tmp_path, folder, TABLE.iloc[:, ::-1], LABELS, expected)
    assert "features_by_position" not in [flag.kind for flag in result.flags]
    assert {"models.vendor.file MLmodel", "models.vendor.file model.skops"} < set(
        result.manifest.inputs
    )


def test_a_pickle_needs_consent_and_the_signature_says_which_digits_are_text(save):
    words = TABLE[["site"]].astype(str).astype(object)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    folder = save("sklearn", model.fit(words, LABELS), words, serialization_format="cloudpickle")
    with pytest.raises(InputError, match="allow_pickle"):
        loaded(folder, TABLE)
    scores = scores_of(folder, as_in_a_csv(TABLE), allow_pickle=True)
    assert scores == pytest.approx(model.predict_proba(words))


@pytest.mark.parametrize("flavour", ["xgboost", "lightgbm", "catboost", "onnx"])
def test_these_flavours_give_probabilities_without_consent(flavour, save):
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier
    from skl2onnx import to_onnx
    from xgboost import XGBClassifier

    matrix = NUMBERS.to_numpy(np.float32)
    model = {
        "xgboost": XGBClassifier(n_estimators=3),
        "lightgbm": LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1),
        "catboost": CatBoostClassifier(iterations=3, verbose=0, allow_writing_files=False),
        "onnx": LogisticRegression(),
    }[flavour].fit(matrix, LABELS)
    saved = model
    if flavour == "onnx":
        saved = to_onnx(model, matrix[:1])
    elif flavour == "lightgbm":
        saved = model.booster_
    scores = scores_of(save(flavour, saved, NUMBERS), TABLE.iloc[:, ::-1])
    assert scores == pytest.approx(model.predict_proba(matrix), abs=1e-4)


def test_a_torch_model_keeps_its_gradients_and_takes_the_signatures_columns(save):
    network = torch.nn.Linear(2, 2)
    folder = save("pytorch", network, NUMBERS, serialization_format="pickle")
    model, inputs = loaded(folder, TABLE.iloc[:, ::-1], allow_pickle=True)
    expected = network(torch.tensor(NUMBERS.to_numpy(np.float32))).softmax(dim=1)
    assert model.predict(inputs) == pytest.approx(expected.numpy(force=True), abs=1e-5)
    assert model.network.differentiable


def test_the_signature_gives_the_size_of_its_images(save):
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(6 * 8, 2))
    example = np.zeros((1, 1, 6, 8), np.float32)
    folder = save("pytorch", network, example, serialization_format="pickle")
    scans = np.zeros((4, 12, 16), np.uint8)
    model, _ = loaded(folder, pd.DataFrame(index=range(4)), images=scans, allow_pickle=True)
    assert model.size == (6, 8)


def test_python_models_need_consent_and_each_runs_its_own_code(mlflow, tmp_path, monkeypatch):
    table = as_in_a_csv(TABLE)[["site", "memory score"]]
    signature = mlflow.models.infer_signature(table.astype({"site": "int32"}), np.zeros(3))
    for slope in (-1, -3):
        source = tmp_path / f"source{slope}" / "vendors_code.py"
        source.parent.mkdir()
        source.write_text(VENDORS_CODE.format(slope=slope))
        with monkeypatch.context() as patch:
            patch.syspath_prepend(source.parent)
            mlflow.pyfunc.save_model(
                str(tmp_path / f"model{slope}"),
                python_model=importlib.import_module("vendors_code").Risk(),
                code_paths=[str(source)],
                signature=signature,
                pip_requirements=[],
            )
            del sys.modules["vendors_code"]

    with pytest.raises(InputError, match="allow_pickle"):
        loaded(tmp_path / "model-1", TABLE)
    for slope in (-1, -3):
        scores = scores_of(tmp_path / f"model{slope}", as_in_a_csv(TABLE), allow_pickle=True)
        risks = 1 / (1 + np.exp(slope * table["memory score"] + table["site"] / 100))
        assert scores[:, 1] == pytest.approx(risks.to_numpy())


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("flavors: {xgboost: {data: ../m.json}}", "no part of its folder"),
        ("flavors: {xgboost: {data: m.json}}", "which the folder lacks"),
        ("a list of things", "lists no `flavors`"),
    ],
)
def test_a_description_that_does_not_fit_its_folder_is_refused(description, message, tmp_path):
    (tmp_path / "MLmodel").write_text(description)
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, TABLE)
