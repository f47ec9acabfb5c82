import pytest

import xaudit
from xaudit import extras


@pytest.mark.parametrize(
    ("keys", "extra"),
    [
        ({"models": {"m": {"recipe": "xgboost"}}}, "xgboost"),
        ({"models": {"m": {"recipe": "dgg-xnet"}}}, "torch"),
        ({"models": {"m": {"recipe": "fusion-ad"}}}, "frameworks"),
        ({"models": {"m": {"load": "timm:resnet18", "weights": "w.safetensors"}}}, "torch"),
        ({"models": {"m": {"load": "m.onnx"}}}, "onnx"),
        ({"models": {"m": {"load": "m.ubj"}}}, "xgboost"),
        ({"models": {"m": {"recipe": "logistic", "explainers": ["gradient-shap"]}}}, "torch"),
        ({"explanations": {"subgroups": True}}, "subgroups"),
        ({"explanations": {"quantus": ["Sparseness"]}}, "quantus"),
    ],
)
def test_a_missing_extra_is_named_before_any_file_is_read(monkeypatch, keys, extra):
    monkeypatch.setattr(extras, "is_installed", lambda library: False)
    spec = {"data": {"table": "absent.csv", "label": "y"}, "models": {"m": {"recipe": "logistic"}}}
    with pytest.raises(xaudit.InputError, match=rf'pip install "xaudit\[[a-z,]*{extra}'):
        xaudit.run(spec | keys)
