"""The panels of the page on one case."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from xaudit.reports.plots.panels import BLUE, ORANGE, short

_PEAK_OPACITY = 0.65


class Step(NamedTuple):
    """What one input adds to the probability of the predicted class."""

    name: str
    change: float


def draw_waterfall(
    axes: Axes, steps: Sequence[Step], *, start: float, predicted: str, margins: bool
) -> None:
    """From the bottom up, each bar begins where the one below it ends."""
    changes = np.array([step.change for step in steps])
    beginnings = start + changes.cumsum() - changes
    colours = [ORANGE if change > 0 else BLUE for change in changes]
    rows = range(len(steps))
    bars = axes.barh(rows, changes, left=beginnings, color=colours)
    labels = [f"{change:+.3f}" if margins else f"{100 * change:+.1f}" for change in changes]
    axes.bar_label(bars, labels, padding=2, size=7)
    axes.set_yticks(rows, [short(step.name, 34) for step in steps])
    axes.axvline(start, color="black", linewidth=0.6)
    axes.use_sticky_edges = False  # or the margin for the labels would stop at a bar's edge
    axes.margins(x=0.2)
    quantity = "Score" if margins else "Probability"
    axes.set_xlabel(f"{quantity} of {short(predicted)}")


def draw_overlay(
    axes: Axes, heatmap: np.ndarray | None, *, scan: np.ndarray, outlines: Mapping[str, np.ndarray]
) -> None:
    """The scan under the heatmap's positive part. `outlines` are masks, by their colour."""
    axes.imshow(scan, cmap="gray")
    if heatmap is not None and heatmap.max() > 0:
        shades = heatmap.clip(min=0) / heatmap.max()
        axes.imshow(shades, cmap="inferno", alpha=_PEAK_OPACITY * shades, vmin=0, vmax=1)
    for colour, mask in outlines.items():
        if mask.any():
            axes.contour(mask, levels=[0.5], colors=colour, linewidths=0.9)
    axes.set_axis_off()
