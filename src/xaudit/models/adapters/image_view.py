"""How scans are prepared for a fitted network."""

from typing import Any

from torch import nn

from xaudit.data.cohort import Cohort
from xaudit.errors import InputError
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.onnx_file import Onnx
from xaudit.models.nn.tracing import CONVOLUTIONS
from xaudit.models.spec import ImageSpec


def image_view(native: Any, stated: ImageSpec | None, declared: Declared, cohort: Cohort) -> ImageSpec:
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
    known |= declared.layout
    known |= declared.image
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
