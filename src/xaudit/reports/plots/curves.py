"""What goes in a panel."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from xaudit.record.finding import Curve, Finding
from xaudit.reports.plots.panels import COLOURS, GREY, legend, short

_LABELLED_CLASSES = 12


def _diagonal(axes: Axes, x: str, y: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=x, ylabel=y, aspect="equal")


def roc(axes: Axes, curves: Mapping[str, Curve]) -> None:
    for name, curve in curves.items():
        axes.plot(curve.series["false_positive_rate"], curve.series["recall"], label=name)
    legend(axes, loc="lower right")
    _diagonal(axes, "False-positive rate", "Sensitivity")


def calibration(axes: Axes, curve: Curve) -> None:
    series = curve.series
    axes.fill_between(series["predicted"], series["low"], series["high"], alpha=0.2, linewidth=0)
    axes.plot(series["predicted"], series["observed"], marker="o", markersize=3)
    _diagonal(axes, "Predicted risk", "Observed rate")


def confusion(axes: Axes, rows: Sequence[Curve]) -> None:
    counts = np.array([row.series["count"] for row in rows])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, rasterized=len(rows) > _LABELLED_CLASSES)
    axes.set(xlabel="Predicted class", ylabel="True class", ylim=(len(rows), 0), aspect="equal")
    if len(rows) > _LABELLED_CLASSES:
        return
    names, middles = [short(row.where["class"], 14) for row in rows], np.arange(len(rows)) + 0.5
    axes.set_xticks(middles, names, rotation=90 if sum(map(len, names)) > 24 else 0)
    axes.set_yticks(middles, names)
    for (row, column), cases in np.ndenumerate(counts):
        colour, size = "white" if shares[row, column] > 0.55 else "black", min(8, 36 / len(rows))
        text = f"{cases:,.0f}"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=size)


def decision(axes: Axes, models: Mapping[str, Sequence[Finding]]) -> None:
    for name, points in models.items():
        thresholds = [point.where["threshold"] for point in points]
        value, low, high, default = np.array(
            [(point.value, point.low, point.high, point.control) for point in points]
        ).T
        (line,) = axes.plot(thresholds, value, label=name)
        axes.fill_between(thresholds, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.plot(thresholds, default, color=GREY, linestyle=":", label="everyone or no one")
    axes.set(xlabel="Threshold", ylabel="Net benefit", xlim=(0, 1))
    axes.set_ylim(bottom=-0.15 * axes.get_ylim()[1])
    legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=1 + (len(models) > 3))


def _rows(axes: Axes, names: Sequence[object]) -> None:
    axes.set_yticks(range(len(names)), list(map(short, names)))
    axes.set_ylim(len(names) - 0.4, -0.6)


def importance(axes: Axes, findings: Sequence[Finding]) -> None:
    value, low, high = np.array([(each.value, each.low, each.high) for each in findings]).T
    axes.barh(range(len(findings)), value, height=0.65)
    axes.hlines(range(len(findings)), low, high, color="black", linewidth=0.8)
    axes.set_xlabel("Mean |attribution|")
    _rows(axes, [each.where["feature"] for each in findings])


def attributions(axes: Axes, features: Sequence[Curve]) -> None:
    rows = [
        (row + offset, *values)
        for row, curve in enumerate(features)
        for offset, *values in zip(
            np.linspace(-0.27, 0.27, len(curve.series["shade"])),
            *(curve.series[name] for name in ("low", "median", "high", "shade")),
            strict=True,
        )
    ]
    heights, low, median, high, shades = np.reshape(rows, (-1, 5)).T
    colours = np.where(shades[:, None] < 0, (0.3, 0.3, 0.3, 1), colormaps["coolwarm"](shades))
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.hlines(heights, low, high, colors=colours.tolist(), linewidth=1.2)
    axes.scatter(median, heights, c=colours, s=9, edgecolors="black", linewidths=0.3, zorder=3)
    axes.set_xlabel("Change in probability")
    _rows(axes, [curve.where["feature"] for curve in features])


def removal(axes: Axes, curve: Curve) -> None:
    removed = curve.series["removed"]
    axes.plot(removed, curve.series["most_first"], color=COLOURS[1], label="most first")
    axes.plot(removed, curve.series["random"], color=GREY, linestyle=":", label="at random")
    axes.plot(removed, curve.series["least_first"], color=COLOURS[0], label="least first")
    if curve.kind == "removal":
        axes.set(xlabel="Share of inputs removed", ylabel="Log-odds of the predicted class")
    else:
        axes.set(xlabel="Features removed", ylabel="AUROC")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=3, columnspacing=1)


def heatmap(axes: Axes, curve: Curve) -> None:
    shades = np.array(curve.series["shade"])
    axes.imshow(shades.reshape(round(len(shades) ** 0.5), -1), cmap="magma", vmin=0, vmax=1)
    axes.set_axis_off()


def cascade(axes: Axes, stages: Sequence[Finding]) -> None:
    known = [(f.where["scrambled"], f.value, f.low, f.high) for f in stages if f.status == "ok"]
    share, value, low, high = np.array([(0, 1, 1, 1), *known]).T
    axes.fill_between(share, low, high, alpha=0.2, linewidth=0)
    axes.plot(share, value, marker="o", markersize=3)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel="Share of layers scrambled", ylabel="Rank correlation", ylim=(None, 1.05))
