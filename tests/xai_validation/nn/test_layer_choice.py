"""The layer and its layout, against Grad-CAM worked out by hand and against planted signals."""

import copy

import pytest
import timm
import torch
from small_networks import assert_same_maps, batch_of, cnn
from torch import nn
from torch.nn import functional

from xaudit import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.grad_cam import grad_cam, grad_cam_at


def noise(*size):
    return torch.rand(4, 1, *size, generator=torch.Generator().manual_seed(0))


def by_hand(model, layer, as_grid, batch):
    """The paper's formula, where `as_grid` gives cases × channels × height × width."""
    model = copy.deepcopy(model).eval()
    images = batch.model.network.tensors(batch.cases)[0].requires_grad_()
    kept = []
    model.get_submodule(layer).register_forward_hook(lambda _, __, output: kept.append(output))
    score = model(images)[torch.arange(len(images)), batch.targets].sum()
    gradients = as_grid(torch.autograd.grad(score, kept[-1])[0])
    cam = (gradients.mean((2, 3), keepdim=True) * as_grid(kept[-1])).sum(1, keepdim=True).relu()
    return functional.interpolate(cam, images.shape[2:], mode="bilinear")[:, 0].detach().numpy()


def channels_first(output):
    return output


def channels_last(output):
    return output.movedim(-1, 1)


def tokens(height, width):
    return lambda output: channels_last(output[:, -height * width :].unflatten(1, (height, width)))


def convnext():
    return timm.models.ConvNeXt(in_chans=1, num_classes=2, depths=(1, 1, 1, 1), dims=(8, 8, 8, 8))


def poolformer():
    return timm.models.MetaFormer(1, 2, depths=(1, 1, 1, 1), dims=(8, 8, 8, 8))


def swin():
    return timm.models.SwinTransformer(
        (64, 128), 4, 1, 2, embed_dim=4, depths=(1, 1), num_heads=(1, 2), window_size=4
    )


def vit(size=(64, 96), **options):
    return timm.models.VisionTransformer(
        size, 16, 1, 2, embed_dim=16, depth=2, num_heads=2, **options
    )


def ends_in_pooling():
    layers = [nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(7)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(4 * 49, 2))


def deep_and_tiny():
    """Its last 2 × 2 cells all see the whole image, and respond alike."""
    layers = [nn.Conv2d(1, 8, 8, 8), nn.Conv2d(8, 8, 3, 2, 1), nn.Conv2d(8, 8, 3, 2, 1)]
    layers += [nn.Conv2d(8, 8, 3, padding=1) for _ in range(8)]
    head = nn.Linear(8, 2, bias=False)
    head.weight.data[0] = -head.weight.data[1]  # so that the predicted class has evidence
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)


DEFAULTS = {
    "a norm after pooling": (convnext, (64, 96), "norm_pre", channels_first),
    "poolformer": (poolformer, (64, 96), "stages", channels_first),
    "channels last": (swin, (64, 128), "norm", channels_last),
    "a class token": (vit, (64, 96), "blocks.1.norm1", tokens(4, 6)),
    "registers": (
        lambda: vit(reg_tokens=3, qk_norm=True),
        (64, 96),
        "blocks.1.norm1",
        tokens(4, 6),
    ),
    "pooled tokens": (lambda: vit(global_pool="avg"), (64, 96), "norm", tokens(4, 6)),
    "144 tokens": (lambda: vit((208, 176)), (208, 176), "blocks.1.norm1", tokens(13, 11)),
    "pooling before the head": (ends_in_pooling, (16, 24), "1", channels_first),
    "few cells": (deep_and_tiny, (64, 64), "10", channels_first),
}


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_default_layer_and_its_map(name):
    make_model, size, layer, as_grid = DEFAULTS[name]
    with seeded(0):
        model = make_model()
    batch = batch_of(model, noise(*size))
    attribution = grad_cam.explain(batch)
    assert attribution.layers == [layer]
    assert_same_maps(attribution.values, by_hand(model, layer, as_grid, batch))


def test_a_named_swin_block_with_as_many_channels_as_rows():
    with seeded(0):
        model = swin()
    batch = batch_of(model, noise(64, 128))
    block = "layers.1.blocks.0"
    expected = by_hand(model, block, channels_last, batch)
    assert_same_maps(grad_cam_at(block).explain(batch).values, expected)


def test_of_two_calls_in_a_row_the_last_is_read():
    with seeded(0):
        relu = nn.ReLU()
        layers = [nn.Conv2d(1, 4, 3), relu, nn.Conv2d(4, 4, 3), relu, nn.AdaptiveAvgPool2d(1)]
        model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(4, 2))
    batch = batch_of(model, noise(16, 24))
    expected = by_hand(model, "1", channels_first, batch)
    assert_same_maps(grad_cam_at("1").explain(batch).values, expected)


