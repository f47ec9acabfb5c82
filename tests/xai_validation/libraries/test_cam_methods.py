"""Each is compared with a direct call of pytorch-grad-cam."""

import copy

import pytest
import pytorch_grad_cam as cams
import timm
import torch
from library_helpers import batch_for, undecided, values_of, with_both_outputs
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from small_networks import IMAGES, assert_same_maps

from xaudit.models.nn.seeding import seeded

NETWORK = undecided()
BATCH = batch_for(NETWORK, images=IMAGES)


def direct(kind, network=NETWORK, layer="4", batch=BATCH, images=IMAGES, build=None, **call):
    network = copy.deepcopy(network)
    cam = kind(network, [network.get_submodule(layer)], **build or {})
    return cam(images, [ClassifierOutputTarget(each) for each in batch.targets], **call)


@pytest.mark.parametrize(
    "name",
    ["HiResCAM", "GradCAMPlusPlus", "LayerCAM", "EigenCAM", "ScoreCAM", "AblationCAM", "FullGrad"],
)
def test_a_named_class_gives_what_the_library_gives(name):
    assert_same_maps(values_of(f"pytorch_grad_cam:{name}", BATCH), direct(getattr(cams, name)))


def test_a_layer_and_options():
    ours = values_of(cams.GradCAM, BATCH, layer="2", options={"aug_smooth": True})
    assert_same_maps(ours, direct(cams.GradCAM, layer="2", aug_smooth=True))


def test_finer_cam_compares_the_classes():
    network = copy.deepcopy(NETWORK)
    assert_same_maps(values_of(cams.FinerCAM, BATCH), cams.FinerCAM(network, [network[4]])(IMAGES))


def test_a_ready_one_explains_the_called_class_and_keeps_no_other_activations():
    single = undecided(outputs=1)
    both = with_both_outputs(single)
    cam = cams.HiResCAM(single, [single[3]])
    batch = batch_for(single, images=IMAGES)
    assert_same_maps(values_of(cam, batch), direct(cams.HiResCAM, both, "3", batch))
    assert not any(layer._forward_hooks for layer in batch.model.network.fast.modules())


def test_the_tokens_of_a_transformer_are_laid_out_for_it():
    with seeded(0):
        network = timm.create_model("test_vit", num_classes=2, img_size=(64, 96), depth=2).eval()
        images = torch.rand(4, 3, 64, 96)
    batch = batch_for(network, images=images)

    def as_grid(tokens):
        return tokens[:, 1:].unflatten(1, (4, 6)).movedim(-1, 1)

    build = {"reshape_transform": as_grid}
    expected = direct(cams.HiResCAM, network, "blocks.1.norm1", batch, images, build)
    assert_same_maps(values_of(cams.HiResCAM, batch, layer="blocks.1.norm1"), expected)
