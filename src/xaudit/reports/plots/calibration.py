"""Calibration curves and decision curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve, Finding
from xaudit.reports.evidence import grouped
from xaudit.reports.plots.panels import GREY, estimates, legend, unit_square

_MODELS_IN_ONE_COLUMN = 3  # of the legend
_ROOM_BELOW_ZERO = 0.15  # as a share of that above. How much harm a model does matters little.


def draw_calibration(axes: Axes, curve: Curve) -> None:
    series = curve.series
    axes.fill_between(series["predicted"], series["low"], series["high"], alpha=0.2, linewidth=0)
    axes.plot(series["predicted"], series["observed"], marker="o", markersize=3)
    unit_square(axes, xlabel="Predicted risk", ylabel="Observed rate")


def draw_decision_curves(axes: Axes, benefits: Sequence[Finding]) -> None:
    """A line for each model, from its net benefit at each threshold."""
    by_model = grouped(benefits, lambda benefit: str(benefit.model))
    for model, points in by_model.items():
        values, lows, highs = estimates(points)
        thresholds = _thresholds(points)
        (line,) = axes.plot(thresholds, values, label=model)
        axes.fill_between(thresholds, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)

    # The control depends on the cases alone, so any model's will do.
    points = list(by_model.values())[-1]
    controls = np.array([point.control for point in points], dtype=float)
    axes.plot(_thresholds(points), controls, color=GREY, linestyle=":", label="everyone or no one")

    axes.set(xlabel="Threshold", ylabel="Net benefit", xlim=(0, 1))
    _, top = axes.get_ylim()
    axes.set_ylim(bottom=-_ROOM_BELOW_ZERO * top)
    columns = 2 if len(by_model) > _MODELS_IN_ONE_COLUMN else 1
    legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=columns)


def _thresholds(points: Sequence[Finding]) -> list[float]:
    return [float(point.where["threshold"]) for point in points]
