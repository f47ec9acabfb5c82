"""Small tables and images for the tests of `xaudit.data`."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from xaudit.data.build_cohort import build_cohort
from xaudit.data.spec import DataSpec, OtherCohort, Source
from xaudit.data.tables.table import Table

CLEAN_CSV = "id,dx,âge,site\n007,1,71.5,Köln\n17,0,,Bonn\n08,1,80.25,Köln\n9,0,66.5,Bonn\n"
PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
BOX = np.zeros((20, 30), bool)
BOX[4:10, 6:18] = True
BOXES_CSV = "Image;x_min;y_min;x_max;y_max\nscans\\1\\s1.png;6;4;18;10\n"


def cohort_of(folder=Path(), *, others=None, cached=False, **keys):
    """The cohort of a `[data]` table with these keys. `others` holds the keys of further cohorts."""
    spec = DataSpec(**keys)
    tables = {name: Table(OtherCohort(**other), folder) for name, other in (others or {}).items()}
    return build_cohort(spec, Table(spec, folder), tables, cached=cached)


def patients(table):
    """The cohort of a table with the columns `id` and `dx`."""
    return cohort_of(table=table, label="dx", subject="id")


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def table_of(**columns):
    return Table(Source(table=pd.DataFrame(columns)))


def write_class_folders(folder):
    """scans/0/s0.png, and scans/1/s1.png at half its brightness, among files that are no images."""
    for label, pixels in enumerate([PIXELS, PIXELS // 2]):
        (folder / f"scans/{label}").mkdir(parents=True)
        Image.fromarray(pixels).save(folder / f"scans/{label}/s{label}.png")
    for stray in (".DS_Store", "0/Thumbs.db", "0/._s0.png"):
        (folder / "scans" / stray).write_text("x")


def column_in_file(folder, cells, *, beside="1", delimiter=";", **keys):
    """The values of these cells, saved next to a column in which every cell is `beside`."""
    path = folder / "column.csv"
    pd.DataFrame({"v": cells, "beside": beside}).to_csv(path, sep=delimiter, index=False)
    return Table(Source(table=path, **keys)).values("v")
