"""A torch module, an ONNX file or a function of images becomes a Model."""

from dataclasses import replace
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.image_view import image_view
from xaudit.models.adapters.matching import match_features
from xaudit.models.adapters.on_arrays import OnArrays
from xaudit.models.adapters.outputs import (
    Kind,
    as_read,
    columns_of,
    could_be_risks,
    kind_of,
    lie_in_unit_range,
    probes_of,
    select,
    sum_to_one,
)
from xaudit.models.model import Model
from xaudit.models.nn.layers import unreadable_layer
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import trace
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec
from xaudit.models.view.image_spec import ImageSpec

_FAR_OUT = 1000  # times the size of an input


def from_tensors(native: Any, spec: ModelSpec, declared: Declared, cohort: Cohort) -> Model:
    """The Model of anything that is called with a tensor for each of its inputs."""
    inputs = list(spec.inputs or declared.inputs or _inputs(native, cohort))
    view, set_up = ImageSpec(), SetUp()
    if IMAGE in inputs:
        view, set_up = image_view(native, spec, declared, cohort)
    network = Network(native, view, inputs, layers=_layers(native, spec.layer))
    features = cohort.columns_for(inputs)
    is_named = declared.features is not None and inputs == ["table"]
    if is_named:
        features = match_features(declared.features or (), list(cohort.table))
        network.context = partial(_numbers_of, features)
    ways = _ways_to_call(network, spec, declared)
    network, outputs = _first_that_runs(ways, spec, declared, cohort)
    columns = columns_of(native, network.selection, outputs.shape[1], spec, declared, cohort)
    kind = _kind(network, outputs, spec.output or declared.output, cohort)
    network.logits = kind == "logits"
    if network.logits and declared.multi_label and outputs.shape[1] > 1:
        if not (spec.classes or declared.classes):
            raise InputError(
                "each of its outputs is a label of its own. Pick one with `output_key`, counted "
                "from 0, or name them all under `classes`."
            )
        network.multi_label = True
        kind = "one-vs-rest"

    model = Model(
        native=network.module,
        call=network.predict,
        features=features,
        native_names=features,
        columns=columns,
        class_count=len(cohort.classes),
        view=network.view if IMAGE in features else None,
        make_network=lambda: network,
        by_position=not is_named,
        set_up=set_up,
    )
    return as_read(model, kind, network.selection)


def _kind(network: Network, outputs: Floats, stated: str | None, cohort: Cohort) -> Kind:
    """Outputs that lie in 0..1 are logits only if other inputs can be shown to take them outside."""
    is_in_doubt = stated is None and lie_in_unit_range(outputs) and not sum_to_one(outputs)
    if not (is_in_doubt and network.differentiable):
        return kind_of(outputs, stated)
    far_out = _outputs_far_out(network, probes_of(cohort))
    is_bounded = far_out is not None and lie_in_unit_range(far_out)
    # A transformer's last norm keeps its logits small, whatever its input.
    if is_bounded and not _ends_in_dense_layer(network, cohort.inputs[:1]):
        return kind_of(outputs, stated)

    # It has no sigmoid. Yet a regression on the labels would give risks without one.
    if far_out is not None and not could_be_risks(outputs):
        return "logits"
    if not lie_in_unit_range(network.outputs(cohort.inputs).numpy()):
        return "logits"
    raise InputError(
        "its outputs lie in 0..1 for these cases, but nothing seems to keep them there. "
        'Set `output` to "logits" or "probabilities".'
    )


@torch.no_grad()
def _ends_in_dense_layer(network: Network, case: pd.DataFrame) -> bool:
    module = network.ready(case)
    if not any(isinstance(layer, nn.Linear) for layer in module.modules()):
        return False
    tensors = network.tensors(case)
    output = network.raw(*tensors)
    for call in trace(module, network.as_taken(tensors)):
        if isinstance(call.module, nn.Linear) and call.inputs:
            dense = call.module(call.inputs[0])
            if dense.shape == output.shape and torch.allclose(dense, output):
                return True
    return False


def _outputs_far_out(network: Network, probes: pd.DataFrame) -> Floats | None:
    """For inputs far from any real one, in both directions; or None, if it takes no such input."""
    tensors = network.tensors(probes[network.chunks(probes)[0]])
    outputs = []
    for factor in (_FAR_OUT, -_FAR_OUT):
        try:
            with torch.no_grad():
                outputs.append(network.raw(*(tensor * factor for tensor in tensors)))
        except Exception:  # such as an input that is the index of a category
            return None
    return torch.cat(outputs).cpu().double().numpy()


def _ways_to_call(network: Network, spec: ModelSpec, declared: Declared) -> list[Network]:
    """As it stands; and then, where nobody has said, with the other layout and with arrays."""
    view = network.view
    ways = [network]
    is_stated = spec.image is not None and "channels_last" in spec.image.model_fields_set
    is_known = is_stated or view.is_function or "channels_last" in declared.layout
    if IMAGE in network.inputs and not is_known:
        other = view.model_copy(update={"channels_last": not view.channels_last})
        ways.append(replace(network, view=other))
    if not network.differentiable:
        ways += [replace(way, module=OnArrays(way.module)) for way in ways]
    return ways


def _first_that_runs(
    ways: list[Network], spec: ModelSpec, declared: Declared, cohort: Cohort
) -> tuple[Network, Floats]:
    """The network, which then knows where its classes are, and their outputs for a few cases."""
    probes = probes_of(cohort)
    errors: list[Exception] = []
    for network in ways:
        try:
            network.ready(probes)
            with torch.no_grad():
                returned = network.returned(*network.tensors(probes[:2]))
            network.selection = select(returned, spec, declared, cohort)
            return network, network.outputs(probes).numpy()
        except InputError:
            if not errors:
                raise
        except Exception as error:
            errors.append(error)
    inputs = ", ".join(ways[0].inputs)
    problem = f"the model failed on its inputs ({inputs}); check `inputs` and `image`"
    raise ModelError(problem, errors[0]) from errors[0]


def _numbers_of(features: list[str], table: pd.DataFrame) -> Floats:
    return table[features].to_numpy(np.float32, na_value=np.nan)


def _inputs(native: Any, cohort: Cohort) -> list[str]:
    """What it takes where the spec does not say: the image first, and then the table."""
    if cohort.scans is None:
        return ["table"]
    try:
        parameters = signature(getattr(native, "forward", native)).parameters.values()
    except ValueError:  # a function that is built in has no signature
        return [IMAGE]
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    required = [
        parameter
        for parameter in parameters
        if parameter.kind in positional and parameter.default is Parameter.empty
    ]
    return [IMAGE, "table"] if len(required) > 1 else [IMAGE]


def _layers(native: Any, stated: str | list[str] | None) -> list[str]:
    """The layers that the spec names for Grad-CAM, each of which must exist."""
    if stated is None:
        return []
    layers = [stated] if isinstance(stated, str) else stated
    for layer in layers:
        if problem := unreadable_layer(native, layer):
            raise InputError(problem)
    return layers
