"""A cohort whose cases stay in the order given, and whose column `case` is their position."""

import numpy as np
import pandas as pd

from xaudit.data.cohort import MAIN, Cohort


def cohort_of(labels, subjects=None, sources=None, columns=None, **fields):
    labels = np.asarray(labels)
    cases = np.arange(len(labels))
    if subjects is None:
        subjects = cases
    if sources is None:
        sources = [MAIN] * len(cases)
    return Cohort(
        table=pd.DataFrame({"case": cases, **(columns or {})}),
        labels=labels,
        classes=tuple("abc"[: labels.max() + 1]),
        subjects=np.asarray(subjects),
        rows=cases + 1,
        groups=pd.DataFrame({"ward": pd.Categorical(cases % 3)}),
        sources=pd.Categorical(sources, categories=list(dict.fromkeys(sources))),
        **fields,
    )
