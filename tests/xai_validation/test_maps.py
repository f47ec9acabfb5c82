"""Heatmaps: against Captum and Quantus, against planted faults, and past the usual traps."""

import copy

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import quantus
import timm
import torch
from captum.attr import IntegratedGradients, LayerAttribution, LayerGradCam
from helpers import outcome
from safetensors.torch import save_file
from torch import nn

import xaudit
from xaudit import InputError
from xaudit.fixtures import networks
from xaudit.fixtures.mri import mri_cohort
from xaudit.models.nn.training import seeded
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.checks.localisation import MEASURES, measures
from xaudit.xai_validation.explainers import registry as explainers
from xaudit.xai_validation.perturbation import weight_scrambling as randomisation

SMALL = {
    "explanations": {"scans": 8, "costly": 4, "steps": 2},
    "evaluation": {"resamples": 200, "noise": []},
    "cache": False,
}
IMAGES, LABELS = torch.rand(8, 1, 16, 16, generator=torch.Generator().manual_seed(0)), [0, 1] * 4


def audit(model, table=None, **keys):
    table = mri_cohort(60, shortcut=True) if table is None else table
    keys = SMALL | {"explanations": {"costly": 10}} | keys
    return xaudit.audit(
        model, table, "diagnosis", subject="subject", images="image", regions="region", **keys
    )


@pytest.fixture
def batch_of(monkeypatch):
    """The Batch that an explainer gets in a real audit."""

    def capture(model, images=IMAGES, **keys):
        seen = []
        monkeypatch.setitem(
            explainers.EXPLAINERS,
            "spy",
            Explainer("spy", "", lambda batch: seen.append(batch) or 1 / 0),
        )
        xaudit.audit(model, images, LABELS, explainers=["spy"], **SMALL | keys)
        return seen[0]

    return capture


def explain(name, batch):
    return explainers.resolve_explainer(name, None).explain(batch)


def cnn(outputs=2, inplace=False, conv=nn.Conv2d, pool=nn.AdaptiveAvgPool2d, norm=nn.BatchNorm2d):
    with seeded(1):
        model = nn.Sequential(
            conv(1, 4, 3, padding=1), norm(4), nn.ReLU(inplace), conv(4, 16, 3, stride=2, padding=1),
            nn.ReLU(inplace), pool(1), nn.Flatten(), nn.Dropout(), nn.Linear(16, outputs),
        )  # fmt: skip
        model[1].running_mean.normal_(0, 0.2)
    return model


def captum_cam(model, layer, batch, *others):
    model, images = (
        copy.deepcopy(model).eval(),
        batch.model.network.tensors(batch.cases)[0].requires_grad_(),
    )
    cam = LayerGradCam(model, model.get_submodule(layer)).attribute(
        images, torch.tensor(batch.targets), others or None, relu_attributions=True
    )
    return (
        LayerAttribution.interpolate(
            cam, images.shape[2:], "bilinear" if images.ndim == 4 else "trilinear"
        )[:, 0]
        .detach()
        .numpy()
    )


def assert_same(ours, theirs):
    assert np.abs(theirs).max() > 0
    assert np.abs(ours - theirs).max() <= 1e-4 * np.abs(theirs).max()


def test_grad_cam_and_integrated_gradients_match_captum_on_a_resnet(batch_of):
    with seeded(0):
        model = timm.create_model(
            "test_resnet", num_classes=2, in_chans=1, zero_init_last=False
        ).eval()
    batch = batch_of(model, image={"size": [64, 64]})
    found = explain("grad-cam", batch)
    assert found.layers == ["layer4"]
    assert_same(found.values, captum_cam(model, "layer4", batch))
    images = batch.model.network.tensors(batch.cases)[0]
    theirs = IntegratedGradients(model).attribute(
        images, target=torch.tensor(batch.targets), n_steps=32
    )
    ours = explain("integrated-gradients", batch)
    assert np.abs(ours.values - theirs[:, 0].numpy()).max() < 1e-4
    assert np.median(ours.scores["completeness_error"]) < 0.05


