"""Against Captum, and past the traps that its users meet."""

import pytest
import timm
import torch
from safetensors.torch import save_file
from small_networks import (
    IMAGES,
    LABELS,
    SMALL,
    assert_same_maps,
    audited_batch,
    captum_cam,
    cnn,
    cnn_of_volumes,
)
from torch import nn

import xaudit
from xaudit import InputError
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.grad_cam import grad_cam
from xaudit.xai_validation.explainers.registry import resolve_explainer


def test_the_last_block_of_a_resnet_is_found_and_matches_captum():
    with seeded(0):
        model = timm.create_model("test_resnet", num_classes=2, in_chans=1, zero_init_last=False)
    batch = audited_batch(model.eval(), image={"size": [64, 64]})
    attribution = grad_cam.explain(batch)
    assert attribution.layers == ["layer4"]
    assert_same_maps(attribution.values, captum_cam(model, "layer4", batch))


def test_a_layer_can_be_named_with_the_explainer():
    batch = audited_batch(cnn())
    heatmaps = resolve_explainer("grad-cam@2", None).explain(batch).values
    assert_same_maps(heatmaps, captum_cam(cnn(), "2", batch))
    with pytest.raises(InputError, match="no layer '33'"):
        resolve_explainer("grad-cam@33", None).explain(batch)


class Wrapped(nn.Module):
    def __init__(self, wrap):
        super().__init__()
        self.inner = cnn()
        self.wrap = wrap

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
def test_traps_give_the_plain_networks_map(trap, context):
    make_model, options = TRAPS[trap]
    model = make_model()
    with context():
        batch = audited_batch(model, **options)
        heatmaps = grad_cam.explain(batch).values
    assert_same_maps(heatmaps, captum_cam(cnn(), "3", batch))


def test_one_output_explains_the_predicted_class():
    one = cnn(outputs=1)
    one[-1].bias.data -= one.eval()(IMAGES).median()
    mirrored = {
        f"8.{name}": torch.cat([-weight, weight]) for name, weight in one[-1].state_dict().items()
    }
    two = cnn()
    two.load_state_dict(one.state_dict() | mirrored)
    batch = audited_batch(one, output="logits")
    assert set(batch.targets) == {0, 1}
    assert_same_maps(grad_cam.explain(batch).values, captum_cam(two, "4", batch))
    assert (audited_batch(nn.Sequential(one, nn.Sigmoid())).targets == batch.targets).all()


def test_volumes_whose_axes_look_like_channels():
    model = cnn_of_volumes()
    batch = audited_batch(model, torch.rand(8, 1, 3, 12, 3))
    assert_same_maps(grad_cam.explain(batch).values, captum_cam(model, "4", batch))


def test_a_vision_transformer_from_a_timm_name_and_weights(tmp_path):
    weights = tmp_path / "w.safetensors"
    save_file(timm.create_model("test_vit", num_classes=2).state_dict(), weights)
    result = xaudit.audit(
        "timm:test_vit", IMAGES, LABELS, weights=weights, image={"size": [160, 160]}, **SMALL
    )
    assert not result.crashed
    assert result.results.models["model"].layers == {"grad-cam": ["blocks.5.norm1"]}


def test_a_pickled_network_is_explained_only_with_consent(tmp_path):
    path = str(tmp_path / "m.pt")
    torch.save(cnn(), path)
    with pytest.raises(InputError, match="allow_pickle"):
        xaudit.audit(path, IMAGES, LABELS, **SMALL)
    dataset = list(zip(IMAGES, LABELS, strict=True))
    assert not xaudit.audit(path, dataset, allow_pickle=True, **SMALL).crashed


class RescalesEachImage(nn.Module):
    def __init__(self, by_range):
        super().__init__()
        self.by_range = by_range
        self.inner = cnn()

    def forward(self, images):
        sides = (1, 2, 3)
        if self.by_range:
            images = images - images.amin(sides, keepdim=True)
            return self.inner(images / images.amax(sides, keepdim=True))
        return self.inner(
            (images - images.mean(sides, keepdim=True)) / images.std(sides, keepdim=True)
        )


@pytest.mark.parametrize("by_range", [True, False])
def test_a_network_that_rescales_each_image_keeps_its_layout(by_range):
    model = RescalesEachImage(by_range)
    images = IMAGES.clone()
    images[:, :, 8:] *= 0.1
    batch = audited_batch(model, images)
    attribution = grad_cam.explain(batch)
    assert_same_maps(attribution.values, captum_cam(model, attribution.layers[0], batch))
    assert attribution.layers == ["inner.4"]
