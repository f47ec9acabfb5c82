from pathlib import Path

from xaudit.engine.inputs.input_file import Inputs, Places
from xaudit.engine.inputs.listing import named_files
from xaudit.engine.spec import Spec, validated

MODELS = {
    "network": {"load": "vendor:Net", "weights": "net.pth", "explainers": ["grad-cam", "maps.npy"]},
    "saved": {"load": "model.skops", "background": "training.csv"},
    "hybrid": {"recipe": "densenet-hybrid", "params": {"backbone": "resnet18@backbone.pth"}},
    "own": {"recipe": "absent:Recipe"},
}


def test_every_file_that_a_spec_names_is_listed_without_running_its_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("backbone.pth").touch()
    content = {
        "data": {"table": "main.csv", "label": "y"},
        "cohorts": {"other": {"table": "other.csv"}},
        "models": MODELS,
    }
    files = named_files(validated(Spec, content), Places(data=Path("data")), run_users_code=False)

    assert {file.role: (file.path.absolute(), file.model) for file in files} == {
        "data.table": (tmp_path / "data/main.csv", None),
        "cohorts.other.table": (tmp_path / "data/other.csv", None),
        "models.network.maps.npy": (tmp_path / "maps.npy", "network"),
        "models.network.weights": (tmp_path / "net.pth", "network"),
        "models.saved.file": (tmp_path / "model.skops", "saved"),
        "models.saved.background": (tmp_path / "training.csv", "saved"),
        "models.hybrid.backbone 1": (tmp_path / "backbone.pth", "hybrid"),
    }
    assert Inputs(files).read_by_workers() == [tmp_path / "maps.npy", tmp_path / "backbone.pth"]