class Wrapped(nn.Module):
    def __init__(self, wrap):
        super().__init__()
        self.inner, self.wrap = cnn(), wrap

    def forward(self, images):
        return self.wrap(self.inner(images))


TRAPS = {
    "in-place relu": (lambda: cnn(inplace=True), {"layer": "3"}),
    "frozen": (lambda: cnn().requires_grad_(False), {"layer": "3"}),
    "dropout left on": (lambda: cnn().train(), {"layer": "3"}),
    "tuple": (lambda: Wrapped(lambda z: (z[:, :, None, None], z)), {"layer": "inner.3"}),
    "dict": (
        lambda: Wrapped(lambda z: {"aux": -z, "out": z}),
        {"layer": "inner.3", "output_key": "out"},
    ),
}


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize("context", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_traps_give_the_plain_networks_map(batch_of, trap, context):
    model = TRAPS[trap][0]()
    with context():
        batch = batch_of(model, **TRAPS[trap][1])
        found = explain("grad-cam", batch).values
    assert_same(found, captum_cam(cnn(), "3", batch))


def test_one_output_explains_the_predicted_class(batch_of):
    one, two = cnn(1), cnn()
    one[-1].bias.data -= one.eval()(IMAGES).median()
    two.load_state_dict(
        one.state_dict() | {f"8.{k}": torch.cat([-v, v]) for k, v in one[-1].state_dict().items()}
    )
    batch = batch_of(one, output="logits")
    assert set(batch.targets) == {0, 1}
    assert_same(explain("grad-cam", batch).values, captum_cam(two, "4", batch))
    with pytest.raises(InputError, match="Set `output`"):
        batch_of(nn.Sequential(one, nn.Sigmoid()))


def test_volumes_whose_axes_look_like_channels(batch_of):
    model = cnn(conv=nn.Conv3d, pool=nn.AdaptiveAvgPool3d, norm=nn.BatchNorm3d)
    batch = batch_of(model, torch.rand(8, 1, 3, 12, 3))
    assert_same(explain("grad-cam", batch).values, captum_cam(model, "4", batch))


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.image, self.visits = cnn(), nn.LSTM(1, 2, batch_first=True)

    def forward(self, image, table):
        return self.image(image) + 0 * self.visits(table[..., None])[0][:, -1]


def test_several_inputs_with_a_recurrent_one_that_is_ignored():
    table = pd.DataFrame({"age": np.arange(8.0), "bmi": 1.0})
    result = xaudit.audit(
        TwoInputs(),
        table,
        LABELS,
        images=IMAGES,
        explainers=["grad-cam", "integrated-gradients", "gradient-shap"],
        **SMALL,
    )
    assert not result.crashed and result.finding(
        "modality_share", input="image"
    ).value == pytest.approx(1, abs=1e-3)
    assert len(result.select("faithfulness_difference", explainer=..., versus=...)) == 3


def test_a_vision_transformer_from_a_timm_name_and_weights(tmp_path):
    save_file(timm.create_model("test_vit", num_classes=2).state_dict(), tmp_path / "w.safetensors")
    result = xaudit.audit(
        "timm:test_vit", IMAGES, LABELS, weights=tmp_path / "w.safetensors", **SMALL
    )
    assert not result.crashed and result.results.models["model"].layers == {
        "grad-cam": ["blocks.5.norm1"]
    }


def test_the_users_model_comes_back_as_it_was_also_after_a_crash():
    def careless(model, images, targets):
        model(images).sum().backward()
        if not torch.equal(model[-1].weight, before["8.weight"]):
            raise RuntimeError
        return images[:, 0]

    model = cnn().train()
    before = copy.deepcopy(model.state_dict())
    result = xaudit.audit(model, IMAGES, LABELS, explainers=["grad-cam", careless], **SMALL)
    assert result.finding("randomisation", explainer="careless").status == "error"
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())
    assert all(
        m.training and not m._forward_hooks and not m._forward_pre_hooks for m in model.modules()
    )
    assert all(weight.grad is None and weight.requires_grad for weight in model.parameters())


