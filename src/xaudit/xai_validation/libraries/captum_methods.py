"""Any attribution method of Captum."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import torch
from captum import attr
from pandas.api.types import is_numeric_dtype
from torch import Tensor

from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.model import Model
from xaudit.models.nn.network import Network
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.libraries import networks
from xaudit.xai_validation.libraries.method import (
    Method,
    is_background,
    keywords_of,
    outputs_to_explain,
    signed,
)
from xaudit.xai_validation.nn.layer_choice import Reading
from xaudit.xai_validation.nn.stretch import stretch

_OURS = ("forward_func", "model", "layer", "inputs", "target", "return_convergence_delta")
_SHAPES = ("sliding_window_shapes", "strides")
_TENSORS = ("baselines", "feature_mask", "layer_baselines", "layer_mask")
_WINDOWS_A_SIDE = 8
_MOST_FEATURES_TO_ORDER = 8  # ShapleyValues tries every order of them


def require_usable(method: Method) -> None:
    """Refuse a class that explains no prediction, or an option that it does not take."""
    kind = _inner_kind(method)
    keywords = keywords_of(kind.attribute) if hasattr(kind, "attribute") else {}
    to_build = {name for name, required in keywords_of(kind).items() if required}
    if "inputs" not in keywords or "neuron_selector" in keywords:
        raise InputError(f"{kind.__name__} does not attribute a class's score to the inputs.")
    if not method.is_ready and not to_build <= {*_OURS, *method.options}:
        raise InputError(f"{kind.__name__} needs the option `{min(to_build - set(_OURS))}`.")
    method.require_known_options({*keywords, *keywords_of(method.kind.attribute)}, _OURS)


def explain(method: Method, batch: Batch) -> Attribution:
    """Values for each element of the input or, from a layer, stretched to the image."""
    needs_gradients = not issubclass(_inner_kind(method), attr.PerturbationAttribution)
    network = batch.network() if needs_gradients else batch.model.network
    with networks.running(batch):
        if network is None or (network.stand_in and batch.model.view is None):
            return _of_table_model(method, batch)
        if method.is_ready:
            return _as_built(method, batch, network)
        return _built_here(method, batch, network)


def _inner_kind(method: Method) -> Any:
    """The class that does the work, which a NoiseTunnel only calls."""
    if not issubclass(method.kind, attr.NoiseTunnel):
        return method.kind
    if method.is_ready:
        return type(method.given.attribution_method)
    return method.options.get("attribution_method", attr.Saliency)


def _build(method: Method, *arguments: Any) -> Any:
    options = method.options_to_build()
    if not issubclass(method.kind, attr.NoiseTunnel):
        return method.kind(*arguments, **options)
    return method.kind(_inner_kind(method)(*arguments))


def _built_here(method: Method, batch: Batch, network: Network) -> Attribution:
    classifier = networks.Classifier(network, batch)
    readings = []
    layers = []
    if "layer" in keywords_of(_inner_kind(method)):
        readings = networks.layers_to_read(batch, method.layers)
        if len(readings) > 1:
            raise Undefined("Captum reads one layer, and there are several; set `layer`")
        layers = [classifier.layer(readings[0])]
    explainer = _build(method, classifier, *layers)

    values = []
    backgrounds = partial(classifier.backgrounds, batch)
    for part, inputs in classifier.parts(batch):
        options = _options(method, part, inputs, backgrounds)
        attributions = _attribute(method, explainer, inputs, part.native_targets, options)
        values.append(_on_the_input(method, attributions, readings, batch))
    return Attribution(np.concatenate(values), layers=[each.site.name for each in readings])


def _as_built(method: Method, batch: Batch, network: Network) -> Attribution:
    explainer = method.given
    inner = getattr(explainer, "attribution_method", explainer)
    readings = []
    if isinstance(inner, attr.LayerAttribution):
        readings = networks.layers_to_read(batch, [networks.name_of_layer(batch, inner.layer)])
    explained = networks.explained_input(network)

    def backgrounds() -> Tensor:
        as_cases = batch.with_cases(batch.masker.background)
        return networks.users_arguments(as_cases, network, slice(None))[explained]

    with torch.no_grad():
        width = inner.forward_func(*networks.users_arguments(batch, network, slice(1))).numel()
    values = []
    for rows in network.chunks(batch.cases):
        part = batch.take(rows)
        arguments = networks.users_arguments(batch, network, rows)
        options = _options(method, part, arguments[explained], backgrounds)
        inputs: Any = arguments
        if explained == 0:
            inputs, *others = arguments
            options.setdefault("additional_forward_args", tuple(others) or None)
        columns, signs = outputs_to_explain(part, width)
        attributions = _attribute(
            method, explainer, inputs, columns if width > 1 else None, options
        )
        if explained != 0 and not readings:
            attributions = attributions[explained]
        values.append(
            _with_sign(method, _on_the_input(method, attributions, readings, batch), signs)
        )
    return Attribution(np.concatenate(values), layers=[each.site.name for each in readings])


def _with_sign(method: Method, values: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Sizes alone speak for no class, so they are the same for both."""
    return values if gives_only_sizes(method) else signed(values, signs)


