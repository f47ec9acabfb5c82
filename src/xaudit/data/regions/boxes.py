"""A table of boxes in pixels: image, x_min, y_min, x_max, y_max, and for volumes z_min, z_max."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from xaudit.data.regions.region import Outline
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.errors import InputError


def read_boxes(path: Path) -> Iterator[tuple[str, Outline]]:
    """Each box, with the name of its image."""
    table = Table(Source(table=path))
    has_depth = "z_min" in [name.lower() for name in table.columns]
    axes = "zyx" if has_depth else "yx"
    columns = [table.numbers(f"{axis}_{end}") for end in ("min", "max") for axis in axes]
    boxes = np.column_stack(columns).astype(float)
    if 0 < np.nan_to_num(boxes).max() <= 1:
        raise InputError(f"{path} gives boxes as shares of the image. Give them in pixels.")
    for row, (image, box) in enumerate(zip(table.text("image"), boxes, strict=True), start=1):
        is_empty = np.isnan(box)
        if is_empty.all():
            continue  # a row of blanks says that the image has no region
        if is_empty.any():
            raise InputError(f"{path}, data row {row}: a corner is empty. Fill in all, or none.")
        corners = box.reshape(2, len(axes))
        yield str(image), Outline("box", corners, origin=f"{path}, the box in data row {row},")
