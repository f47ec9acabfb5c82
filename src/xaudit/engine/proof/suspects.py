"""The usual mistakes in feeding a model, each as the keys of a spec that would cure it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from math import floor, prod
from typing import Any

from xaudit.models.model import Model
from xaudit.models.view.framing import OPENCV_FILTERS
from xaudit.models.view.image_spec import ImageSpec

Keys = dict[str, Any]

_PLAIN = {"scale": 1, "scale_first": None, "mean": 0.0, "std": 1.0}
_IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
_CLIP = {"mean": [0.48145466, 0.4578275, 0.40821073], "std": [0.26862954, 0.26130258, 0.27577711]}
_CAFFE = {"scale": 255, "mean": [103.939, 116.779, 123.68], "colours": "BGR"}
_SCALINGS: list[Keys] = [
    {},
    {"scale": 255},
    {"mean": 0.5, "std": 0.5},
    {"mean": 0.5},
    {"scale": "z-score"},
    {"scale": "z-score-nonzero"},
    {"scale": "min-max"},
    {"scale": "stored"},
    {"scale": "z-score", "scale_first": True},
    {"scale": "z-score-nonzero", "scale_first": True},
    {"scale": "min-max", "scale_first": False},
]
_SCALINGS_OF_COLOUR: list[Keys] = [_IMAGENET, _CAFFE, _CLIP]
_SCALINGS_OF_GREY: list[Keys] = [{"mean": 0.485, "std": 0.229}, {"mean": 0.449, "std": 0.226}]
_INTERPOLATIONS = [
    *product(("bilinear", "bicubic"), (True, False)),
    *product(("nearest", "nearest-floor", "area", "lanczos"), (True,)),
]
_LINES = ("RL", "AP", "SI")  # along which an axis can point
_USUAL_AXES = ("RAS", "LPS", "LAS")
_SHARES_KEPT = (1, 0.95, 0.9, 0.875, 0.8, 0.75)  # of a side, by a crop
_MARGINS = (4, 8, 16, 32)  # likewise, in pixels
_SIDES = {2: (32, 64, 96, 128, 160, 224, 256, 299), 3: (32, 64, 96, 128)}
_MOST_FEATURES_TO_SWAP = 40


def can_change_view(model: Model) -> bool:
    """Whether xaudit itself prepares its scans."""
    network = model.network
    return model.view is not None and network is not None and model.call == network.predict


def plain_view(model: Model) -> ImageSpec:
    """Its view or, where a library's function prepares its scans, only the layout of that."""
    view = model.image
    if not view.is_function:
        return view
    return ImageSpec(size=view.size, channels=view.channels, channels_last=view.channels_last)


def with_image_keys(model: Model, keys: Keys) -> Model:
    """The same network, with these keys of `image` changed."""
    assert model.network is not None
    view = ImageSpec(**plain_view(model).model_dump() | keys)
    network = replace(model.network, view=view)
    return replace(model, view=view, call=network.predict, make_network=lambda: network)


def changes_in(model: Model, keys: Keys) -> Keys:
    """Those of the keys that its view does not have already."""
    present = plain_view(model).model_dump()
    return {key: value for key, value in keys.items() if value != present[key]}


def whole_image_key(model: Model, keys: Keys) -> Keys:
    """What a spec must say to give `with_image_keys`, whichever steps the model declares."""
    changed = changes_in(model, keys)
    view = plain_view(model).model_dump() | changed
    defaults = ImageSpec().model_dump()
    needed = {key for key, value in view.items() if value != defaults[key]}
    # `size` replaces the declared resizing, and `scale` the declared scaling.
    needed |= changed.keys() & {"scale", "colours", "transpose", "channels_last"}
    if model.image.is_function or changed.keys() & {"mean", "std"}:
        needed.add("scale")
    return {key: value for key, value in view.items() if key in needed}


def scalings(view: ImageSpec) -> Iterator[Keys]:
    """The usual ways to scale pixels. The likeliest come first."""
    by_channels = _SCALINGS_OF_COLOUR if view.channels == 3 else _SCALINGS_OF_GREY
    for scaling in [*_SCALINGS, *by_channels]:
        yield _PLAIN | scaling


