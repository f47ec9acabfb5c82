"""What the shape of a model's input says: whether it takes a table or a scan, and in what layout."""

from collections.abc import Sequence
from typing import Any

Sides = Sequence[int | None]  # of one case, with None for a side of any length
_MOST_COLOURS = 4
_MAX_CHANNELS = 16


def is_image(sides: Sides) -> bool:
    """A row of a table may have further axes of length 1, as for a 1-D convolution."""
    return sum(side != 1 for side in sides) >= 2


def image_layout(sides: Sides) -> dict[str, Any]:
    """The keys of `image` that the sides fix."""
    layout: dict[str, Any] = {}
    if len(sides) == 2:  # it has no axis of channels
        channels, size = 1, sides
    elif _channels_are_last(sides):
        channels, size = sides[-1] or 0, sides[:-1]
        layout["channels_last"] = True
    else:
        channels, size = sides[0] or 0, sides[1:]
        layout["channels_last"] = False
    if channels:
        layout["channels"] = channels
    if None not in size:
        layout["size"] = tuple(size)
    return layout


def _channels_are_last(sides: Sides) -> bool:
    """The channels are at the shorter end. Where both could be colours, they come first."""
    first, last = sides[0], sides[-1]
    if last is None or last > _MAX_CHANNELS:
        return False
    return first is None or first > max(last, _MOST_COLOURS)
