"""What a model, or the file that holds it, says about how it is to be run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike

from xaudit.data.images.scan import Scan
from xaudit.models.adapters import timm_config


@dataclass(frozen=True, kw_only=True)
class Declared:
    """Each field is empty where the model does not say. The spec's own keys come first."""

    source: str = "the model"  # where this was read, as the report names it
    classes: Sequence[Any] | None = None  # in the order of its outputs
    threshold: float | None = None  # on the probability of its second class
    output: Literal["logits", "probabilities"] | None = None
    multi_label: bool = False  # whether each logit goes through a sigmoid of its own
    inputs: Sequence[str] | None = None  # "image" and "table", in the order of its arguments
    features: Sequence[str] | None = None  # its table's columns, in order
    text_features: Sequence[str] = ()  # those that it takes as text, even if they hold digits
    keeps_missing_value: bool = True  # whether it still knows which number it took as missing
    by_position: bool = False  # whether it ignores the names of a table's columns
    notes: tuple[str, ...] = ()  # for the report, on how it is run
    # Keys of `image` that the model cannot run without, such as `channels` or `channels_last`.
    layout: Mapping[str, Any] = field(default_factory=dict)
    # Keys of `image` that say how a scan was prepared for it, such as `resize` or `mean`.
    image: Mapping[str, Any] = field(default_factory=dict)
    inherited: bool = False  # whether `image` is that of its pretraining, and so may be out of date
    # Its library's own steps, from a scan to the array that it takes. They are run in place of
    # `image`, unless the spec changes any of that.
    preprocess: Callable[[Scan], ArrayLike] | None = None


def declared_by(native: object) -> Declared:
    """What an object says of itself. An adapter's own class says it in its attribute `declared`."""
    own = getattr(native, "declared", None)
    if isinstance(own, Declared):
        return own
    if getattr(native, "pretrained_cfg", None):
        image = timm_config.image_keys(native)
        return Declared(source="its timm configuration", image=image, inherited=True)
    return Declared()
