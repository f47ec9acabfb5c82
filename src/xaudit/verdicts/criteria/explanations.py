"""When a model's explanations hold up."""

from collections.abc import Callable, Iterator, Sequence

from xaudit.record.finding import Finding
from xaudit.record.measures.explanations import (
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_ONE_RANKING,
    IOU,
    IOU_GAIN,
    RANDOMISATION,
    STAND_IN_AGREEMENT,
)
from xaudit.record.measures.measure import Measure
from xaudit.verdicts.criteria.criterion import (
    Judgement,
    Outcome,
    Select,
    above,
    bounds,
    criterion,
    unchecked,
    worst,
)
from xaudit.verdicts.wording import figure, number

LEAST_FAITHFULNESS = 0.25  # of an explanation of a table
MOST_LIKENESS_AFTER_SCRAMBLING = 0.8
LEAST_STAND_IN_AGREEMENT = 0.8

_DIGITS = 2


@criterion(
    "Explanations",
    f"Faithfulness lies above {LEAST_FAITHFULNESS} and above one ranking for every case; a "
    "heatmap's, above 0 and above the same map displaced. It fails if it lies below either.",
)
def faithfulness(select: Select) -> Iterator[Judgement]:
    # A finding without an explainer says why none was checked.
    yield from map(unchecked, select(FAITHFULNESS))
    yield from _for_each_explainer(select, FAITHFULNESS, _faithful)


def _faithful(select: Select, finding: Finding) -> Judgement:
    verbs = {"holds": "reflects", "fails": "does not reflect", "unknown": "is not shown to reflect"}
    one_ranking = select(FAITHFULNESS_OF_ONE_RANKING, **finding.where)
    if one_ranking:
        floor = LEAST_FAITHFULNESS
        rivals = f"0 at random and {number(one_ranking[0].value, _DIGITS)} for one ranking for all"
    else:
        floor = 0
        rivals = f"{number(finding.control, _DIGITS)} for the same map displaced"
    gains = select(FAITHFULNESS_GAIN, **finding.where)
    outcome = worst([above(finding, floor), _beats_its_rival(gains)])
    evidence = f"faithfulness {figure(finding, _DIGITS)}, against {rivals}"
    return Judgement(outcome, f"{verbs[outcome]} what the model uses in each case: {evidence}.")


@criterion(
    "Localisation",
    "The heatmap's IoU with the region lies above a fixed central blob's. It fails if it lies below.",
)
def localisation(select: Select) -> Iterator[Judgement]:
    return _for_each_explainer(select, IOU, _localised)


def _localised(select: Select, iou: Finding) -> Judgement:
    verbs = {"holds": "beats", "fails": "does not beat", "unknown": "is not shown to beat"}
    outcome = _beats_its_rival(select(IOU_GAIN, **iou.where, versus="central blob"))
    evidence = f"IoU {figure(iou, _DIGITS)}, against {number(iou.control, _DIGITS)}"
    return Judgement(
        outcome, f"{verbs[outcome]} a central blob that ignores the image: {evidence}."
    )


@criterion(
    "Randomisation",
    "With all weights scrambled, the attributions' rank correlation with the original lies below "
    f"{MOST_LIKENESS_AFTER_SCRAMBLING}. It fails if it lies above.",
)
def randomisation(select: Select) -> Iterator[Judgement]:
    return _for_each_explainer(select, RANDOMISATION, _depends_on_weights)


def _depends_on_weights(select: Select, likeness: Finding) -> Judgement:
    _, low, high = bounds(likeness)
    evidence = f"correlation {figure(likeness, _DIGITS)} after they are scrambled."
    if high < MOST_LIKENESS_AFTER_SCRAMBLING:
        return Judgement("holds", f"depends on the network's weights: {evidence}")
    if low > MOST_LIKENESS_AFTER_SCRAMBLING:
        text = f"ignores the network's weights, and so explains nothing: {evidence}"
        return Judgement("fails", text)
    return Judgement("unknown", f"may ignore the network's weights: {evidence}")


@criterion(
    "Stand-in",
    f"Where Grad-CAM passes through a stand-in head, that calls over {LEAST_STAND_IN_AGREEMENT:.0%} "
    "of cases as the model does. It fails if it calls fewer.",
)
def stand_in(select: Select) -> Iterator[Judgement]:
    verbs = {"holds": "speaks", "fails": "does not speak", "unknown": "may not speak"}
    for agreement in select(STAND_IN_AGREEMENT):
        if agreement.status != "ok":
            yield unchecked(agreement)
            continue
        outcome = above(agreement, LEAST_STAND_IN_AGREEMENT)
        evidence = f"agreement {figure(agreement, _DIGITS)}"
        text = f"The head that Grad-CAM uses {verbs[outcome]} for the real model: {evidence}."
        yield Judgement(outcome, text)


def _for_each_explainer(
    select: Select, measure: Measure, judge: Callable[[Select, Finding], Judgement]
) -> Iterator[Judgement]:
    """`judge` gets each finding that has a figure. Its text follows the explainer's name."""
    for finding in select(measure, explainer=...):
        name = f"'{finding.where['explainer']}'"
        if finding.status == "ok":
            judgement = judge(select, finding)
            yield Judgement(judgement.outcome, f"{name} {judgement.text}")
        else:
            yield unchecked(finding, f"For {name}, ")


def _beats_its_rival(gains: Sequence[Finding]) -> Outcome:
    """Without the paired gain, which a crash may have cost, that is not known."""
    if not gains:
        return "unknown"
    return worst(above(gain, 0) for gain in gains)
