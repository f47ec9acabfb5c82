"""How time and memory grow, on shapes that nothing was tuned to."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import Work, cost, measure, show

COHORT_ROWS = (20_000, 200_000)
SCAN_COUNTS = (1000, 10_000)
SHAPED_ROWS = 10_000
SHAPES = {
    "300 features": {"features": 300},
    "50 classes": {"classes": 50},
    "500 groups": {"levels": 500},
}
INFORMATIVE_FEATURES = 10
LARGE_INPUT_LABELS = [0, 1] * 5
VOLUME_SHAPE = (1, 96, 96, 96)
IMAGE_SHAPE = (3, 224, 224)
TIMM_NETWORKS = ("densenet121", "vit_small_patch16_224")


def default_audit(model: object, X: Any, y: Any, **options: Any) -> Work:
    """With its report, and without the cache."""
    import xaudit

    def work() -> None:
        result = xaudit.audit(model, X, y, cache=False, **options)
        result.to_html()
        assert not result.crashed

    return work


def long_table(rows: int) -> Work:
    from xaudit.fixtures.dementia import dementia_cohort

    cohort = dementia_cohort(rows)
    return default_audit("xgboost", cohort, "diagnosis", subject="subject", groups=["sex"])


def shaped_table(*, features: int = 20, classes: int = 2, levels: int = 2) -> Work:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(SHAPED_ROWS, features))
    logits = X[:, :INFORMATIVE_FEATURES] @ rng.normal(size=(INFORMATIVE_FEATURES, classes))
    # The largest logit under Gumbel noise is a draw from their softmax.
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    groups = rng.integers(levels, size=SHAPED_ROWS).astype(str)
    return default_audit("logistic", X, y, groups=groups)


def scans_on_disk(folder: Path) -> Work:
    from xaudit.fixtures.networks import ventricle_network

    table = pd.read_csv(folder / "patients.csv")
    paths = [folder / name for name in table.image]
    return default_audit(ventricle_network(), paths, table.diagnosis, subject=table.subject)


def volumes() -> Work:
    import timm  # noqa: F401  # so that the peak is comparable with that of `large_images`
    import torch
    from torch import nn

    network = nn.Sequential(
        nn.Conv3d(1, 8, kernel_size=3, stride=2),
        nn.ReLU(),
        nn.Conv3d(8, 16, kernel_size=3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool3d(1),
        nn.Flatten(),
        nn.Linear(16, 2),
    )
    scans = torch.rand(len(LARGE_INPUT_LABELS), *VOLUME_SHAPE)
    return default_audit(network, scans, LARGE_INPUT_LABELS)


def large_images(timm_name: str) -> Work:
    import timm
    import torch

    network = timm.create_model(timm_name, num_classes=2)
    scans = torch.rand(len(LARGE_INPUT_LABELS), *IMAGE_SHAPE)
    return default_audit(network, scans, LARGE_INPUT_LABELS)


def main() -> None:
    from xaudit.fixtures.mri import mri_cohort, write_cohort

    measurements = {}
    for rows in COHORT_ROWS:
        measurements[f"{rows:,} rows"] = measure(long_table, rows)
    for count in SCAN_COUNTS:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "cohort")
            write_cohort(mri_cohort(count), folder)
            measurements[f"{count:,} images of 64²"] = measure(scans_on_disk, folder)
    for title, shape in SHAPES.items():
        measurements[title] = measure(partial(shaped_table, **shape))
    cases = len(LARGE_INPUT_LABELS)
    measurements[f"{cases} volumes of {VOLUME_SHAPE[-1]}³"] = measure(volumes)
    for name in TIMM_NETWORKS:
        measurements[f"{cases} images, {name}"] = measure(large_images, name)
    costs = {title: cost(measurement) for title, measurement in measurements.items()}
    show("Default audits", costs)


if __name__ == "__main__":
    main()
