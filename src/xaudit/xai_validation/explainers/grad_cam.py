"""Grad-CAM (Selvaraju et al. 2017)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from xaudit.xai_validation.attribution import Attribution, Batch, Explainer, explainer

if TYPE_CHECKING:
    from torch import Tensor

    from xaudit.xai_validation.nn.layer_gradients import LayerGradients


@explainer("grad-cam", "Grad-CAM, stretched bilinearly", reads="network", libraries=["torch"])
def grad_cam(batch: Batch) -> Attribution:
    """At the layers that the model names or, if it names none, at its last grid of features."""
    from xaudit.xai_validation.nn.layer_gradients import find_layer

    batch.require_images()
    network = batch.network()
    if not network.layers:
        # The network keeps the choice, so that noisy scans and scrambled weights get the same.
        with network.with_gradients(batch.cases):
            network.layers = [find_layer(network, network.tensors(batch.cases[:1]))]
    return _at_layers(network.layers, batch)


def grad_cam_at(layer: str) -> Explainer:
    """The explainer that a spec names as "grad-cam@layer"."""
    return replace(grad_cam, name=f"{grad_cam.name}@{layer}", explain=partial(_at_layers, [layer]))


def _at_layers(layers: Sequence[str], batch: Batch) -> Attribution:
    import torch

    from xaudit.xai_validation.nn.layer_gradients import layer_gradients

    batch.require_images()
    network = batch.network()
    heatmaps = []
    with network.with_gradients(batch.cases):
        for rows in network.chunks(batch.cases):
            tensors = network.tensors(batch.cases[rows])
            targets = torch.tensor(batch.native_targets[rows])
            by_layer = layer_gradients(network, layers, tensors, targets)
            coarse_maps = [_coarse_map(layer) for layer in by_layer]
            heatmaps.append(_joint_map(coarse_maps, batch.model.size).cpu())
    return Attribution(torch.cat(heatmaps).numpy(), layers=layers)


def _coarse_map(layer: "LayerGradients") -> "Tensor":
    """ReLU of the sum over channels, each weighted by its mean gradient: cases × 1 × grid."""
    grid_axes = list(range(2, layer.gradients.ndim))
    weights = layer.gradients.mean(grid_axes, keepdim=True)
    return (weights * layer.activations).sum(1, keepdim=True).relu()


def _joint_map(coarse_maps: Sequence["Tensor"], size: Sequence[int]) -> "Tensor":
    """The evidence of several layers, such as one in each backbone: cases × size.

    A grid of more cells spreads the same evidence more thinly, which the scaling undoes.
    """
    import torch

    from xaudit.xai_validation.nn.stretch import stretch

    cells_of_first = coarse_maps[0][0].numel()
    stretched = []
    for coarse in coarse_maps:
        cells = coarse[0].numel()
        stretched.append(stretch(coarse, size) * (cells / cells_of_first))
    return torch.cat(stretched, dim=1).sum(dim=1)
