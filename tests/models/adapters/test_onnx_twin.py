"""Gradients through ONNX files, against those of the networks that were exported."""

import numpy as np
import onnx
import pytest
import timm
import torch
from small_networks import assert_same_maps, batch_of, captum_cam, cnn, cnn_of_volumes
from torch import nn
from vendors_models import QUICK

import xaudit
from xaudit import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.explainers.grad_cam import grad_cam

pytestmark = pytest.mark.filterwarnings("ignore")  # torch's exporters give many

IMAGES = torch.rand(4, 1, 32, 48, generator=torch.Generator().manual_seed(0))


def exported(model, example, folder, *, dynamo=False):
    path = folder / "m.onnx"
    torch.onnx.export(model.eval(), (example,), path, dynamo=dynamo, verbose=False)
    return str(path)


def resnet():
    return timm.create_model("test_resnet", num_classes=2, in_chans=1, zero_init_last=False)


def vit():
    return timm.models.VisionTransformer((32, 48), 8, 1, 2, embed_dim=16, depth=2, num_heads=2)


@pytest.mark.parametrize(
    ("make_model", "batch_size", "dynamo"),
    [(resnet, 3, False), (vit, 1, True)],
)
def test_an_export_has_the_maps_of_its_network(make_model, batch_size, dynamo, tmp_path):
    with seeded(0):
        model = make_model()
    path = exported(model, IMAGES[:batch_size], tmp_path, dynamo=dynamo)
    expected = grad_cam.explain(batch_of(model, IMAGES)).values
    assert_same_maps(grad_cam.explain(batch_of(path, IMAGES)).values, expected)


def test_volumes(tmp_path):
    volumes = torch.rand(4, 1, 8, 12, 16, generator=torch.Generator().manual_seed(0))
    batch = batch_of(exported(cnn_of_volumes(), volumes[:1], tmp_path), volumes)
    assert_same_maps(grad_cam.explain(batch).values, captum_cam(cnn_of_volumes(), "4", batch))


class ChannelsLast(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = cnn()

    def forward(self, images):
        return self.inner(images.permute(0, 3, 1, 2).float())


def test_doubles_with_their_channels_last(tmp_path):
    path = exported(ChannelsLast(), IMAGES[:1].movedim(1, -1).double(), tmp_path)
    batch = batch_of(path, IMAGES)
    assert_same_maps(grad_cam.explain(batch).values, captum_cam(cnn(), "4", batch))


def test_a_named_layer_in_a_whole_audit(tmp_path):
    path = exported(cnn(), IMAGES[:1], tmp_path)
    layer = "/2/Relu_output_0"
    batch = batch_of(path, IMAGES, layer=layer)
    assert_same_maps(grad_cam.explain(batch).values, captum_cam(cnn(), "2", batch))

    result = xaudit.audit(path, IMAGES, [0, 1, 0, 1], layer=layer, **QUICK)
    assert not result.crashed
    assert result.results.models["model"].layers == {"grad-cam": [layer]}
    assert result.finding("randomisation", explainer="grad-cam").value < 0.9
    with pytest.raises(InputError, match="no layer '/2/Relu'"):
        batch_of(path, IMAGES, layer="/2/Relu")


def test_a_twin_that_gives_other_outputs_is_refused(tmp_path, monkeypatch):
    batch = batch_of(exported(cnn(), IMAGES[:1], tmp_path), IMAGES)
    monkeypatch.setattr(nn.ReLU, "forward", lambda self, tensor: tensor.abs())
    with pytest.raises(Undefined, match="outputs that differ"):
        grad_cam.explain(batch)


def test_an_operator_that_torch_lacks_is_refused_and_the_model_still_predicts(tmp_path):
    path = exported(cnn(), IMAGES[:1], tmp_path)
    model = onnx.load(path)
    relu = next(node for node in model.graph.node if node.op_type == "Relu")
    relu.op_type = "QuickGelu"
    relu.domain = "com.microsoft"
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
    batch = batch_of(path, IMAGES)
    with pytest.raises(Undefined, match=r"cannot run .*QuickGelu"):
        grad_cam.explain(batch)
    assert np.isfinite(batch.model.predict(batch.cases)).all()
