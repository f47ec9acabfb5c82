"""ROC curves and confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve
from xaudit.record.measures.discrimination import FALSE_POSITIVE_RATE, RECALL
from xaudit.reports.plots.panels import legend, short, unit_square

_MOST_LABELLED_CLASSES = 12
_CHARACTERS_SIDE_BY_SIDE = 24  # longer names of classes are turned upright
_DARK_SHADE = 0.55  # above which a count is written in white


def draw_roc(axes: Axes, curves: Sequence[Curve]) -> None:
    """A line for each model's curve."""
    for curve in curves:
        false_positive_rates = curve.series[FALSE_POSITIVE_RATE.name]
        axes.plot(false_positive_rates, curve.series[RECALL.name], label=str(curve.model))
    legend(axes, loc="lower right")
    unit_square(axes, xlabel="False-positive rate", ylabel="Sensitivity")


def draw_confusion(axes: Axes, rows: Sequence[Curve]) -> None:
    """Each of `rows` counts what the cases of one true class were called."""
    classes = len(rows)
    is_crowded = classes > _MOST_LABELLED_CLASSES
    counts = np.array([row.series["count"] for row in rows])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, rasterized=is_crowded)
    axes.set(xlabel="Predicted class", ylabel="True class", ylim=(classes, 0), aspect="equal")
    if is_crowded:
        return

    names = [short(row.where["class"], 14) for row in rows]
    middles = [position + 0.5 for position in range(classes)]
    rotation = 90 if len("".join(names)) > _CHARACTERS_SIDE_BY_SIDE else 0
    axes.set_xticks(middles, names, rotation=rotation)
    axes.set_yticks(middles, names)
    font_size = min(8, 36 / classes)
    for (true, predicted), count in np.ndenumerate(counts):
        colour = "white" if shares[true, predicted] > _DARK_SHADE else "black"
        axes.text(
            middles[predicted],
            middles[true],
            f"{count:,.0f}",
            ha="center",
            va="center",
            color=colour,
            size=font_size,
        )