class Detector(nn.Module):
    """Its second class is the brightness above a threshold, in patches of 8 pixels."""

    def __init__(self, arrangement, threshold=0.5):
        super().__init__()
        self.arrangement = arrangement
        self.features = nn.Sequential(nn.Conv2d(1, 3, 8, 8), nn.ReLU())
        self.features[0].weight.data.fill_(1 / 64)
        self.features[0].bias.data.fill_(-threshold)
        self.other = copy.deepcopy(self.features)
        self.gate = nn.Sequential(nn.Conv2d(3, 1, 1), nn.Sigmoid())
        self.gate[0].weight.data.fill_(-0.1)
        self.last = nn.Identity()

    def forward(self, images):
        evidence = self.arrangement(self, images).reshape(len(images), -1).mean(1)
        return torch.stack([-evidence, evidence], dim=1)


def gated(net, images):
    features = net.features(images)
    return features * net.gate(features)


def residual(net, images):
    """The last layer is a branch that speaks against the signal, and the sum still for it."""
    features = net.features(images)
    stream = features + net.last(features.mean((2, 3), keepdim=True).expand_as(features))
    return stream - net.other[1](stream / 2)


def frozen(net, images):
    with torch.no_grad():
        return net.features(images)


def masked(net, images):
    return net.features(functional.pad(images[..., 8:-8, 8:-8], [8, 8, 8, 8]))


def with_suffix_token(net, images):
    patches = net.features(images).flatten(2).mT
    return net.last(torch.cat([patches, patches.mean(1, keepdim=True)], dim=1))[:, :-1]


ARRANGEMENTS = {
    "and its mirror image": lambda net, x: net.features(x) + net.features(x.flip(-1)),
    "turned": lambda net, x: net.features(x.rot90(1, (2, 3))),
    "transposed tokens": lambda net, x: net.last(net.features(x).mT.flatten(2).mT),
    "tokens first": lambda net, x: net.last(net.features(x).flatten(2).movedim(2, 0)).sum(0),
    "a token at the end": with_suffix_token,
    "case by case": lambda net, x: torch.cat([net.features(case[None]) for case in x]),
    "cropped": lambda net, x: net.features(x[..., 8:-8, 8:-8]),
    "masked": masked,
    "in halves": lambda net, x: net.features(x[..., :48]) + net.features(x[..., 48:]),
    "a branch for each half": lambda net, x: net.features(x[..., 48:]) + net.other(x[..., :48]),
    "gated": gated,
    "a residual sum that is no layer": residual,
    "under no_grad": frozen,
    "without layers": lambda net, x: functional.conv2d(x, *net.features.parameters(), 8).relu(),
}


def spots():
    """Four dark scans with a bright square each, and where it is."""
    images = torch.zeros(4, 1, 64, 96)
    for image, (top, left) in zip(images, [(8, 16), (40, 64), (8, 72), (32, 8)], strict=True):
        image[0, top : top + 16, left : left + 16] = 1
    return images, images[:, 0].numpy() > 0


def overlap(heatmaps, regions):
    """The least IoU of a map, cut at half its peak, with its region."""
    cut = heatmaps > heatmaps.max(axis=(1, 2), keepdims=True) / 2
    return ((cut & regions).sum(axis=(1, 2)) / (cut | regions).sum(axis=(1, 2))).min()


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_a_planted_square_is_found_however_the_network_arranges_the_image(name):
    images, regions = spots()
    batch = batch_of(Detector(ARRANGEMENTS[name]), images)
    assert overlap(grad_cam.explain(batch).values, regions) > 0.9


def test_a_named_layer_that_is_called_for_the_mirror_image_too():
    images, regions = spots()
    batch = batch_of(Detector(ARRANGEMENTS["and its mirror image"]), images)
    assert overlap(grad_cam_at("features.1").explain(batch).values, regions) > 0.9


def test_a_blank_first_scan_does_not_hide_a_layer_with_a_high_threshold():
    images, regions = spots()
    images[0] = 0
    batch = batch_of(Detector(lambda net, x: net.features(x), threshold=0.9), images)
    attribution = grad_cam.explain(batch)
    assert attribution.layers == ["features"]
    assert overlap(attribution.values[1:], regions[1:]) > 0.9


def test_slices_of_a_volume_that_run_as_a_batch():
    def by_slice(net, volumes):
        return net.features(volumes.movedim(2, 1).flatten(0, 1))

    images, regions = spots()
    volumes = torch.zeros(4, 1, 6, 64, 96)
    volumes[:, :, 4] = images
    heatmaps = grad_cam.explain(batch_of(Detector(by_slice), volumes)).values
    assert overlap(heatmaps[:, 4], regions) > 0.9
    assert not heatmaps[:, :4].any()


