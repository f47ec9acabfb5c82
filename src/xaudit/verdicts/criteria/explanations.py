"""When an explanation holds up."""

from collections.abc import Iterator

from xaudit.record.finding import Finding
from xaudit.verdicts.criteria.predictions import (
    Judgement,
    Select,
    above,
    bounds,
    criterion,
    unchecked,
    worst,
)
from xaudit.verdicts.wording import figure, number

FAITHFULNESS = 0.25
SURVIVES = 0.8
IMITATES = 0.8


def _known(
    select: Select, metric: str, judgements: list[Judgement]
) -> Iterator[tuple[str, Finding]]:
    """Each explainer's name and finding. One without a figure goes among the `judgements`."""
    for found in select(metric, explainer=...):
        name = f"'{found.where['explainer']}'"
        if found.status == "ok":
            yield name, found
        else:
            judgements.append(unchecked(found, f"For {name}, "))


@criterion(
    "Explanations",
    f"Faithfulness lies above {FAITHFULNESS} and above one ranking for every case; a heatmap's, above "
    "0 and above the same map displaced. It fails if it lies below either.",
)
def faithfulness(select: Select) -> Iterator[Judgement]:
    said = list(map(unchecked, select("faithfulness")))
    verbs = {"holds": "reflects", "fails": "does not reflect", "unknown": "is not shown to reflect"}
    for name, found in _known(select, "faithfulness", said):
        (gain,) = select("faithfulness_gain", **found.where)
        floor, rival = 0.0, f"{number(found.control, 2)} for the same map displaced"
        for shared in select("faithfulness_of_one_ranking", **found.where):
            floor, rival = (
                FAITHFULNESS,
                f"0 at random and {number(shared.value, 2)} for one ranking for all",
            )
        outcome = worst([above(found, floor), above(gain, 0)])
        text = f"{name} {verbs[outcome]} what the model uses in each case: faithfulness {figure(found, 2)}"
        said.append((outcome, f"{text}, against {rival}."))
    yield from said


@criterion(
    "Localisation",
    "The heatmap's IoU with the region lies above a fixed central blob's. It fails if it lies below.",
)
def localisation(select: Select) -> Iterator[Judgement]:
    said: list[Judgement] = []
    verbs = {"holds": "beats", "fails": "does not beat", "unknown": "is not shown to beat"}
    for name, found in _known(select, "iou", said):
        (gain,) = select("iou_gain", **found.where, versus="central blob")
        outcome = above(gain, 0)
        text = (
            f"{name} {verbs[outcome]} a central blob that ignores the image: IoU {figure(found, 2)}"
        )
        said.append((outcome, f"{text}, against {number(found.control, 2)}."))
    yield from said


@criterion(
    "Randomisation",
    f"With all weights scrambled, the attributions' rank correlation with the original lies below "
    f"{SURVIVES}. It fails if it lies above.",
)
def randomisation(select: Select) -> Iterator[Judgement]:
    said: list[Judgement] = []
    for name, found in _known(select, "randomisation", said):
        _, low, high = bounds(found)
        evidence = f"correlation {figure(found, 2)} after they are scrambled."
        if high < SURVIVES:
            said.append(("holds", f"{name} depends on the network's weights: {evidence}"))
        elif low > SURVIVES:
            said.append(
                (
                    "fails",
                    f"{name} ignores the network's weights, and so explains nothing: {evidence}",
                )
            )
        else:
            said.append(("unknown", f"{name} may ignore the network's weights: {evidence}"))
    yield from said


@criterion(
    "Stand-in",
    f"Where Grad-CAM passes through a stand-in head, that calls over {IMITATES:.0%} of cases as the "
    "model does. It fails if it calls fewer.",
)
def stand_in(select: Select) -> Iterator[Judgement]:
    verbs = {"holds": "speaks", "fails": "does not speak", "unknown": "may not speak"}
    for found in select("stand_in_agreement"):
        outcome = above(found, IMITATES)
        text = (
            f"The head that Grad-CAM uses {verbs[outcome]} for the real model: agreement "
            f"{figure(found, 2)}."
        )
        yield (outcome, text) if found.status == "ok" else unchecked(found)


def __getattr__(name: str) -> object:
    if name != "CRITERIA":
        raise AttributeError(name)
    from xaudit.verdicts.criteria.registry import CRITERIA

    return CRITERIA
