"""Matrices of features by features. Each series of the curve is a row, named for its feature."""

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve
from xaudit.reports.plots.panels import short


def draw_correlations(axes: Axes, curve: Curve) -> None:
    _draw_matrix(axes, curve, colours="RdBu_r", lowest=-1, highest=1)


def draw_attention(axes: Axes, curve: Curve) -> None:
    _draw_matrix(axes, curve, colours="Reds")


def _draw_matrix(
    axes: Axes,
    curve: Curve,
    *,
    colours: str,
    lowest: float | None = None,
    highest: float | None = None,
) -> None:
    cells = np.array(list(curve.series.values()))
    image = axes.imshow(cells, interpolation="none", cmap=colours, vmin=lowest, vmax=highest)
    axes.figure.colorbar(image, shrink=0.6)
    names = [short(feature, 22) for feature in curve.series]
    font_size = min(7, 170 / len(names))
    axes.set_xticks(range(len(names)), names, rotation=90, size=font_size)
    axes.set_yticks(range(len(names)), names, size=font_size)
