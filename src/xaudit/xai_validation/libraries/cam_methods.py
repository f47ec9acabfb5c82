"""Any class activation map of pytorch-grad-cam."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_grad_cam import FinerCAM, FullGrad
from torch import Tensor

from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.libraries import networks
from xaudit.xai_validation.libraries.method import Method, keywords_of, outputs_to_explain
from xaudit.xai_validation.nn.layer_choice import Reading

_OURS = ("model", "target_layers", "input_tensor", "targets", "target_idx")


def require_usable(method: Method) -> None:
    """Refuse a class that gives no map from a layer, or an option that it does not take."""
    kind = method.kind
    if "target_layers" not in keywords_of(kind) or not hasattr(kind, "forward"):
        raise InputError(f"{kind.__name__} is no class activation map.")
    method.require_known_options({*keywords_of(kind.__call__), *keywords_of(kind.forward)}, _OURS)


def gives_only_sizes(method: Method) -> bool:
    """Like those of `grad-cam`, its maps are the evidence for the explained class."""
    return False


def explain(method: Method, batch: Batch) -> Attribution:
    """The library's own maps, each of which it scales to 0..1."""
    batch.require_images()
    with networks.running(batch):
        if method.is_ready:
            return _as_built(method, batch)
        return _built_here(method, batch)


def _built_here(method: Method, batch: Batch) -> Attribution:
    classifier = networks.Classifier(batch.network(), batch)
    options = method.options_to_build()
    readings = []
    if not issubclass(method.kind, FullGrad):  # which reads every layer that has a bias
        readings = networks.layers_to_read(batch, method.layers)
    if not all(map(networks.has_channels_first, readings)):
        options.setdefault("reshape_transform", partial(_arranged, readings))
    cam = method.kind(classifier, [classifier.layer(each) for each in readings], **options)
    heatmaps = [
        _maps(cam, method, images, part.native_targets, signs=np.ones(len(part), int))
        for part, images in classifier.parts(batch)
    ]
    return Attribution(np.concatenate(heatmaps), layers=[each.site.name for each in readings])


def _as_built(method: Method, batch: Batch) -> Attribution:
    cam = method.given
    network = batch.network()
    if len(network.inputs) > 1:
        raise Undefined("once built, it can give a network only the image; pass its class")
    inner, *_ = getattr(cam, "base_cam_per_layer", [getattr(cam, "base_cam", cam)])
    with torch.no_grad():
        width = inner.model(*networks.users_arguments(batch, network, slice(1))).numel()
    heatmaps = []
    for rows in network.chunks(batch.cases):
        (images,) = networks.users_arguments(batch, network, rows)
        heatmaps.append(_maps(cam, method, images, *outputs_to_explain(batch.take(rows), width)))
    return Attribution(np.concatenate(heatmaps))


def _maps(
    cam: Any, method: Method, images: Tensor, columns: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    options = method.options_to_call()
    images = images.detach().requires_grad_()  # a frozen network has no gradients otherwise
    if isinstance(cam, FinerCAM):  # given targets, it would compare no classes
        by_case = [
            cam(image[None], None, target_idx=column, **options)
            for image, column in zip(images, columns.tolist(), strict=True)
        ]
        return np.concatenate(by_case)
    targets = [
        partial(_score, column, sign)
        for column, sign in zip(columns.tolist(), signs.tolist(), strict=True)
    ]
    return cam(images, targets, **options)


def _score(column: int, sign: int, outputs: Tensor) -> Tensor:
    """From the outputs for one case."""
    return sign * outputs.reshape(-1)[column]


def _arranged(readings: Sequence[Reading], output: Tensor) -> Tensor:
    """A layer's output as cases × channels × cells. The library does not say which layer's it is."""
    grids = [each.grid for each in readings if each.grid.shape[1:] == output.shape[1:]]
    return grids[0].arrange(output)
