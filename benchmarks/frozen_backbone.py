"""What the cache saves a rerun; and five folds of three heads against one pass and the fits."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Work, measure, public_data, show, time_python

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
DEFAULT_AUDIT = """
[models.hybrid]
recipe = "densenet-hybrid"
"""
HEADS_ALONE = """
[evaluation]
noise = []
[models]
svm = { recipe = "densenet-hybrid", params = { head = "svm" }, explainers = [] }
naive-bayes = { recipe = "densenet-hybrid", params = { head = "naive-bayes" }, explainers = [] }
xgboost = { recipe = "densenet-hybrid", params = { head = "xgboost" }, explainers = [] }
"""


def write_spec(folder: Path, models: str) -> Path:
    folder.mkdir()
    spec = folder / "audit.toml"
    spec.write_text(DATA + models)
    return spec


def run_twice(spec: Path) -> dict[str, float]:
    """From an empty cache beside the spec, and again."""
    folder = spec.parent
    env = os.environ | {"XAUDIT_CACHE": str(folder)}
    run = ["-m", "xaudit", "run", spec, "--data", public_data()]
    first = time_python(*run, "--out", folder / "first", env=env)
    again = time_python(*run, "--out", folder / "again", env=env)
    return {"first run, s": first, "rerun, s": again, "ratio": first / again}


def unavoidable_work(spec: Path) -> Work:
    """One pass of the backbone, and the fit of each head in each fold.

    These are the steps of `DenseNetHybrid.fit`. The folds share a cache that starts empty.
    """
    # Imported here, so that this is not timed.
    import timm  # noqa: F401
    import xgboost  # noqa: F401

    from xaudit.engine.inputs.input_file import Places
    from xaudit.engine.prepare import prepare
    from xaudit.engine.spec import read_spec
    from xaudit.models.frameworks import DenseNetHybrid
    from xaudit.models.runtime import Runtime, using

    job = prepare(read_spec(spec), Places(spec=spec.parent, data=public_data()))
    cohort = job.cohort
    hybrid = DenseNetHybrid()

    def work() -> None:
        for fold in job.designs[0].folds:
            X = cohort.inputs.iloc[fold.train]
            y = cohort.labels[fold.train]
            labels, subjects = hybrid._start(X, y, cohort.subjects[fold.train])
            views = hybrid._views(labels)
            with using(Runtime(cache=False)):
                embeddings = [hybrid._embed(X.iloc[rows], view) for view, rows in views.items()]
            features = hybrid._standardised(np.vstack(embeddings))
            origins = np.concatenate(list(views.values()))  # the case behind each row
            for head in hybrid._heads(len(origins)).values():
                head.fit(features, labels[origins], subjects[origins])

    return work


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        default_spec = write_spec(Path(folder, "default"), DEFAULT_AUDIT)
        heads_spec = write_spec(Path(folder, "heads"), HEADS_ALONE)
        default = run_twice(default_spec)
        heads = run_twice(heads_spec)
        unavoidable = measure(unavoidable_work, heads_spec).seconds
    rows = {"a default audit": default, "three heads, without explainers": heads}
    show("The hybrid on 1,564 of 6,400 slices", pd.DataFrame(rows).T.round(1))
    print(
        f"\nOne pass and the three heads' fits take {unavoidable:.1f} s. "
        f"Their first run takes {heads['first run, s'] / unavoidable:.2f} times that."
    )


if __name__ == "__main__":
    main()
