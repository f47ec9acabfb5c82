"""Grad-CAM (Selvaraju et al. 2017)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import TYPE_CHECKING

from xaudit.xai_validation.attribution import Attribution, Batch, Explainer, explainer

if TYPE_CHECKING:
    from torch import Tensor

    from xaudit.xai_validation.nn.layer_choice import Reading
    from xaudit.xai_validation.nn.layer_gradients import LayerGradients


@explainer("grad-cam", "Grad-CAM, stretched bilinearly", reads="network", libraries=["torch"])
def grad_cam(batch: Batch) -> Attribution:
    """At the layers that the model names or, if it names none, at its last grid of features."""
    batch.require_images()
    return _at_layers(batch.network().layers, batch)


def grad_cam_at(layer: str) -> Explainer:
    """The explainer that a spec names as "grad-cam@layer"."""
    return replace(grad_cam, name=f"{grad_cam.name}@{layer}", explain=partial(_at_layers, [layer]))


def _at_layers(layers: Sequence[str], batch: Batch) -> Attribution:
    import torch

    from xaudit.xai_validation.nn.layer_choice import readings_of
    from xaudit.xai_validation.nn.layer_gradients import layer_gradients

    batch.require_images()
    network = batch.network()
    heatmaps = []
    with network.with_gradients(batch.cases):
        readings = readings_of(network, layers, batch.cases)
        for rows in network.chunks(batch.cases):
            tensors = network.tensors(batch.cases[rows])
            targets = torch.tensor(batch.native_targets[rows])
            by_layer = layer_gradients(network, readings, tensors, targets)
            coarse_maps = [_coarse_map(layer) for layer in by_layer]
            heatmaps.append(_joint_map(readings, coarse_maps, batch.model.size).cpu())
    names = dict.fromkeys(reading.site.name for reading in readings)
    return Attribution(torch.cat(heatmaps).numpy(), layers=list(names))


def _coarse_map(layer: "LayerGradients") -> "Tensor":
    """ReLU of the sum over channels, each weighted by its mean gradient: cases × 1 × grid."""
    grid_axes = list(range(2, layer.gradients.ndim))
    weights = layer.gradients.float().mean(grid_axes, keepdim=True)
    return (weights * layer.activations.float()).sum(1, keepdim=True).relu()


def _joint_map(
    readings: Sequence["Reading"], coarse_maps: Sequence["Tensor"], size: Sequence[int]
) -> "Tensor":
    """The evidence of several layers, such as one in each backbone: cases × size.

    A finer grid spreads the same evidence more thinly, which the scaling undoes. What a network
    crops away gets none.
    """
    from xaudit.xai_validation.nn.stretch import stretch

    joint = coarse_maps[0].new_zeros(len(coarse_maps[0]), *size)
    cells_of_first = prod(readings[0].grid.cells)
    for reading, coarse in zip(readings, coarse_maps, strict=True):
        covered = joint[:, *reading.extent]
        fineness = prod(reading.grid.cells) / cells_of_first * joint.numel() / covered.numel()
        covered += stretch(coarse, covered.shape[1:])[:, 0] * fineness
    return joint
