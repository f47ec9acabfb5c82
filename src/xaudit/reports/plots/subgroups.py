"""The profiles of subgroups, and where they lie in the projection."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve, Finding
from xaudit.reports.plots.panels import BLUE, COLOURS, GREY, short

_RADAR_RANGE = 2.0  # standard deviations
_NO_SUBGROUP = 0
_LARGEST_DOT = 150  # in square points


def draw_radar(axes: Axes, profile: Sequence[Finding]) -> None:
    """A spoke of length 1 for each feature, clockwise from the top. The mean lies halfway out."""
    # The first feature comes again at the end, to close the outline.
    ring = [*profile, profile[0]]
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(ring)) / len(profile)
    x = np.cos(angles)
    y = np.sin(angles)
    deviations = np.array([finding.value or 0 for finding in ring])
    radii = (1 + deviations.clip(-_RADAR_RANGE, _RADAR_RANGE) / _RADAR_RANGE) / 2
    axes.plot(x / 2, y / 2, color=GREY, linestyle=":")
    axes.fill(x * radii, y * radii, color=BLUE, alpha=0.4)

    for tip_x, tip_y, finding in zip(x[:-1], y[:-1], profile, strict=True):
        axes.plot([0, tip_x], [0, tip_y], color=GREY, linewidth=0.4, linestyle="-")
        name = short(finding.where["feature"], 20)
        axes.text(1.08 * tip_x, 1.1 * tip_y, name, ha=_outward(tip_x), va="center", size=6.5)
    axes.set(xlim=(-2, 2), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()


def _outward(x: float) -> str:
    """The alignment by which a label at `x` runs away from the middle."""
    if abs(x) < 0.1:
        return "center"
    return "left" if x > 0 else "right"


def draw_projection(axes: Axes, curve: Curve) -> None:
    """A dot for each bin of the projection, in the colour of its subgroup."""
    x = np.array(curve.series["x"])
    y = np.array(curve.series["y"])
    subgroups = np.array(curve.series["subgroup"], dtype=int)
    counts = np.array(curve.series["count"])
    areas = _LARGEST_DOT * counts / counts.max()
    for subgroup in np.unique(subgroups):
        bins = subgroups == subgroup
        if subgroup == _NO_SUBGROUP:
            colour = GREY
        else:
            colour = COLOURS[(subgroup - 1) % len(COLOURS)]
            axes.text(
                x[bins].mean(),
                y[bins].mean(),
                str(subgroup),
                weight="bold",
                ha="center",
                va="center",
            )
        axes.scatter(x[bins], y[bins], s=areas[bins], c=colour, alpha=0.6, linewidths=0)
    axes.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
