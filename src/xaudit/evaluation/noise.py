"""Gaussian noise on a model's inputs, for the checks of robustness and of stability."""

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.arrays import column_of
from xaudit.data.images.scan import IMAGE, prepared
from xaudit.data.tables.levels import is_continuous
from xaudit.evaluation.intervals import Undefined
from xaudit.models.view.image_spec import ImageSpec


def add_noise(
    table: pd.DataFrame, reference: pd.DataFrame, sigma: float, seed: int
) -> pd.DataFrame:
    """A copy of the table with noise on its continuous columns.

    Args:
        table: The rows to disturb.
        reference: The training rows. They decide which columns are continuous, and their spread.
        sigma: The noise's standard deviation, in units of each column's own in `reference`.
        seed: Fixes the noise.

    Raises:
        Undefined: If no column is continuous.
    """
    continuous = [name for name, column in reference.items() if is_continuous(column)]
    if not continuous:
        raise Undefined("no feature is continuous")
    spreads = reference[continuous].astype(float).std().to_numpy()
    noise = seeds.generator(seed, "noise").normal(size=(len(table), len(continuous)))
    noisy = table[continuous].astype(float) + sigma * noise * spreads
    untouched = table.drop(columns=continuous)
    return pd.concat([untouched, noisy], axis=1)[table.columns]


def add_image_noise(table: pd.DataFrame, view: ImageSpec, sigma: float, seed: int) -> pd.DataFrame:
    """A copy of the table with noise on the pixels of its scans.

    Args:
        table: The rows to disturb, with their scans.
        view: How the model takes a scan. The noise is added on the model's grid.
        sigma: The noise's standard deviation, in units of each scan's own.
        seed: Fixes the noise.
    """
    rng = seeds.generator(seed, "image noise")
    noisy_scans = []
    for scan in table[IMAGE]:
        pixels = view.pixels(scan)
        noise = rng.standard_normal(pixels.shape, np.float32)
        noisy_scans.append(prepared(pixels + sigma * pixels.std() * noise))
    return table.assign(**{IMAGE: column_of(noisy_scans)})
