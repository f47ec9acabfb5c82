"""A torch module, an ONNX file or a function of images becomes a Model."""

import math
from dataclasses import replace
from inspect import Parameter, signature
from typing import Any

import pandas as pd
from torch import Tensor, nn

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError, suggest
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.image_view import image_view
from xaudit.models.adapters.matching import match_classes
from xaudit.models.adapters.on_arrays import OnArrays
from xaudit.models.adapters.onnx_file import Onnx
from xaudit.models.adapters.outputs import gives_logits
from xaudit.models.model import Model
from xaudit.models.nn.network import Network
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec
from xaudit.models.view.image_spec import ImageSpec

_PROBES = 16  # cases, whose outputs show whether it gives logits
_FLOOR_FROM_LOGITS = 1e-200  # the softmax is ours, and in double precision


def from_tensors(native: Any, spec: ModelSpec, declared: Declared, cohort: Cohort) -> Model:
    """The Model of anything that is called with a tensor for each of its inputs."""
    inputs = list(spec.inputs or declared.inputs or _inputs(native, cohort))
    view, set_up = ImageSpec(), SetUp()
    if IMAGE in inputs:
        view, set_up = image_view(native, spec, declared, cohort)
    network = _network(native, spec, declared, cohort, inputs, view)
    features = cohort.columns_for(network.inputs)
    return Model(
        native=network.module,
        call=network.predict,
        features=features,
        native_names=features,
        columns=match_classes(native, spec.classes, cohort.classes, declared.classes),
        class_count=len(cohort.classes),
        view=network.view if IMAGE in features else None,
        make_network=lambda: network,
        by_position=True,
        set_up=set_up,
        floor=_FLOOR_FROM_LOGITS if network.logits else Model.floor,
    )


def _network(
    native: Any,
    spec: ModelSpec,
    declared: Declared,
    cohort: Cohort,
    inputs: list[str],
    view: ImageSpec,
) -> Network:
    layers = _layers(native, spec.layer)
    network = Network(native, view, inputs, key=spec.output_key, layers=layers)

    probes = cohort.inputs[:: math.ceil(len(cohort) / _PROBES)]
    network, outputs = _first_that_runs(_ways_to_call(network, spec, declared), probes)
    stated = spec.output or declared.output
    network.logits = gives_logits(outputs, stated, is_module=network.differentiable)
    return network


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


def _first_that_runs(ways: list[Network], probes: pd.DataFrame) -> tuple[Network, Tensor]:
    errors = []
    for network in ways:
        try:
            return network, network.outputs(probes)
        except InputError:
            if not errors:
                raise
        except Exception as error:
            errors.append(error)
    inputs = ", ".join(ways[0].inputs)
    problem = f"the model failed on its inputs ({inputs}); check `inputs` and `image`"
    raise ModelError(problem, errors[0]) from errors[0]


def _inputs(native: Any, cohort: Cohort) -> list[str]:
    """What it takes where the spec does not say: the image first, and then the table."""
    if isinstance(native, Onnx):
        return native.inputs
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
    known = dict(native.named_modules()) if isinstance(native, nn.Module) else {}
    for layer in layers:
        if layer not in known:
            raise InputError(f"it has no layer '{layer}'. {suggest(layer, known)}")
    return layers
