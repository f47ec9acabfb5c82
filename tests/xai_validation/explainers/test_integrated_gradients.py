import numpy as np
import timm
import torch
from captum.attr import IntegratedGradients
from small_networks import audited_batch, cnn

from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.integrated_gradients import integrated_gradients


def test_a_resnet_matches_captum():
    with seeded(0):
        model = timm.create_model("test_resnet", num_classes=2, in_chans=1, zero_init_last=False)
    batch = audited_batch(model.eval(), image={"size": [64, 64]})
    (images,) = batch.model.network.tensors(batch.cases)
    targets = torch.tensor(batch.targets)
    theirs = IntegratedGradients(model).attribute(images, target=targets, n_steps=32)
    ours = integrated_gradients.explain(batch)
    assert np.abs(ours.values - theirs[:, 0].numpy()).max() < 1e-4
    assert np.median(ours.completeness_errors) < 0.05


def test_memory_does_not_grow_with_the_steps():
    model = cnn()
    sizes = []
    model[0].register_forward_hook(lambda module, inputs, output: sizes.append(len(output)))
    batch = audited_batch(model, image={"size": [224, 224]})
    integrated_gradients.explain(batch.take(slice(1)))
    assert max(sizes) <= 4