def test_memory_does_not_grow_with_the_steps(batch_of):
    model, largest = cnn(), []
    model[0].register_forward_hook(lambda module, inputs, output: largest.append(len(output)))
    explain("integrated-gradients", batch_of(model, image={"size": [224, 224]}).take(slice(1)))
    assert max(largest) <= 4


def test_replaying_the_lower_layers_changes_no_scrambled_map(batch_of):
    batch, cam = batch_of(cnn()), explainers.EXPLAINERS["grad-cam"]
    replayed, plain = (
        randomisation.scrambled_attributions(cam, batch, layers, 0)[1]
        for layers in (explain("grad-cam", batch).layers, ())
    )
    assert_same(replayed, plain)


@pytest.fixture(scope="module")
def known():
    models = {"sound": networks.ventricle_network(), "shortcut": networks.shortcut_network()}
    return audit(models, explainers=["grad-cam", networks.edge_detector], groups=["site"])


@pytest.mark.parametrize(
    ("model", "explainer", "expected"),
    [
        ("sound", "grad-cam", "holds holds holds"),
        ("shortcut", "grad-cam", "holds fails holds"),
        ("sound", "edge_detector", "unknown fails fails"),
    ],
)
def test_known_networks_get_the_right_verdicts(known, model, explainer, expected):
    said = {
        s.topic: s.outcome
        for s in known.summary().statements
        if s.about == model and explainer in s.text
    }
    assert [
        said[topic] for topic in ("Explanations", "Localisation", "Randomisation")
    ] == expected.split()
    assert known.finding("iou", model, explainer=explainer, group="site", level="a").status == "ok"


def test_a_random_smooth_map_with_zeros_gains_nothing_and_a_jumpy_one_is_unstable():
    def noise(model, images, targets):
        generator = torch.Generator().manual_seed(int(1000 * images.sum()))
        return nn.functional.interpolate(
            torch.randn(len(images), 1, 6, 6, generator=generator), 64, mode="bilinear"
        ).relu()

    result = audit(networks.ventricle_network(), mri_cohort(150), explainers=["grad-cam", noise])
    gain = result.finding("faithfulness_gain", explainer="noise")
    assert gain.low < 0 < gain.high
    assert (
        result.finding("stability", explainer="noise").high
        < 0.5
        < result.finding("stability", explainer="grad-cam").low
    )


def test_localisation_matches_quantus_except_on_an_empty_map():
    maps, regions = np.random.default_rng(0).random((20, 1, 8, 8)), np.zeros((20, 1, 8, 8))
    regions[..., 2:7, 1:6], maps[0] = 1, 0
    ours = pd.DataFrame(
        [measures(a[0], s[0] > 0, 0.5) for a, s in zip(maps, regions, strict=True)],
        columns=MEASURES,
    )
    for name, metric in {
        "pointing_game": quantus.PointingGame,
        "relevance_mass": quantus.RelevanceMassAccuracy,
    }.items():
        theirs = metric(disable_warnings=True)(
            None, maps[1:], np.zeros(19, int), maps[1:], regions[1:], channel_first=True
        )
        assert ours[name][1:].tolist() == pytest.approx(np.array(theirs, float))
    assert not ours.loc[0].any()


def test_iou_by_hand():
    heatmap, region = np.array([[1, 0.6, 0.4, -9]]), np.array([[False, True, True, False]])
    assert measures(heatmap, region, 0.5) == pytest.approx([1 / 3, 0, 1 / 3, 0, 0.5])


def test_cases_without_a_region_are_counted_and_left_out():
    table = mri_cohort(30)
    table.loc[:9, "region"] = None
    result = audit(networks.ventricle_network(), table)
    found = result.finding("iou", explainer="grad-cam")
    assert (found.cases, result.finding("faithfulness", explainer="grad-cam").cases) == (20, 30)
    assert "10 of 30" in found.note


