"""What the cache saves a rerun; and five folds of three heads against one pass and the fits."""

import os
import tempfile
from pathlib import Path

import pandas as pd
from timing import command, measure, public_data, show

HEADS = ("svm", "naive-bayes", "xgboost")
DATA = """
[data]
table = "kaggle4/subjects.csv"
label = "label"
subject = "subject"
image = "path"
features = []
[protocol]
per_class = 500
"""
DEFAULT = DATA + '[models.hybrid]\nrecipe = "densenet-hybrid"'
HEADS_ALONE = (
    DATA
    + "[evaluation]\nnoise = []\n[models]\n"
    + "\n".join(
        f'{h} = {{ recipe = "densenet-hybrid", params = {{ head = "{h}" }}, explainers = [] }}'
        for h in HEADS
    )
)


def floor(path):
    import numpy as np
    import timm  # noqa: F401
    import xgboost  # noqa: F401

    from xaudit.engine.prepare import Places, prepare
    from xaudit.engine.spec import Spec, read_toml
    from xaudit.models import runtime
    from xaudit.models.frameworks import DenseNetHybrid

    job, _ = prepare(Spec(**read_toml(path)), Places(path.parent, public_data(), dict))
    cohort, hybrid = job.cohort, DenseNetHybrid()

    def work():
        for fold in job.designs[0].folds:
            X = cohort.inputs.iloc[fold.train]
            codes, subjects = hybrid._start(
                X, cohort.labels[fold.train], cohort.subjects[fold.train]
            )
            views = hybrid._views(codes)
            with runtime.using(runtime.Runtime(cache=False)):
                features = np.vstack(
                    [hybrid._embed(X.iloc[own], view) for view, own in views.items()]
                )
            features, rows = hybrid._standardised(features), np.concatenate(list(views.values()))
            for head in hybrid._heads(len(rows)).values():
                head.fit(features, codes[rows], subjects[rows])

    return work


def twice(text, folder):
    """From an empty cache, and again."""
    folder.mkdir()
    (spec := folder / "audit.toml").write_text(text)
    run = "-m", "xaudit", "run", spec, "--data", public_data(), "--out"
    first, again = (
        command(*run, folder / out, env=os.environ | {"XAUDIT_CACHE": str(folder)})
        for out in ("first", "again")
    )
    return {"first run, s": first, "rerun, s": again, "ratio": first / again}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        default = twice(DEFAULT, Path(folder, "default"))
        heads = twice(HEADS_ALONE, Path(folder, "heads"))
        least = measure(floor, Path(folder, "heads", "audit.toml"))[0]
    rows = {"a default audit": default, "three heads, without explainers": heads}
    show("The hybrid on 1,564 of 6,400 slices", pd.DataFrame(rows).T.round(1))
    print(f"\nOne pass and the three heads' fits take {least:.1f} s.", end=" ")
    print(f"Their first run takes {heads['first run, s'] / least:.2f} times that.")
