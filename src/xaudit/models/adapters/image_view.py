"""How scans are prepared for a fitted network: by the spec, the model's own word, or a default."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from pydantic import ValidationError
from torch import nn

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import Scan
from xaudit.errors import InputError, UnknownSize
from xaudit.models.adapters.declared import Declared
from xaudit.models.importing import import_object
from xaudit.models.nn.tracing import CONVOLUTIONS
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec
from xaudit.models.view.image_spec import ImageSpec
from xaudit.models.view.preprocessed import Preprocessed, on_its_source, preprocessed

_LAYOUT = {"size", "channels", "channels_last"}
_RESIZING = {"resize", "interpolation", "antialias", "rounded"}
_SCALING = {"scale", "mean", "std"}


def image_view(
    native: Any, spec: ModelSpec, declared: Declared, cohort: Cohort
) -> tuple[ImageSpec, SetUp]:
    """The view of a model of images, and how much of that was declared or assumed."""
    if cohort.scans is None:
        raise InputError("it takes images, but [data] has neither `image` nor `images`.")
    scans = list(cohort.scans)
    stated = spec.image.model_dump(exclude_unset=True) if spec.image else {}
    convolution = _first_convolution(native)
    layout: dict[str, Any] = {"channels": convolution.in_channels} if convolution else {}
    layout |= declared.layout
    rank = len(convolution.kernel_size) if convolution else None
    if "size" in layout:
        rank = len(layout["size"])

    if spec.preprocess is not None:
        return _vendors_view(spec.preprocess, scans[0], stated, layout, rank), SetUp()
    if _is_model_input(scans[0]):
        as_it_came = {"channels_last": scans[0].came_channels_last}
        return _completed(as_it_came | layout | stated, scans, rank), SetUp()
    if declared.preprocess is not None and _changes_nothing(stated, declared):
        view: ImageSpec = preprocessed(
            declared.preprocess, scans[0], channels_last=layout.get("channels_last"), rank=rank
        )
        sentence = f"Scans are prepared as {declared.source} says."
        if declared.inherited:
            return view, SetUp(assumed=(f"{sentence} That may describe only its pretraining.",))
        return view, SetUp(declared=(sentence,))

    taken = _without_overridden(declared.image, stated, layout)
    view = _completed(layout | taken | stated, scans, rank)
    return view, _set_up(view, declared, taken, stated, scans)


def _vendors_view(
    given: object, example: Scan, stated: dict[str, Any], layout: dict[str, Any], rank: int | None
) -> Preprocessed:
    function: Any = import_object(given) if isinstance(given, str) else given
    if not callable(function):
        raise InputError('`preprocess` must be a function of a path, named as "module:function".')
    if example.slice is not None:
        raise InputError("`preprocess` is given a whole file, so it cannot go with `slices`.")
    steps = stated.keys() - _LAYOUT
    if steps:
        raise InputError(
            f"`preprocess` gives the array that the model takes. Remove `{min(steps)}` from `image`."
        )
    from_scan: Callable[[Scan], Any] = partial(on_its_source, function)
    channels_last = (layout | stated).get("channels_last")
    view = preprocessed(from_scan, example, channels_last=channels_last, rank=rank)
    if stated.get("size", view.size) != view.size:
        raise InputError(
            f"`preprocess` gives the size {list(view.size)}. Remove `size` from `image`."
        )
    return view


def _is_model_input(scan: Scan) -> bool:
    """Floats from Python are what the model takes. Files and whole numbers are pixels."""
    return isinstance(scan.source, np.ndarray) and scan.source.dtype.kind == "f"


def _changes_nothing(stated: dict[str, Any], declared: Declared) -> bool:
    own = {**declared.layout, **declared.image}
    return all(key in own and np.array_equal(own[key], value) for key, value in stated.items())


def _without_overridden(
    declared: Mapping[str, Any], stated: dict[str, Any], layout: dict[str, Any]
) -> dict[str, Any]:
    """The declared steps, but for each group of them about which the spec has its own word."""
    overridden = set(stated)
    if "size" in stated or "resize" in stated:
        overridden |= _RESIZING
    if "scale" in stated:
        overridden |= _SCALING
    taken = {key: value for key, value in declared.items() if key not in overridden}

    # A network that was made over for other channels gets their average, as in timm.
    channels = (layout | stated).get("channels")
    for key in taken.keys() & {"mean", "std"}:
        if channels is not None and np.size(taken[key]) not in (1, channels):
            taken[key] = float(np.mean(taken[key]))
    return taken


def _completed(known: dict[str, Any], scans: list[Scan], rank: int | None) -> ImageSpec:
    """What nobody has said is as the scans are."""
    shapes = {scan.shape for scan in scans}
    channels, *size = max(shapes)
    if known.get("size") is None and len({shape[1:] for shape in shapes}) > 1:
        raise UnknownSize(
            "the images differ in size. Give the model's: `image = { size = [H, W] }`."
        )
    if rank is not None:
        size = size[-rank:]  # a 2-D network gets a slice of a volume
    try:
        view = ImageSpec(**{"channels": channels, "size": size} | known)
    except ValidationError as error:
        raise InputError(f"its `image` cannot be used: {error.errors()[0]['msg']}.") from None

    if view.axes is not None and len(scans[0].shape) != 4:
        raise InputError("`axes` in `image` turns volumes. For flat scans, there is `transpose`.")
    for key in ("mean", "std"):
        if np.size(getattr(view, key)) not in (1, view.channels):
            raise InputError(
                f"`{key}` needs one value, or one for each of {view.channels} channels."
            )
    if known.get("size") is None:
        order = view.framing(scans[0]).order
        if order is not None and len(order) == len(size):
            return view.model_copy(update={"size": tuple(size[axis] for axis in order)})
    return view


def _set_up(
    view: ImageSpec,
    declared: Declared,
    taken: dict[str, Any],
    stated: dict[str, Any],
    scans: list[Scan],
) -> SetUp:
    assert view.size is not None
    said = stated.keys() | taken.keys()
    assumed = []
    is_resized = any(
        sorted(scan.shape[1:][-len(view.size) :]) != sorted(view.size) for scan in scans
    )
    if is_resized and "interpolation" not in said:
        how = "resized" if view.resize else "stretched to its size, without a crop,"
        assumed.append(f"Scans are {how} by bilinear interpolation.")
    if not said & _SCALING:
        assumed.append("It takes pixels from 0 for black to 1 for white.")
    if len(view.size) == 3 and "axes" not in said:
        assumed.append(f"The axes of its volumes point to {scans[0].reading.axes}.")

    if not taken:
        return SetUp(assumed=tuple(assumed))
    keys = ", ".join(sorted(taken))
    sentence = f"These steps of `image` come from {declared.source}: {keys}."
    if declared.inherited:
        return SetUp(assumed=(f"{sentence} That describes its pretraining.", *assumed))
    return SetUp(declared=(sentence,), assumed=tuple(assumed))


def _first_convolution(native: object) -> nn.Conv1d | nn.Conv2d | nn.Conv3d | None:
    if not isinstance(native, nn.Module):
        return None
    return next((layer for layer in native.modules() if isinstance(layer, CONVOLUTIONS)), None)