def framings(view: ImageSpec, shapes: set[tuple[int, ...]]) -> Iterator[Keys]:
    """Each changes one step in how scans of these shapes are turned, resized or cropped."""
    assert view.size is not None
    if view.channels == 3:
        yield {"colours": "RGB" if view.colours == "BGR" else "BGR"}
    yield {"transpose": not view.transpose}
    yield {"rounded": not view.rounded}

    rank = len(view.size)
    sizes = {shape[-rank:] for shape in shapes}
    if sizes != {view.size} or view.resize is not None:
        for interpolation, antialias in _INTERPOLATIONS:
            yield {"interpolation": interpolation, "antialias": antialias}
        if rank == 2:
            for interpolation, rounded in product(OPENCV_FILTERS, (True, False)):
                yield {"interpolation": interpolation, "antialias": True, "rounded": rounded}
    if view.resize is not None:
        yield {"middle": "floor" if view.middle == "round" else "round"}
    if rank == 3:
        yield from _orientations(view, sizes)
    for resize in _resizes(view, sizes):
        yield {"resize": resize}
    yield {"channels_last": not view.channels_last}
    for side in _SIDES[rank]:
        if side**rank <= 2 * max(map(prod, [view.size, *sizes])) or rank == 2:
            yield {"size": (side,) * rank, "resize": None}


def volume_pipelines(view: ImageSpec, shapes: set[tuple[int, ...]], axes: str) -> Iterator[Keys]:
    """Whole settings, as MONAI's transforms make them. No one of their steps helps on its own.

    Args:
        view: The present one.
        shapes: Those of the scans.
        axes: Where the axes of the scans point.
    """
    assert view.size is not None
    if len(view.size) != 3:
        return
    sizes = {shape[-3:] for shape in shapes}
    for wanted in _USUAL_AXES:
        ways: list[Keys] = [
            {"resize": None, "interpolation": "area"},
            {"resize": None, "interpolation": "bilinear", "antialias": False},
        ]
        if len(sizes) == 1:
            (size,) = sizes
            ways.append({"resize": _turned(size, axes, wanted), "middle": "floor"})
        for way, scaling in product(ways, scalings(view)):
            yield {"axes": wanted, "transpose": False} | way | scaling


def _turned(size: tuple[int, ...], axes: str, wanted: str) -> tuple[int, ...]:
    """The size of a volume whose axes point to `axes`, once they point to `wanted`."""
    lines = {letter: line for line in _LINES for letter in line}
    sides = {lines[letter]: side for letter, side in zip(axes, size, strict=True)}
    return tuple(sides[lines[letter]] for letter in wanted)


def _orientations(view: ImageSpec, sizes: set[tuple[int, ...]]) -> Iterator[Keys]:
    assert view.size is not None
    now = view.axes or "SPL"
    for pairs in permutations(_LINES):
        for letters in product(*pairs):
            keys: Keys = {"axes": "".join(letters), "transpose": False}
            yield keys
            # A size that was only taken from the scans turns with them.
            turned = _turned(view.size, now, keys["axes"])
            if turned != view.size and {tuple(sorted(size)) for size in sizes} == {
                tuple(sorted(turned))
            }:
                yield keys | {"size": turned}


def _resizes(view: ImageSpec, sizes: set[tuple[int, ...]]) -> list[int | tuple[int, ...] | None]:
    """What a scan may be resized to before its middle is cut out."""
    assert view.size is not None
    shorter = min(view.size)
    sides = {floor(shorter / share) for share in _SHARES_KEPT}
    sides |= {shorter + margin for margin in _MARGINS if margin <= shorter}
    if view.resize is not None:
        current = view.resize if isinstance(view.resize, int) else min(view.resize)
        sides |= {current + step for step in (-2, -1, 1, 2)}

    resizes: list[int | tuple[int, ...] | None] = [None, *sorted(sides)]
    if any(len(set(size)) > 1 for size in sizes):
        resizes += [tuple(each * side // shorter for each in view.size) for side in sorted(sides)]
    if len(sizes) == 1:
        resizes += sizes  # a crop alone
    return resizes


def feature_orders(features: Sequence[str]) -> Iterator[list[str]]:
    """Other orders in which a model may have been given these columns."""
    listed = list(features)
    yield sorted(listed)
    yield sorted(listed, key=str.casefold)
    yield listed[::-1]
    if len(listed) > _MOST_FEATURES_TO_SWAP:
        return
    for first, second in combinations(range(len(listed)), 2):
        swapped = listed.copy()
        swapped[first], swapped[second] = listed[second], listed[first]
        yield swapped
    for start in range(1, len(listed)):
        yield listed[start:] + listed[:start]
