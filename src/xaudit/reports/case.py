"""One case, for a clinician. Unlike a report, this page is patient data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from xaudit.reports.document import Block, Document, Paragraph, Section, Table
from xaudit.reports.plots.case import Step, draw_overlay, draw_waterfall
from xaudit.reports.plots.panels import panels
from xaudit.verdicts.summary import Summary

_STEPS_DRAWN = 9
_STEPS_IN_WORDS = 3
_WARNING = (
    "PATIENT DATA. This page shows one person's values and scan. Keep it out of repositories "
    "and dossiers."
)
_NO_PROBABILITIES = (
    "This model gives no probabilities. Its scores are its margins, put on a scale from 0 to 1. "
    "They rank cases, and do not say how likely a class is."
)


@dataclass(frozen=True)
class Case:
    """What a model made of one row of the data."""

    row: int
    model: str
    origin: str  # a sentence on which fit made the prediction
    probabilities: Mapping[str, float]  # by class
    predicted: str
    values: Mapping[str, str]  # by feature, as they are to be shown
    shapley: Mapping[str, float] = field(default_factory=dict)  # by input, toward `predicted`
    scan: np.ndarray | None = None  # one plane, as are those below
    heatmaps: Mapping[str, np.ndarray] = field(default_factory=dict)  # by explainer
    region: np.ndarray | None = None
    ventricles: np.ndarray | None = None
    stand_in: bool = False  # whether Grad-CAM went through an imitation of the model
    threshold: float | None = None  # with two classes, on the probability of the second
    margins: bool = False  # whether `probabilities` are only squashed margins, as an SVM's are

    @property
    def quantity(self) -> str:
        """What the numbers in `probabilities` may be called."""
        return "score" if self.margins else "probability"


def page(case: Case) -> Document:
    """The prediction, the features that weighed on it, and where in the scan the model looked."""
    headline = (
        f"The model calls this case '{case.predicted}', with a {case.quantity} of "
        f"{_in_words(case, case.probabilities[case.predicted])}."
    )
    if case.threshold is not None and case.threshold != 0.5:
        _, positive = case.probabilities
        threshold = f"{case.threshold:.3g}" if case.margins else f"{case.threshold * 100:.3g}%"
        headline += f" It calls a case '{positive}' from {threshold} on."
    sections = [
        Section("prediction", "Prediction", list(_prediction(case))),
        Section("features", "What weighed on it", list(_features(case))),
        Section("scan", "Where the model looked", list(_scan(case))),
    ]
    return Document(
        title=f"Patient data: the case in row {case.row}",
        subtitle=f"Model '{case.model}'",
        summary=Summary(headline=headline, description=_WARNING, statements=[]),
        sections=[section for section in sections if section.blocks],
    )


def _in_words(case: Case, probability: float) -> str:
    """Never 0% or 100%, which would read as certainty. A percentage would read as a risk."""
    if case.margins:
        return f"{probability:.2f}"
    if probability > 0.99:
        return "over 99%"
    if probability < 0.01:
        return "under 1%"
    return f"{probability:.0%}"


def _prediction(case: Case) -> Iterator[Block]:
    yield Table(
        f"The model's {case.quantity} for each class.",
        header=["Class", case.quantity.capitalize()],
        rows=[[name, _in_words(case, value)] for name, value in case.probabilities.items()],
        numeric=1,
    )
    if case.margins:
        yield Paragraph(_NO_PROBABILITIES)
    yield Paragraph(
        f"{case.origin} The page shows what the model used. It is not a diagnosis, and the "
        "model's audit says how far to trust it."
    )


def _features(case: Case) -> Iterator[Block]:
    if not case.shapley:
        return
    steps = [Step(_input_in_words(case, name), change) for name, change in case.shapley.items()]
    steps.sort(key=lambda step: abs(step.change), reverse=True)
    # Shapley values add up to the prediction minus the background's mean prediction.
    start = case.probabilities[case.predicted] - sum(case.shapley.values())
    moves = "; ".join(_step_in_words(case, step) for step in steps[:_STEPS_IN_WORDS])
    yield Paragraph(
        f"For a typical background case, the {case.quantity} of '{case.predicted}' is "
        f"{_in_words(case, start)}. Here, {moves}."
    )

    drawn = steps[:_STEPS_DRAWN]
    others = steps[_STEPS_DRAWN:]
    if others:
        drawn.append(Step(f"{len(others)} others", sum(step.change for step in others)))
    yield from panels(
        f"SHAP waterfall, from the background's {case.quantity} up to this case's.",
        {"": drawn[::-1]},
        partial(draw_waterfall, start=start, predicted=case.predicted, margins=case.margins),
        height=3,
    )


def _input_in_words(case: Case, name: str) -> str:
    if name in case.values:
        return f"{name} = {case.values[name]}"
    return f"the {name.replace('_', ' ')}"  # an input without a value to print, such as the scan


def _step_in_words(case: Case, step: Step) -> str:
    verb = "raises" if step.change > 0 else "lowers"
    if case.margins:
        return f"{step.name} {verb} it by {abs(step.change):.3f}"
    return f"{step.name} {verb} it by {100 * abs(step.change):.1f} points"


def _scan(case: Case) -> Iterator[Block]:
    if case.scan is None:
        return
    caption = "The scan as the model saw it. Brighter colours count more for the predicted class."
    outlines = {}
    if case.region is not None:
        caption += " The annotated region is outlined in blue."
        outlines["cyan"] = case.region
    if case.ventricles is not None:
        caption += " The ventricles, found from the scan's own intensities, are outlined in green."
        outlines["lime"] = case.ventricles
    draw = partial(draw_overlay, scan=case.scan, outlines=outlines)
    yield from panels(caption, {"Scan": None, **case.heatmaps}, draw)

    for explainer, heatmap in case.heatmaps.items():
        yield from _where_it_lies(case, explainer, heatmap)
    if case.stand_in:
        yield Paragraph(
            "This model has no gradients, so Grad-CAM passes through a linear head that imitates it."
        )


def _where_it_lies(case: Case, explainer: str, heatmap: np.ndarray) -> Iterator[Paragraph]:
    relevance = heatmap.clip(min=0)
    if np.ptp(relevance) == 0:
        yield Paragraph(f"The {explainer} map is empty: it points to nothing in this scan.")
        return
    places = {"the annotated region": case.region, "the ventricles": case.ventricles}
    for place, mask in places.items():
        if mask is not None:
            share = relevance[mask].sum() / relevance.sum()
            yield Paragraph(
                f"Of the {explainer} map, {share:.0%} lies in {place}, covering "
                f"{mask.mean():.0%} of the image."
            )