def gives_only_sizes(method: Method) -> bool:
    """Whether it drops the signs of its values."""
    if method.options.get("nt_type", "smoothgrad") != "smoothgrad":
        return True
    return issubclass(_inner_kind(method), attr.Saliency) and method.options.get("abs", True)


def _of_table_model(method: Method, batch: Batch) -> Attribution:
    """A model without tensors is asked for its probabilities, which perturbation can do with."""
    if method.is_ready or not all(map(is_numeric_dtype, batch.cases.dtypes)):
        raise Undefined("Captum needs a network, or a class and a table of numbers; use `shap`")
    explainer = _build(method, partial(_probabilities, batch.model))
    inputs = torch.tensor(batch.cases.to_numpy(float))
    backgrounds = torch.tensor(batch.masker.background.to_numpy(float))
    options = _options(method, batch, inputs, lambda: backgrounds)
    attributions = _attribute(method, explainer, inputs, batch.targets, options)
    return Attribution(networks.as_array(attributions))


def _probabilities(model: Model, inputs: Tensor) -> Tensor:
    table = pd.DataFrame(inputs.detach().numpy(), columns=model.features)
    return torch.tensor(model.predict(table))


def _attribute(
    method: Method, explainer: Any, inputs: Any, targets: np.ndarray | None, options: dict[str, Any]
) -> Any:
    kind = _inner_kind(method)
    if targets is not None and "target" in keywords_of(kind.attribute):
        # Captum reads the target of a single case only as a number.
        options = options | {"target": int(targets[0]) if len(targets) == 1 else targets.tolist()}
    if issubclass(kind, attr.GradientAttribution):
        for tensor in inputs if isinstance(inputs, tuple) else [inputs]:
            tensor.requires_grad_()
    return explainer.attribute(inputs, **options)


def _options(
    method: Method, batch: Batch, inputs: Tensor, backgrounds: Callable[[], Tensor]
) -> dict[str, Any]:
    """Those of the entry in Captum's types, and a value for each that Captum leaves open."""
    kind = _inner_kind(method)
    keywords = keywords_of(kind.attribute)
    options = method.options_to_call()
    for name, value in options.items():
        if name in _SHAPES and isinstance(value, list):
            options[name] = tuple(value)
        elif name in _TENSORS and is_background(value):
            options[name] = backgrounds()
        elif name in _TENSORS and isinstance(value, list | np.ndarray | Tensor):
            dtype = torch.long if name.endswith("mask") else inputs.dtype
            tensor = torch.as_tensor(value, dtype=dtype, device=inputs.device)
            options[name] = tensor[None] if tensor.ndim == inputs.ndim - 1 else tensor

    if keywords.get("baselines") and "baselines" not in options:
        options["baselines"] = backgrounds()
    if keywords.get("sliding_window_shapes") and "sliding_window_shapes" not in options:
        options["sliding_window_shapes"] = _default_window(method, batch, inputs)
        options.setdefault("strides", options["sliding_window_shapes"])
    if "internal_batch_size" in keywords:  # which only bounds memory
        at_once = batch.network().chunks(batch.cases)[0].stop
        options.setdefault("internal_batch_size", max(at_once, 2) + len(inputs))
    has_many_features = inputs[0].numel() > _MOST_FEATURES_TO_ORDER
    if kind is attr.ShapleyValues and has_many_features and "feature_mask" not in options:
        raise Undefined("ShapleyValues would try every order of the inputs; use its sampling")
    return options


def _default_window(method: Method, batch: Batch, inputs: Tensor) -> tuple[int, ...]:
    """One feature of a table, or a patch of an image with all its channels."""
    view = batch.model.view
    if view is None:
        return (1,)
    sides = [ceil(side / _WINDOWS_A_SIDE) for side in batch.model.size]
    if method.is_ready and view.channels_last:
        return (*sides, inputs.shape[-1])
    return (inputs.shape[1], *sides)


def _on_the_input(
    method: Method, attributions: Any, readings: list[Reading], batch: Batch
) -> np.ndarray:
    if not issubclass(_inner_kind(method), attr.LayerAttribution):
        return networks.as_array(attributions)
    (reading,) = readings
    if isinstance(attributions, tuple):  # the layer has several outputs
        attributions = attributions[0]
    grid = reading.grid
    # LayerGradCam takes the second axis for the channels, and sums over it.
    if grid.channel_axis == 1 and attributions.shape[2:] == grid.shape[2:]:
        grid = replace(grid, shape=(1, *attributions.shape[1:]))
    elif attributions.shape[1:] != grid.shape[1:] or _inner_kind(method) is attr.LayerGradCam:
        raise Undefined(
            f"Captum's values for the layer '{reading.site.name}' cannot be laid over the image; "
            "name a layer whose channels come first, or use `grad-cam`"
        )
    coarse = grid.arrange(attributions.detach().float()).sum(1, keepdim=True)
    heatmaps = coarse.new_zeros(len(coarse), *batch.model.size)
    covered = heatmaps[:, *reading.extent]
    covered += stretch(coarse, covered.shape[1:])[:, 0]
    return networks.as_array(heatmaps)
