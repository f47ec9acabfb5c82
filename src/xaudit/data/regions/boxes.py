"""A table of boxes in pixels: image, x_min, y_min, x_max, y_max, and for volumes z_min, z_max."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from xaudit.data.regions.region import Outline
from xaudit.data.spec import Source
from xaudit.data.tables.numerals import find_decimal_mark
from xaudit.data.tables.table import Table
from xaudit.errors import InputError


def read_boxes(path: Path, cases: Source | None = None) -> Iterator[tuple[str, Outline]]:
    """Each box, with the name of its image.

    Args:
        path: The table of boxes.
        cases: The keys of the table of cases, which settle an encoding or a doubtful decimal mark.
    """
    table = Table(Source(table=path, encoding=cases.encoding if cases else None))
    spellings = {re.sub(r"[\s_.-]", "", name.lower()): name for name in table.columns}
    axes = "zyx" if {"zmin", "zmax"} & set(spellings) else "yx"
    names = [spellings.get(axis + end, f"{axis}_{end}") for end in ("min", "max") for axis in axes]
    if cases and cases.decimal:
        own_mark = find_decimal_mark(pd.concat(map(table.text, names)))
        table.source = table.source.model_copy(update={"decimal": own_mark or cases.decimal})

    boxes = np.column_stack([table.numbers(name) for name in names]).astype(float)
    if 0 < np.nan_to_num(boxes).max() <= 1:
        raise InputError(f"{path} gives boxes as shares of the image. Give them in pixels.")
    for row, (image, box) in enumerate(zip(table.text("image"), boxes, strict=True), start=1):
        is_empty = np.isnan(box)
        if is_empty.all():
            continue  # a row of blanks says that the image has no region
        if is_empty.any():
            raise InputError(f"{path}, data row {row}: a corner is empty. Fill in all, or none.")
        if pd.isna(image):
            raise InputError(f"{path}, data row {row}: the box names no image. Fill it in.")
        corners = box.reshape(2, len(axes))
        yield image, Outline("box", corners, origin=f"{path}, the box in data row {row},")
