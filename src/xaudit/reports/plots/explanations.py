"""Importances, removal curves, mean heatmaps and the effect of scrambling."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from xaudit.record.finding import Curve, Finding
from xaudit.reports.plots.panels import BLUE, GREY, ORANGE, estimates, legend, short

_BIN_SPREAD = 0.27  # how far a feature's bins lie above and below its row
_CATEGORY_COLOUR = (0.3, 0.3, 0.3, 1)


def draw_importance(axes: Axes, features: Sequence[Finding]) -> None:
    values, lows, highs = estimates(features)
    rows = range(len(features))
    axes.barh(rows, values, height=0.65)
    axes.hlines(rows, lows, highs, color="black", linewidth=0.8)
    axes.set_xlabel("Mean |attribution|")
    _name_rows(axes, features)


def draw_attributions(axes: Axes, features: Sequence[Curve]) -> None:
    """A row for each feature, and in it a line for each bin of the feature's values."""

    def of_all_bins(name: str) -> np.ndarray:
        return np.concatenate([feature.series[name] for feature in features])

    heights: list[float] = []
    for row, feature in enumerate(features):
        bins = len(feature.series["shade"])
        heights.extend(row + np.linspace(-_BIN_SPREAD, _BIN_SPREAD, bins))
    # A shade runs from 0 for the lowest values to 1 for the highest. A category's is negative.
    shades = of_all_bins("shade")
    colours = colormaps["coolwarm"](shades)
    colours[shades < 0] = _CATEGORY_COLOUR

    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.hlines(
        heights, of_all_bins("low"), of_all_bins("high"), colors=colours.tolist(), linewidth=1.2
    )
    axes.scatter(
        of_all_bins("median"), heights, c=colours, s=9, edgecolors="black", linewidths=0.3, zorder=3
    )
    axes.set_xlabel("Change in probability")
    _name_rows(axes, features)


def _name_rows(axes: Axes, features: Sequence[Finding | Curve]) -> None:
    names = [short(feature.where["feature"]) for feature in features]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)  # the first at the top


def draw_removal_by_case(axes: Axes, curve: Curve) -> None:
    """The mean prediction as each case loses its own most or least relevant inputs."""
    _draw_removal(axes, curve)
    axes.set(xlabel="Share of inputs removed", ylabel="Log-odds of the predicted class")


def draw_removal_of_features(axes: Axes, curve: Curve) -> None:
    """The AUROC as all cases lose the most or least important features."""
    _draw_removal(axes, curve)
    axes.set(xlabel="Features removed", ylabel="AUROC")
    axes.locator_params(axis="x", integer=True)


def _draw_removal(axes: Axes, curve: Curve) -> None:
    removed = curve.series["removed"]
    axes.plot(removed, curve.series["most_first"], color=ORANGE, label="most first")
    axes.plot(removed, curve.series["random"], color=GREY, linestyle=":", label="at random")
    axes.plot(removed, curve.series["least_first"], color=BLUE, label="least first")
    legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=3, columnspacing=1)


def draw_heatmap(axes: Axes, curve: Curve) -> None:
    """The record holds a square picture, row after row."""
    shades = np.array(curve.series["shade"])
    side = math.isqrt(len(shades))
    axes.imshow(shades.reshape(side, side), cmap="magma", vmin=0, vmax=1)
    axes.set_axis_off()


def draw_cascade(axes: Axes, stages: Sequence[Finding]) -> None:
    """The likeness to the original explanation as more and more layers are scrambled."""
    known = [stage for stage in stages if stage.status == "ok"]
    values, lows, highs = estimates(known)
    # With nothing scrambled, the explanation is the original, and the likeness exactly 1.
    shares = [0.0, *(float(stage.where["scrambled"]) for stage in known)]
    axes.fill_between(shares, [1, *lows], [1, *highs], alpha=0.2, linewidth=0)
    axes.plot(shares, [1, *values], marker="o", markersize=3)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel="Share of layers scrambled", ylabel="Rank correlation", ylim=(None, 1.05))
