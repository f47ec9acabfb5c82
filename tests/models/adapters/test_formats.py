import sys

import joblib
import pytest
from model_helpers import install_only
from xgboost import XGBClassifier

from xaudit.errors import InputError, ModelError
from xaudit.extras import MissingExtra
from xaudit.models.adapters.formats import read_model_file


@pytest.mark.parametrize(
    "name", ["m.pkl", "m.pickle", "m.joblib", "m.pt", "m.PTH", "m.ts", "m.pt2", "m.zip"]
)
def test_a_format_that_can_run_code_needs_consent(name, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match="allow_pickle"):
        read_model_file(tmp_path / name, allow_pickle=False)


@pytest.mark.parametrize("name", ["m.json", "m.ubj", "m.joblib"])
def test_xgboost_files_need_xgboost_alone(name, tmp_path, monkeypatch):
    X = [[0], [1]] * 9
    fitted = XGBClassifier(n_estimators=2).fit(X, [0, 1] * 9)
    if name == "m.joblib":
        joblib.dump(fitted, tmp_path / name)
    else:
        fitted.save_model(tmp_path / name)
    install_only(monkeypatch, "xgboost")
    opened = read_model_file(tmp_path / name, allow_pickle=True)
    assert opened.predict_proba(X) == pytest.approx(fitted.predict_proba(X))


@pytest.mark.parametrize(("name", "needed"), [("m.onnx", "onnx, onnxruntime"), ("m.pt", "torch")])
def test_a_missing_library_is_named_before_the_file_is_opened(name, needed, tmp_path, monkeypatch):
    (tmp_path / name).touch()
    install_only(monkeypatch)
    with pytest.raises(MissingExtra, match=f"^{name} needs {needed}, which"):
        read_model_file(tmp_path / name, allow_pickle=True)


def test_so_is_one_that_only_the_saved_object_needs(tmp_path, monkeypatch):
    from safetensors import SafetensorError

    joblib.dump(SafetensorError("any object of that library"), tmp_path / "m.joblib")
    for module in [name for name in sys.modules if name.startswith("safetensors")]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtra, match=r"^m\.joblib needs safetensors, which"):
        read_model_file(tmp_path / "m.joblib", allow_pickle=True)


def test_a_damaged_file_and_an_unknown_ending_are_refused(tmp_path):
    (tmp_path / "m.skops").touch()
    (tmp_path / "m.rds").touch()
    with pytest.raises(ModelError, match=r"m\.skops cannot be opened"):
        read_model_file(tmp_path / "m.skops", allow_pickle=False)
    with pytest.raises(InputError, match=r"no model file.*'\.onnx'"):
        read_model_file(tmp_path / "m.rds", allow_pickle=False)
