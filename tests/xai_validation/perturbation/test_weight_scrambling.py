import numpy as np
import pytest
import timm
import torch
import transformers
from small_networks import assert_same_maps, audited_batch, batch_of, cnn
from torch import nn

from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.grad_cam import grad_cam
from xaudit.xai_validation.perturbation.weight_scrambling import scrambled_attributions

IMAGES = torch.rand(4, 1, 32, 48, generator=torch.Generator().manual_seed(0))


def assert_replay_changes_nothing(batch):
    """Gives the maps of each stage."""
    before = grad_cam.explain(batch)
    replayed = scrambled_attributions(grad_cam, batch, before.layers, seed=0)
    plain = scrambled_attributions(grad_cam, batch, layers=(), seed=0)
    assert_same_maps(np.array(list(replayed.values())), np.array(list(plain.values())))
    assert not np.allclose(replayed[1], before.values)
    assert np.array_equal(grad_cam.explain(batch).values, before.values)
    return replayed


def test_replaying_the_lower_layers_changes_no_scrambled_map():
    by_stage = assert_replay_changes_nothing(audited_batch(cnn()))
    assert list(by_stage) == pytest.approx([1 / 3, 2 / 3, 1])  # the batch norm is folded away


@pytest.mark.parametrize("layer", ["layer1", "layer2.0.conv1"])
def test_gradients_pass_through_the_layers_above_an_early_one(layer):
    with seeded(0):
        model = timm.create_model("test_resnet", num_classes=2, in_chans=1, zero_init_last=False)
    assert_replay_changes_nothing(batch_of(model, IMAGES, layer=layer))


def test_a_vision_transformer_of_hugging_face():
    config = transformers.ViTConfig(
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=8,
        image_size=(32, 48),
        patch_size=8,
        num_channels=1,
    )
    with seeded(0):
        model = transformers.ViTForImageClassification(config)
    assert_replay_changes_nothing(batch_of(model, IMAGES))


class TokensFirst(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(1, 4, 8, 8)
        self.mix = nn.Linear(4, 4)
        self.head = nn.Linear(4, 2)
        self.counter = nn.Parameter(torch.tensor(3), requires_grad=False)

    def forward(self, images):
        tokens = self.patches(images).flatten(2).movedim(2, 0)
        return self.head(self.mix(tokens).mean(0))


def test_each_case_gets_its_own_replay_where_cases_run_one_by_one():
    with seeded(0):
        model = TokensFirst()
    assert_replay_changes_nothing(batch_of(model, IMAGES))


@pytest.mark.filterwarnings("ignore")
def test_torchscript_is_scrambled_from_its_last_layer_down():
    model = cnn()
    model[1] = nn.Identity()  # a batch norm would be folded in only one of the two
    expected = assert_replay_changes_nothing(batch_of(model, IMAGES))
    scripted = assert_replay_changes_nothing(batch_of(torch.jit.script(model.eval()), IMAGES))
    assert list(scripted) == list(expected)
    assert_same_maps(np.array(list(scripted.values())), np.array(list(expected.values())))
