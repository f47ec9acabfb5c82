import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from model_helpers import cohort_of, install_only, small_cohort
from sklearn.linear_model import LogisticRegression

from xaudit.errors import InputError
from xaudit.extras import MissingExtra
from xaudit.models.adapters.load import load_model, model_file
from xaudit.models.frameworks import HXAI
from xaudit.models.spec import ModelSpec

SAVED = Path(__file__).parents[1] / "saved-0.1.0"


@pytest.mark.parametrize("load", ["m.onnx", "m.h5", Path("a:b"), "c:/models/m.skops"])
def test_these_name_a_file(load, tmp_path):
    assert model_file(load, tmp_path) == tmp_path / load


@pytest.mark.parametrize("load", ["absent:model", "timm:resnet18.a1_in1k", len])
def test_these_name_no_file(load, tmp_path):
    assert model_file(load, tmp_path) is None


@pytest.mark.parametrize(
    ("keys", "needed"),
    [
        ({"load": "absent:Net", "weights": "w.pth"}, "torch"),
        ({"load": "absent:Net", "weights": "w.safetensors"}, "torch, safetensors"),
        ({"load": "timm:resnet18", "weights": "w.pth"}, "torch, timm"),
        ({"load": lambda images: images.mean(axis=(1, 2, 3))}, "torch"),
    ],
)
def test_a_network_names_exactly_the_libraries_that_it_needs(keys, needed, tmp_path, monkeypatch):
    install_only(monkeypatch)
    with pytest.raises(MissingExtra, match=f" needs {needed}, which"):
        load_model(ModelSpec(**keys), small_cohort(with_images=True), tmp_path)


@pytest.mark.parametrize(
    ("load", "needed"),
    [
        ("densenet-hybrid.skops", "torch, timm, xgboost"),
        ("tabnet.skops", "torch"),
        (HXAI(), "torch, timm, huggingface_hub, safetensors, xgboost"),
    ],
)
def test_so_does_a_framework(load, needed, monkeypatch):
    cohort = small_cohort(with_images=True)
    cohort.table[["age", "memory_score", "sex"]] = 0
    install_only(monkeypatch)
    with pytest.raises(MissingExtra, match=f" needs {needed}, which"):
        load_model(ModelSpec(load=load), cohort, SAVED)


def test_a_users_module_with_a_state_dict_needs_torch_alone(tmp_path, monkeypatch):
    def architecture():
        return torch.nn.Sequential(torch.nn.Conv2d(1, 2, 8), torch.nn.Flatten())

    trained = architecture()
    torch.save({"state_dict": trained.state_dict()}, tmp_path / "w.pth")
    for module in ("timm", "captum", "safetensors", "safetensors.torch", "torchvision"):
        monkeypatch.setitem(sys.modules, module, None)
    cohort = small_cohort(with_images=True)
    model = load_model(ModelSpec(load=architecture(), weights="w.pth"), cohort, tmp_path)

    pixels = torch.tensor(np.stack([scan.pixels((8, 8)) for scan in cohort.scans]))
    expected = trained(pixels).softmax(dim=1).numpy(force=True)
    assert model.predict(cohort.inputs) == pytest.approx(expected, abs=1e-5)


def test_features_and_classes_are_matched_by_name(tmp_path):
    table = small_cohort().table
    labels = small_cohort().labels
    native_table = table[["score", "person"]].rename(columns=str.upper)
    fitted = LogisticRegression().fit(native_table, np.array(["well", "ill"])[labels])
    cohort = cohort_of(table, labels, classes=("well", "ill"))

    model = load_model(ModelSpec(load=fitted), cohort, tmp_path)
    assert model.predict(table) == pytest.approx(fitted.predict_proba(native_table)[:, ::-1])
    with pytest.raises(InputError, match="contradicts its own order"):
        load_model(ModelSpec(load=fitted, classes=["well", "ill"]), cohort, tmp_path)
    with pytest.raises(InputError, match="does not say which class"):
        load_model(ModelSpec(load=lambda cases: cases.score), cohort, tmp_path)
