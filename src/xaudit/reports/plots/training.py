"""Training curves."""

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve
from xaudit.reports.plots.panels import BLUE, ORANGE, legend


def draw_training(axes: Axes, curve: Curve) -> None:
    """A line for each series, such as "validation_loss", which has a value for each epoch."""
    for name, values in curve.series.items():
        epochs = np.arange(1, len(values) + 1)
        colour = ORANGE if name.endswith("loss") else BLUE
        style = "--" if name.startswith("validation") else "-"
        axes.plot(epochs, values, color=colour, linestyle=style, label=name.replace("_", " "))
    axes.set(xlabel="Epoch", ylim=(0, None))
    legend(
        axes,
        loc="upper center",
        bbox_to_anchor=(0.45, -0.3),
        ncols=2,
        columnspacing=0.6,
        handlelength=1.4,
        fontsize=6.5,
    )
