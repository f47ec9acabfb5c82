"""A small sample of benchmarks/grad_cam_sweep.py, with one architecture of each library."""

from importlib import import_module
from pathlib import Path

import pytest

SAMPLE = [
    "timm ConvNeXt",
    "torchvision Swin",
    "Hugging Face ViT",
    "MONAI DenseNet, 3-D",
    "Keras CNN, 3-D",
]


@pytest.mark.parametrize("name", SAMPLE)
def test_default_grad_cam_finds_the_planted_signal(name, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    sweep = import_module("grad_cam_sweep")
    monkeypatch.setattr(sweep, "TRAINING_STEPS", 0)
    architecture = sweep.ARCHITECTURES[name]
    outcome = sweep.try_grad_cam(sweep.responsive_model(architecture), architecture)
    assert outcome.verdict == "found"
    assert outcome.chance < 0.25
