import json
import shutil

import nibabel as nib
import numpy as np
import pytest
import torch
from vendors_models import LABELS, assert_explained, assert_scores, loaded

from xaudit.errors import InputError
from xaudit.models.adapters.formats import read_model_file
from xaudit.models.nn.seeding import seeded

NAMES = ("ill", "well")
DENSENET = {
    "spatial_dims": 3,
    "in_channels": 1,
    "out_channels": 2,
    "init_features": 8,
    "growth_rate": 4,
    "block_config": [1],
}
CONFIGURATION = {
    "bundle_root": "/the/vendors/machine",
    "device": "$torch.device('cuda:0')",
    "network_def": {"_target_": "DenseNet", **DENSENET},
    "network": "$@network_def.to(@device)",
    "preprocessing": {
        "_target_": "Compose",
        "transforms": [
            {"_target_": "LoadImaged", "keys": ["image", "label"], "ensure_channel_first": True},
            {"_target_": "Orientationd", "keys": "image", "axcodes": "RAS"},
            {"_target_": "NormalizeIntensityd", "keys": "image", "nonzero": True},
            {"_target_": "Resized", "keys": "image", "spatial_size": [16, 20, 12]},
        ],
    },
    "inferer": {"_target_": "SimpleInferer"},
    "postprocessing": {"_target_": "Activationsd", "keys": "pred", "softmax": True},
    "handlers": [
        {
            "_target_": "CheckpointLoader",
            "load_path": "$@bundle_root + '/models/best.pt'",
            "load_dict": {"model": "@network"},
        }
    ],
}
METADATA = {
    "network_data_format": {"outputs": {"pred": {"channel_def": {"0": "well", "1": "ill"}}}}
}


@pytest.fixture
def scans(tmp_path):
    """Stored with their first axis pointing left, and each with a blob of its own size."""
    rng = np.random.default_rng(0)
    paths = [tmp_path / f"scan{number}.nii" for number in range(len(LABELS))]
    for number, path in enumerate(paths):
        volume = rng.random((20, 22, 14), np.float32) * 300
        volume[: 2 + number, :12, :8] += 900
        nib.save(nib.Nifti1Image(volume, np.diag([-1, 1, 1, 1])), path)
    return paths


@pytest.fixture
def network():
    from monai.networks.nets import DenseNet

    with seeded(0):
        return DenseNet(**DENSENET).eval()


def direct_call(network, scans):
    from monai import transforms

    steps = transforms.Compose(
        [
            transforms.LoadImage(ensure_channel_first=True),
            transforms.Orientation("RAS"),
            transforms.NormalizeIntensity(nonzero=True),
            transforms.Resize((16, 20, 12)),
        ]
    )
    volumes = torch.stack([steps(scan).as_tensor() for scan in scans])
    return network(volumes).softmax(dim=1).detach().flip(1)  # in the order of NAMES


def bundle(folder, network, **changes):
    for part in ("configs", "models", "scripts"):
        (folder / part).mkdir(parents=True)
    (folder / "configs/metadata.json").write_text(json.dumps(METADATA))
    (folder / "configs/inference.json").write_text(json.dumps(CONFIGURATION | changes))
    torch.save({"model": network.state_dict()}, folder / "models/best.pt")
    return folder


def test_a_folder_is_run_with_its_transforms_and_its_class_names(network, scans, tmp_path):
    folder = bundle(tmp_path / "bundle", network)
    with pytest.raises(InputError, match="allow_pickle"):
        loaded(folder, scans, names=NAMES)
    assert_scores(direct_call(network, scans), folder, scans, names=NAMES, allow_pickle=True)
    labels = [NAMES[label] for label in LABELS]
    assert_explained("grad-cam", str(folder), scans, labels, positive="ill", allow_pickle=True)


OWN_CODE = """
from monai.networks.nets import DenseNet

class Net(DenseNet):
    def __init__(self, pretrained, **keys):
        assert not pretrained, "this would download"
        super().__init__(**keys)
"""


def test_a_zip_file_with_code_of_its_own(network, scans, tmp_path):
    own = {"_target_": "scripts.nets.Net", "pretrained": True, **DENSENET}
    folder = bundle(tmp_path / "bundle", network, network_def=own)
    (folder / "scripts/nets.py").write_text(OWN_CODE)
    file = shutil.make_archive(tmp_path / "handed_over", "zip", tmp_path, "bundle")
    shutil.rmtree(folder)
    assert_scores(direct_call(network, scans), file, scans, names=NAMES, allow_pickle=True)


def test_a_pretrained_architecture_keeps_its_own_scaling_without_a_download(tmp_path):
    from torchvision.models import googlenet

    # As `googlenet(weights="DEFAULT")` builds it.
    network = googlenet(transform_input=True, aux_logits=False, init_weights=False)
    named = {"_target_": "torchvision.models.googlenet", "weights": "DEFAULT"}
    folder = bundle(tmp_path / "bundle", network, network_def=named)
    assert read_model_file(folder, allow_pickle=True).transform_input


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inferer": {"_target_": "SlidingWindowInferer"}}, "through SlidingWindowInferer"),
        (
            {"handlers": [{"_target_": "CheckpointLoader", "load_path": "../outside.pt"}]},
            "not inside",
        ),
        ({"handlers": []}, r"model\.pt, are not inside"),
    ],
)
def test_what_cannot_be_run_as_it_was_built_is_refused(changes, message, network, scans, tmp_path):
    torch.save(network.state_dict(), tmp_path / "outside.pt")
    with pytest.raises(InputError, match=message):
        loaded(
            bundle(tmp_path / "bundle", network, **changes), scans, names=NAMES, allow_pickle=True
        )
