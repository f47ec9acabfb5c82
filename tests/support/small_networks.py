"""Small networks, their audits, and Captum's Grad-CAM of them."""

import copy
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from captum.attr import LayerAttribution, LayerGradCam
from model_helpers import cohort_of
from torch import nn

import xaudit
from xaudit.evaluation.intervals import Undefined
from xaudit.models.adapters.load import load_model
from xaudit.models.nn.seeding import seeded
from xaudit.models.spec import ModelSpec
from xaudit.xai_validation.attribution import Batch, Explainer
from xaudit.xai_validation.explainers.registry import EXPLAINERS
from xaudit.xai_validation.perturbation.table_masking import Masker

SMALL = {
    "explanations": {"scans": 8, "costly": 4, "steps": 2},
    "evaluation": {"resamples": 200, "noise": []},
    "cache": False,
}
IMAGES = torch.rand(8, 1, 16, 16, generator=torch.Generator().manual_seed(0))
LABELS = [0, 1] * 4


def cnn(outputs=2, inplace=False, conv=nn.Conv2d, pool=nn.AdaptiveAvgPool2d, norm=nn.BatchNorm2d):
    with seeded(1):
        model = nn.Sequential(
            conv(1, 4, 3, padding=1),
            norm(4),
            nn.ReLU(inplace),
            conv(4, 16, 3, stride=2, padding=1),
            nn.ReLU(inplace),
            pool(1),
            nn.Flatten(),
            nn.Dropout(),
            nn.Linear(16, outputs),
        )
        model[1].running_mean.normal_(0, 0.2)
    return model


def cnn_of_volumes():
    return cnn(conv=nn.Conv3d, pool=nn.AdaptiveAvgPool3d, norm=nn.BatchNorm3d)


def audit_scans(model, table, **options):
    """Of a generated MRI cohort."""
    options = SMALL | {"explanations": {"costly": 10}} | options
    return xaudit.audit(
        model, table, "diagnosis", subject="subject", images="image", regions="region", **options
    )


def audited_batch(model, images=IMAGES, **options):
    """The Batch that an explainer gets in a real audit."""
    batches = []

    def spy(batch):
        batches.append(batch)
        raise Undefined("it only looks")

    with patch.dict(EXPLAINERS, spy=Explainer("spy", "", spy)):
        xaudit.audit(model, images, LABELS, explainers=["spy"], **SMALL | options)
    return batches[0]


def batch_of(load, images, output="logits", **keys):
    """The same without an audit, and with the cases in the order given."""
    labels = np.arange(len(images)) % 2
    cohort = cohort_of(pd.DataFrame(index=range(len(images))), labels, images=images.numpy())
    spec = ModelSpec(
        load=load, image={"size": images.shape[2:], "mean": 0, "std": 1}, output=output, **keys
    )
    model = load_model(spec, cohort, Path())
    return Batch(
        fit=None,
        masker=Masker(model, cohort.inputs, cohort.inputs),
        targets=model.predict(cohort.inputs).argmax(axis=1),
        rows=np.arange(len(images)) + 1,
        seed=0,
        explainer_seed=0,
        settings=None,
    )


def captum_cam(model, layer, batch):
    model = copy.deepcopy(model).eval()
    images = batch.model.network.tensors(batch.cases)[0].requires_grad_()
    method = LayerGradCam(model, model.get_submodule(layer))
    cam = method.attribute(images, torch.tensor(batch.targets), relu_attributions=True)
    mode = "bilinear" if images.ndim == 4 else "trilinear"
    return LayerAttribution.interpolate(cam, images.shape[2:], mode)[:, 0].detach().numpy()


def assert_same_maps(ours, theirs):
    assert np.abs(theirs).max() > 0
    assert np.abs(ours - theirs).max() <= 1e-4 * np.abs(theirs).max()
