"""One case, for a clinician. Unlike a report, this page is patient data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes

from xaudit.reports.document import Block, Document, Paragraph, Section, Table
from xaudit.reports.plots.panels import COLOURS, panels, short
from xaudit.verdicts.summary import Summary

_STEPS_SHOWN = 9
_WARNING = (
    "PATIENT DATA. This page shows one person's values and scan. Keep it out of repositories "
    "and dossiers."
)


@dataclass(frozen=True)
class Case:
    row: int
    model: str
    origin: str  # which fit made the prediction
    probabilities: Mapping[str, float]
    predicted: str
    values: Mapping[str, str]
    shapley: Mapping[str, float] = field(default_factory=dict)
    scan: np.ndarray | None = None  # one plane, as are those below
    heatmaps: Mapping[str, np.ndarray] = field(default_factory=dict)
    region: np.ndarray | None = None
    ventricles: np.ndarray | None = None
    stand_in: bool = False


def _percent(probability: float) -> str:
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"


def page(case: Case) -> Document:
    headline = (
        f"The model calls this case '{case.predicted}', with a probability of "
        f"{_percent(case.probabilities[case.predicted])}."
    )
    chances = Table(
        "The model's probabilities.",
        ["Class", "Probability"],
        [[k, _percent(p)] for k, p in case.probabilities.items()],
        1,
    )
    caution = Paragraph(
        f"{case.origin} The page shows what the model used. It is not a diagnosis, and the "
        "model's audit says how far to trust it."
    )
    sections = [
        Section("prediction", "Prediction", [chances, caution]),
        Section("features", "What weighed on it", list(_features(case))),
        Section("scan", "Where the model looked", list(_scan(case))),
    ]
    return Document(
        f"Patient data: the case in row {case.row}",
        f"Model '{case.model}'",
        Summary(headline, _WARNING, []),
        [s for s in sections if s.blocks],
    )


def _features(case: Case) -> Iterator[Block]:
    if not case.shapley:
        return
    ranked = sorted(case.shapley.items(), key=lambda pair: -abs(pair[1]))
    steps = [
        (
            f"{name} = {case.values[name]}"
            if name in case.values
            else f"the {name.replace('_', ' ')}",
            share,
        )
        for name, share in ranked
    ]
    start = case.probabilities[case.predicted] - sum(case.shapley.values())
    moves = [
        f"{name} {'raises' if share > 0 else 'lowers'} it by {100 * abs(share):.1f} points"
        for name, share in steps[:3]
    ]
    yield Paragraph(
        f"For a typical background case, the probability of '{case.predicted}' is {start:.0%}. "
        f"Here, {'; '.join(moves)}."
    )
    rest = [(f"{len(steps) - _STEPS_SHOWN} others", sum(s for _, s in steps[_STEPS_SHOWN:]))] * (
        len(steps) > _STEPS_SHOWN
    )

    def waterfall(axes: Axes, shown: list[tuple[str, float]]) -> None:
        shares = np.array([share for _, share in shown])
        bars = axes.barh(
            range(len(shown)),
            shares,
            left=start + shares.cumsum() - shares,
            color=[COLOURS[int(s > 0)] for s in shares],
        )
        axes.bar_label(bars, [f"{100 * share:+.1f}" for share in shares], padding=2, size=7)
        axes.set_yticks(range(len(shown)), [short(name, 34) for name, _ in shown])
        axes.axvline(start, color="black", linewidth=0.6)
        axes.use_sticky_edges = False
        axes.margins(x=0.2)
        axes.set_xlabel(f"Probability of {short(case.predicted)}")

    yield from panels(
        "SHAP waterfall, from the background's probability up to this case's.",
        {"": [*steps[:_STEPS_SHOWN], *rest][::-1]},
        waterfall,
        height=3,
    )


def _scan(case: Case) -> Iterator[Block]:
    if case.scan is None:
        return
    outlines = {"cyan": case.region, "lime": case.ventricles}

    def overlay(axes: Axes, heatmap: np.ndarray | None) -> None:
        axes.imshow(np.asarray(case.scan), cmap="gray")
        if heatmap is not None and heatmap.max() > 0:
            shade = heatmap.clip(0) / heatmap.max()
            axes.imshow(shade, cmap="inferno", alpha=0.65 * shade, vmin=0, vmax=1)
        for colour, mask in outlines.items():
            if mask is not None and mask.any():
                axes.contour(mask, [0.5], colors=colour, linewidths=0.9)
        axes.set_axis_off()

    caption = "The scan as the model saw it. Brighter colours count more for the predicted class."
    caption += " The annotated region is outlined in blue." * (case.region is not None)
    caption += " The ventricles, found from the scan's own intensities, are outlined in green." * (
        case.ventricles is not None
    )
    yield from panels(caption, {"Scan": None, **case.heatmaps}, overlay)
    for name, heatmap in case.heatmaps.items():
        relevance = heatmap.clip(0)
        if not np.ptp(relevance):
            yield Paragraph(f"The {name} map is empty: it points to nothing in this scan.")
        for words, mask in (
            ("the annotated region", case.region),
            ("the ventricles", case.ventricles),
        ):
            if mask is not None and np.ptp(relevance):
                yield Paragraph(
                    f"Of the {name} map, {relevance[mask].sum() / relevance.sum():.0%} lies in "
                    f"{words}, covering {mask.mean():.0%} of the image."
                )
    if case.stand_in:
        yield Paragraph(
            "This model has no gradients, so Grad-CAM passes through a linear head that imitates it."
        )
