"""Panels for matrices, subgroups and training."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from xaudit.record.finding import Curve, Finding
from xaudit.reports.plots.panels import COLOURS, GREY, legend, short

_RADAR_RANGE = 2.0  # standard deviations


def matrix(axes: Axes, curve: Curve) -> None:
    cells, names = np.array(list(curve.series.values())), [short(name, 22) for name in curve.series]
    colours = (
        {"cmap": "RdBu_r", "vmin": -1, "vmax": 1}
        if curve.kind == "correlation"
        else {"cmap": "Reds"}
    )
    image = axes.imshow(cells, interpolation="none", **colours)
    axes.figure.colorbar(image, shrink=0.6)
    size = min(7, 170 / len(names))
    axes.set_xticks(range(len(names)), names, rotation=90, size=size)
    axes.set_yticks(range(len(names)), names, size=size)


def training(axes: Axes, curve: Curve) -> None:
    for name, values in curve.series.items():
        style = "--" if name.startswith("validation") else "-"
        axes.plot(
            np.arange(len(values)) + 1,
            values,
            color=COLOURS[name.endswith("loss")],
            linestyle=style,
            label=name.replace("_", " "),
        )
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


def radar(axes: Axes, findings: Sequence[Finding]) -> None:
    spokes = np.exp(1j * (np.pi / 2 - 2 * np.pi * np.arange(len(findings) + 1) / len(findings)))
    values = np.array([each.value or 0 for each in [*findings, findings[0]]])
    corners = spokes * (1 + values.clip(-_RADAR_RANGE, _RADAR_RANGE) / _RADAR_RANGE) / 2
    axes.plot(spokes.real / 2, spokes.imag / 2, color=GREY, linestyle=":")
    axes.fill(corners.real, corners.imag, color=COLOURS[0], alpha=0.4)
    for spoke, each in zip(spokes, findings, strict=False):
        axes.plot([0, spoke.real], [0, spoke.imag], color=GREY, linewidth=0.4, linestyle="-")
        side = "center" if abs(spoke.real) < 0.1 else "left" if spoke.real > 0 else "right"
        axes.text(
            1.08 * spoke.real,
            1.1 * spoke.imag,
            short(each.where["feature"], 20),
            ha=side,
            va="center",
            size=6.5,
        )
    axes.set(xlim=(-2, 2), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()


def islands(axes: Axes, curve: Curve) -> None:
    x, y, subgroup, count = (
        np.array(curve.series[name]) for name in ("x", "y", "subgroup", "count")
    )
    for number in np.unique(subgroup).astype(int):
        own, colour = subgroup == number, COLOURS[(number - 1) % len(COLOURS)] if number else GREY
        axes.scatter(
            x[own], y[own], 150 * count[own] / count.max(), colour, alpha=0.6, linewidths=0
        )
        if number:
            axes.text(
                x[own].mean(), y[own].mean(), str(number), weight="bold", ha="center", va="center"
            )
    axes.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
