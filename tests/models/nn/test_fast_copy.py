import warnings

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from vendors_models import assert_explained, assert_scores

from xaudit.models.nn.seeding import seeded

IMAGES = torch.rand(10, 1, 16, 16, generator=torch.Generator().manual_seed(0))
IMAGES *= torch.arange(1, 11).reshape(-1, 1, 1, 1)


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU())
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.head = nn.Linear(8, 2)

    def forward(self, images):
        return self.head(self.pool(self.features(images)).flatten(1))


class KeepsActivations(Plain):
    def forward(self, images):
        self.kept = {"features": [self.features(images)]}
        return self.head(self.pool(self.kept["features"][0]).flatten(1))


class ReadsItsOwnHook(Plain):
    def __init__(self):
        super().__init__()
        self.pool.register_forward_hook(lambda _, __, output: setattr(self, "pooled", output))

    def forward(self, images):
        self.pool(self.features(images))
        return self.head(self.pooled.flatten(1))


class KeepsGradients(Plain):
    def forward(self, images):
        features = self.features(images)
        features.register_hook(self.keep)
        return self.head(self.pool(features).flatten(1))

    def keep(self, gradients):
        self.gradients = gradients


class SqueezesItsBatch(Plain):
    def forward(self, images):
        return self.head(self.pool(self.features(images)).squeeze()).log_softmax(dim=1)


class TakesOneCase(Plain):
    def forward(self, images):
        return self.head(self.pool(self.features(images)).view(8))


def changed_by(change):
    def build():
        module = Plain()
        with warnings.catch_warnings(action="ignore"):  # the older `weight_norm` is deprecated
            change(module.features[0])
        return module

    return build


MODULES = {
    "weight_norm": changed_by(nn.utils.weight_norm),
    "spectral_norm": changed_by(nn.utils.spectral_norm),
    "parametrised weight_norm": changed_by(parametrizations.weight_norm),
    "parametrised spectral_norm": changed_by(parametrizations.spectral_norm),
    "pruned": changed_by(lambda layer: prune.l1_unstructured(layer, "weight", 0.3)),
    "keeps activations": KeepsActivations,
    "reads its own hook": ReadsItsOwnHook,
    "keeps gradients": KeepsGradients,
    "squeezes its batch": SqueezesItsBatch,
    "takes one case": TakesOneCase,
    "in DataParallel": lambda: nn.DataParallel(Plain()),
}


@pytest.mark.parametrize("kind", MODULES)
def test_a_module_with_habits_of_its_own_is_scored_and_explained(kind):
    with seeded(0):
        module = MODULES[kind]()
        if "spectral" in kind:  # its estimate of the norm settles in training
            for _ in range(5):
                module(IMAGES)
    module.eval()
    # With gradients on, as after training, so that it holds computed tensors.
    if kind == "takes one case":
        logits = torch.stack([module(image[None]) for image in IMAGES])
    else:
        logits = module(IMAGES)
    assert_scores(logits.softmax(dim=1).detach(), module, IMAGES.numpy())
    result = assert_explained("grad-cam", module, IMAGES)
    assert result.finding("randomisation", explainer="grad-cam").status != "not_run"
