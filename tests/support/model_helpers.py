"""What the tests of models share."""

import numpy as np
import pandas as pd

from xaudit import extras
from xaudit.data.arrays import column_of
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import Scan

TINY = "test_efficientnet@untrained"
OTHER_TINY = "test_byobnet@untrained"
SIZE = (64, 64)


def cohort_of(table, labels, *, subjects=None, classes=("0", "1"), images=None):
    rows = np.arange(len(table))
    return Cohort(
        table=table,
        labels=np.asarray(labels),
        classes=classes,
        subjects=rows if subjects is None else np.asarray(subjects),
        rows=rows + 1,
        groups=pd.DataFrame(index=rows),
        sources=pd.Categorical(["main"] * len(table)),
        scans=None
        if images is None
        else column_of([Scan.of(image).identified() for image in images]),
    )


def small_cohort(*, with_images=False):
    """Twenty subjects with two visits each. The column `person` repeats the subject."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(20), 2)
    labels = subjects % 2
    table = pd.DataFrame({"person": subjects * 1.0, "score": labels + rng.normal(size=40)})
    images = rng.random((40, 8, 8), np.float32) if with_images else None
    return cohort_of(table, labels, subjects=subjects, images=images)


def install_only(monkeypatch, *libraries):
    """Make `extras` see a plain install, with just these libraries added."""
    monkeypatch.setattr(extras, "is_installed", lambda library: library in libraries)
