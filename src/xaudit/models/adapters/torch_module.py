"""A torch module, an ONNX file or a function of images becomes a Model."""

import math
from inspect import Parameter, signature
from typing import Any

from torch import Tensor, nn

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError, suggest
from xaudit.models.adapters.matching import match_classes
from xaudit.models.adapters.onnx_file import Onnx
from xaudit.models.model import Model
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import CONVOLUTIONS
from xaudit.models.spec import ImageSpec, ModelSpec

_PROBES = 16  # cases, whose outputs show whether it gives logits
_SUM_TOLERANCE = 1e-3
_FLOOR_FROM_LOGITS = 1e-200  # the softmax is ours, and in double precision


def from_tensors(native: Any, spec: ModelSpec, cohort: Cohort) -> Model:
    """The Model of anything that is called with a tensor for each of its inputs."""
    network = _network(native, spec, cohort)
    features = cohort.columns_for(network.inputs)
    return Model(
        native=native,
        call=network.predict,
        features=features,
        native_names=features,
        columns=match_classes(native, spec.classes, cohort.classes),
        class_count=len(cohort.classes),
        view=network.view if IMAGE in features else None,
        make_network=lambda: network,
        by_position=True,
        floor=_FLOOR_FROM_LOGITS if network.logits else Model.floor,
    )


def _network(native: Any, spec: ModelSpec, cohort: Cohort) -> Network:
    inputs = list(spec.inputs) if spec.inputs else _inputs(native, cohort)
    view = _view(native, spec.image, cohort) if IMAGE in inputs else ImageSpec()
    layers = _layers(native, spec.layer)
    network = Network(native, view, inputs, key=spec.output_key, layers=layers)

    probes = cohort.inputs[:: math.ceil(len(cohort) / _PROBES)]
    try:
        outputs = network.outputs(probes)
    except InputError:
        raise
    except Exception as error:
        raise ModelError(
            f"the model failed on its inputs ({', '.join(inputs)}); check `inputs` and `image`",
            error,
        ) from error
    network.logits = _gives_logits(outputs, spec.output, is_module=network.differentiable)
    return network


def _inputs(native: Any, cohort: Cohort) -> list[str]:
    """What it takes where the spec does not say: the image first, and then the table."""
    if isinstance(native, Onnx):
        return native.inputs
    if cohort.scans is None:
        return ["table"]
    try:
        parameters = signature(getattr(native, "forward", native)).parameters.values()
    except ValueError:  # TorchScript has no signature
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


def _view(native: Any, stated: ImageSpec | None, cohort: Cohort) -> ImageSpec:
    """What the spec says, then what the model says of itself, then the scans as they are."""
    if cohort.scans is None:
        raise InputError("it takes images, but [data] has neither `image` nor `images`.")
    convolution = _first_convolution(native)
    known: dict[str, Any] = {}
    if convolution is not None:
        known["channels"] = convolution.in_channels
    fixed_shape = native.image_shape() if isinstance(native, Onnx) else None
    if fixed_shape is not None:
        known = {"channels": fixed_shape[0], "size": fixed_shape[1:]}
    if stated is None:
        known |= _timm_defaults(native, known.get("channels"))
    else:
        known |= stated.model_dump(exclude_unset=True)
    if "size" in known and "channels" in known:
        return ImageSpec(**known)

    shapes = {scan.shape for scan in cohort.scans}
    sizes = {shape[1:] for shape in shapes}
    if "size" not in known and len(sizes) > 1:
        raise InputError(
            "the images differ in size. Give the model's: `image = { size = [H, W] }`."
        )
    channels, *size = max(shapes)
    if convolution is not None:
        size = size[-len(convolution.kernel_size) :]  # a 2-D network gets a slice of a volume
    known.setdefault("channels", channels)
    known.setdefault("size", size)
    return ImageSpec(**known)


def _first_convolution(native: object) -> nn.Conv1d | nn.Conv2d | nn.Conv3d | None:
    if not isinstance(native, nn.Module):
        return None
    return next((layer for layer in native.modules() if isinstance(layer, CONVOLUTIONS)), None)


def _timm_defaults(native: object, channels: int | None) -> dict[str, Any]:
    """The size of a timm model's pretraining, and its normalisation if the channels agree."""
    layout = getattr(native, "pretrained_cfg", None)
    if not layout:
        return {}
    defaults = {"size": layout["input_size"][1:]}
    if channels == len(layout["mean"]):
        defaults["mean"] = list(layout["mean"])
        defaults["std"] = list(layout["std"])
    return defaults


def _gives_logits(outputs: Tensor, stated: str | None, *, is_module: bool) -> bool:
    """Whether the outputs are logits: as the spec has `stated`, or as they themselves show."""
    in_range = bool(((outputs >= 0) & (outputs <= 1)).all())
    is_single = outputs.shape[1] == 1
    sum_to_one = bool(((outputs.sum(dim=1) - 1).abs() < _SUM_TOLERANCE).all())
    are_probabilities = in_range and sum_to_one and not is_single

    if stated == "logits" and are_probabilities:
        raise InputError('`output` is "logits", but its outputs are probabilities that sum to 1.')
    if stated is not None:
        return stated == "logits"
    if are_probabilities:
        return False
    if is_module and in_range and is_single:
        raise InputError(
            'its one output could be either. Set `output` to "logits" or "probabilities".'
        )
    # A module ends in logits as a rule. Anything else must show them by leaving 0..1.
    return is_module or not in_range