SHUFFLE = torch.randperm(96, generator=torch.Generator().manual_seed(0))
MIXING = torch.randn(96, 96, generator=torch.Generator().manual_seed(0))
WITHOUT_MEANING = {
    "pooled": lambda grid: grid.mean((2, 3), keepdim=True),
    "pooled and stretched": lambda grid: grid.mean((2, 3), keepdim=True).expand_as(grid),
    "shuffled": lambda grid: grid.flatten(2)[..., SHUFFLE].view_as(grid),
    "mixed": lambda grid: (grid.flatten(2) @ MIXING).view_as(grid),
    "in windows": lambda grid: grid.unfold(2, 4, 4).unfold(3, 4, 4).flatten(2).mT,
}


@pytest.mark.parametrize("name", WITHOUT_MEANING)
def test_a_layer_without_spatial_meaning_is_refused_if_named_and_otherwise_passed_over(name):
    model = Detector(lambda net, x: net.last(WITHOUT_MEANING[name](net.features(x))))
    batch = batch_of(model, spots()[0])
    with pytest.raises(Undefined, match=r"'last'.* no grid that follows position"):
        grad_cam_at("last").explain(batch)
    assert grad_cam.explain(batch).layers == ["features"]


@pytest.mark.parametrize(
    ("layer", "reason"),
    [("norm", "only the class token"), ("blocks.0.attn.attn_drop", "never called")],
)
def test_other_layers_that_give_no_map(layer, reason):
    with pytest.raises(Undefined, match=reason):
        grad_cam_at(layer).explain(batch_of(vit(), noise(64, 96)))


def test_a_network_without_a_grid_is_refused():
    model = nn.Sequential(
        nn.Identity(), nn.Flatten(), nn.Linear(256, 64), nn.Unflatten(1, (4, 4, 4))
    )
    model.extend([nn.Flatten(), nn.Linear(64, 2)])
    with pytest.raises(Undefined, match=r"no layer .* use `occlusion`"):
        grad_cam.explain(batch_of(model, noise(16, 16)))


def exported(model, images):
    return torch.export.export(model, (images,))


COMPILERS = {
    "scripted": lambda model, images: torch.jit.script(model),
    "traced": torch.jit.trace,
    "frozen": lambda model, images: torch.jit.freeze(torch.jit.trace(model, images)),
    "exported": exported,
    "the graph of an export": lambda model, images: exported(model, images[:1]).module(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", COMPILERS)
def test_a_compiled_network_gives_the_map_of_the_plain_one(name):
    images = noise(16, 24)
    model = cnn(inplace=True).eval()
    batch = batch_of(COMPILERS[name](model, images), images)
    expected = by_hand(cnn(), "4", channels_first, batch)
    for _ in range(3):  # TorchScript optimises a graph that has run a few times
        assert_same_maps(grad_cam.explain(batch).values, expected)


@pytest.mark.filterwarnings("ignore")
def test_torchscript_is_read_at_operators_which_can_be_named():
    batch = batch_of(torch.jit.script(cnn().eval()), noise(16, 24))
    assert grad_cam.explain(batch).layers == ["relu#2"]
    expected = by_hand(cnn(), "2", channels_first, batch)
    assert_same_maps(grad_cam_at("relu#1").explain(batch).values, expected)
    with pytest.raises(InputError, match="compiled, so no layer '2'"):
        grad_cam_at("2").explain(batch)


@pytest.mark.filterwarnings("ignore")
def test_a_traced_transformer_is_read_before_its_last_attention():
    images = noise(64, 96)
    with seeded(0):
        model = vit().eval()
    batch = batch_of(torch.jit.trace(model, images), images)
    expected = by_hand(model, "blocks.1.norm1", tokens(4, 6), batch)
    assert_same_maps(grad_cam.explain(batch).values, expected)


@pytest.mark.filterwarnings("ignore")
def test_an_export_that_takes_only_batches_of_three():
    def in_threes(net, images):
        return net.features(images) + torch.zeros(3, 1, 1, 1)

    images, regions = spots()
    batch = batch_of(exported(Detector(in_threes), images[:3]), images)
    assert overlap(grad_cam.explain(batch).values, regions) > 0.9


@pytest.mark.parametrize("ending", ["softmax", "sigmoid"])
def test_a_probability_that_is_rounded_to_one_still_has_its_map(ending):
    class Certain(Detector):
        def forward(self, images):
            logits = 1000 * super().forward(images)
            return logits.softmax(1) if ending == "softmax" else logits[:, 1].sigmoid()

    images, regions = spots()
    batch = batch_of(Certain(lambda net, x: net.features(x)), images, output="probabilities")
    assert (batch.model.predict(batch.cases)[:, 1] == 1).all()
    assert overlap(grad_cam.explain(batch).values, regions) > 0.9
