"""What the reader of any image format returns."""

from dataclasses import dataclass

import numpy as np

from xaudit.data.images.grid import Grid


@dataclass(frozen=True, eq=False)
class Header:
    """What a file says of its values. It is small, so a scan keeps it after the values are gone."""

    # The values that are black and white by default. Without it, their type decides.
    window: tuple[float, float] | None = None
    negated: bool = False  # the file shows its lowest value as white, so all values changed sign
    padding_from: float | None = None  # values from here up lie outside the field of view
    grid: Grid | None = None


@dataclass(frozen=True, eq=False)
class Decoded:
    values: np.ndarray  # channels × (depth ×) height × width; higher is brighter
    header: Header = Header()
