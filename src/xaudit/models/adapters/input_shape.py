"""What the shape of a model's input shows about the scans that it takes."""

from collections.abc import Sequence
from typing import Any

_MOST_CHANNELS = 4  # a longer axis is taken for a side


def is_image(shape: Sequence[int | None]) -> bool:
    """From the shape of one case. A table's row may have further axes of length 1."""
    return sum(side != 1 for side in shape) >= 2


def layout_of(shape: Sequence[int | None], *, channels_last: bool) -> dict[str, Any]:
    """The keys of `Declared.layout`.

    Args:
        shape: Of one scan, with None for an axis whose length may vary.
        channels_last: The custom of the model's library, for where the shape leaves it open.
    """
    if len(shape) == 2:  # it has no axis of channels
        return layout_of([1, *shape], channels_last=False)
    could_be_first = shape[0] is not None and shape[0] <= _MOST_CHANNELS
    could_be_last = shape[-1] is not None and shape[-1] <= _MOST_CHANNELS
    if could_be_first != could_be_last:
        channels_last = could_be_last
    if channels_last:
        *size, channels = shape
    else:
        channels, *size = shape

    layout: dict[str, Any] = {"channels_last": channels_last}
    if channels is not None:
        layout["channels"] = channels
    if None not in size:
        layout["size"] = tuple(size)
    return layout