def test_quantus_metrics_get_intervals_and_a_gate():
    named = {"PointingGame": {}, "Sparseness": {}, "MaxSensitivity": {"nr_samples": 2}}
    named |= {"PixelFlipping": {"features_in_step": 1024}, "ROAD": {"percentages": [10]}}
    rule = {"metric": "quantus_pointing_game", "floor": 0.5}
    result = audit(
        networks.ventricle_network(),
        mri_cohort(8),
        explanations={"quantus": named},
        gate={"rule": [rule]},
    )
    found = [each for each in result.findings if each.metric.startswith("quantus_")]
    assert [each.status for each in found] == ["ok"] * len(named) and found[0].value == 1
    assert xaudit.gate(result)
    scrambled = xaudit.audit(
        cnn(),
        IMAGES,
        LABELS,
        explainers=["integrated-gradients"],
        **SMALL | {"explanations": {"quantus": ["MPRT"]}},
    )
    assert scrambled.finding("quantus_mprt", explainer=...).value < 0.9


def test_onnx_a_plain_function_and_a_file_of_attributions(tmp_path):
    model, table = networks.ventricle_network(), mri_cohort(20)
    torch.onnx.export(model, (torch.zeros(1, 1, 64, 64),), tmp_path / "m.onnx", dynamo=False)
    np.save(tmp_path / "maps.npy", np.stack(table.region) * 1.0)
    models = {
        "torch": model,
        "onnx": str(tmp_path / "m.onnx"),
        "function": lambda x: model(x).softmax(1),
    }
    result = audit(models, table, explainers=["occlusion", str(tmp_path / "maps.npy")])
    for name in ("onnx", "function"):
        assert result.finding("brier", name).value == pytest.approx(
            result.finding("brier", "torch").value, abs=1e-5
        )
        assert result.finding("iou", name, explainer="maps.npy").value == 1
        assert result.finding("pointing_game", name, explainer="occlusion").value > 0.6
    assert outcome(audit(models["onnx"], table), "Randomisation") == "unknown"


def test_a_pickled_network_needs_consent(tmp_path):
    torch.save(cnn(), tmp_path / "m.pt")
    with pytest.raises(InputError, match="allow_pickle"):
        xaudit.audit(str(tmp_path / "m.pt"), IMAGES, LABELS, **SMALL)
    assert not xaudit.audit(
        str(tmp_path / "m.pt"), list(zip(IMAGES, LABELS, strict=True)), allow_pickle=True, **SMALL
    ).crashed


def test_relevance_by_structure_of_an_atlas(tmp_path):
    atlas = np.zeros((12, 12, 12))
    atlas[1:4, 2:5, 6:9], atlas[8:11, 8:11, 1:4] = 48.0, 41.0
    nib.save(nib.Nifti1Image(atlas, np.eye(4)), tmp_path / "atlas.nii")
    for at in range(8):
        nib.save(
            nib.Nifti1Image(
                np.random.default_rng(at).random(atlas.shape) + 5 * (atlas == 48), np.eye(4)
            ),
            tmp_path / f"{at}.nii",
        )
    data = {
        "atlas": str(tmp_path / "atlas.nii"),
        "structures": {"hippocampus": [48], "ventricle": [41]},
    }
    model = cnn(conv=nn.Conv3d, pool=nn.AdaptiveAvgPool3d, norm=nn.BatchNorm3d)
    paths = [tmp_path / f"{at}.nii" for at in range(8)]
    result = xaudit.audit(
        model,
        paths,
        LABELS,
        explainers=["grad-cam", lambda m, x, y: 1.0 * (x > 0.5)],
        data=data,
        **SMALL,
    )
    assert not result.crashed
    assert [
        result.finding("relevance_mass", explainer="<lambda>", structure=s).value
        for s in data["structures"]
    ] == [1, 0]
