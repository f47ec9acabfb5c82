"""When a model holds up. Each rule has three outcomes, since not knowing is never a pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from xaudit.record.finding import Finding
from xaudit.verdicts.wording import figure, number

Outcome = Literal["holds", "fails", "unknown"]
Judgement = tuple[Outcome, str]
Select = Callable[..., list[Finding]]  # Record.select, for one model and cohort

SLOPE = (0.75, 1.33)
INTERCEPT = (-0.3, 0.3)
GAP = 0.1
NOISE_LOSS = 0.02
DROP = 0.05


@dataclass(frozen=True)
class Criterion:
    topic: str
    rule: str
    judge: Callable[[Select], Iterator[Judgement]]


def criterion(
    topic: str, rule: str
) -> Callable[[Callable[[Select], Iterator[Judgement]]], Criterion]:
    return lambda judge: Criterion(topic, rule, judge)


def bounds(finding: Finding) -> tuple[float, float, float]:
    assert finding.value is not None and finding.low is not None and finding.high is not None
    return finding.value, finding.low, finding.high


def within(finding: Finding, ideal: float, least: float, most: float) -> Outcome:
    """Holds if the interval lies in the range; fails if it excludes the ideal and the value does not."""
    if finding.status != "ok":
        return "unknown"
    value, low, high = bounds(finding)
    if least <= low and high <= most:
        return "holds"
    return "fails" if not (low <= ideal <= high or least <= value <= most) else "unknown"


def above(finding: Finding, floor: float) -> Outcome:
    if finding.status != "ok":
        return "unknown"
    _, low, high = bounds(finding)
    return "holds" if low > floor else "fails" if high <= floor else "unknown"


def worst(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=["fails", "unknown", "holds"].index)


def unchecked(finding: Finding, lead: str = "") -> Judgement:
    text = f"{lead}{finding.reason}."
    return "unknown", text if lead else text[0].upper() + text[1:]


@criterion(
    "Discrimination",
    "The AUROC's interval lies above 0.5. It fails if it ends below 0.6 and does not.",
)
def discrimination(select: Select) -> Iterator[Judgement]:
    for found in select("auroc"):
        if found.status != "ok":
            yield unchecked(found)
        elif above(found, 0.5) == "holds":
            yield "holds", f"Separates the classes better than chance: AUROC {figure(found)}."
        elif above(found, 0.5) == "fails":
            yield (
                "fails",
                f"Ranks the classes backwards: AUROC {figure(found)}. Is the score that of the other class?",
            )
        elif above(found, 0.6) == "fails":
            yield "fails", f"Does no better than chance: AUROC {figure(found)}."
        else:
            yield "unknown", f"Cannot be told from chance: AUROC {figure(found)}."


def _miscalibration(found: Finding) -> str:
    value = bounds(found)[0]
    if found.metric != "calibration_slope":
        return "too high" if value < 0 else "too low"
    if value <= 0:
        return "unrelated or opposed to the outcome"
    return "too extreme" if value < 1 else "too cautious"


@criterion(
    "Calibration",
    f"The slope's interval lies within {SLOPE[0]} to {SLOPE[1]}, and the intercept's within "
    f"±{INTERCEPT[1]}. It fails if either is outside its range and differs from its ideal.",
)
def calibration(select: Select) -> Iterator[Judgement]:
    judged = [
        (within(found, ideal, *allowed), found)
        for name, ideal, allowed in [
            ("calibration_slope", 1, SLOPE),
            ("calibration_in_the_large", 0, INTERCEPT),
        ]
        for found in select(name) or select(name, class_=...)
    ]
    if not judged:
        return
    outcome = worst([each for each, _ in judged])
    found = next(found for each, found in judged if each == outcome)
    if found.status != "ok":
        yield unchecked(found)
        return
    is_slope = found.metric == "calibration_slope"
    evidence = f"{'slope' if is_slope else 'intercept'} {figure(found, 2)}, ideally {is_slope:d}"
    evidence += f", for class '{found.where['class']}'" if found.where else ""
    if outcome == "fails":
        yield outcome, f"Predicted risks are {_miscalibration(found)}: {evidence}."
    elif outcome == "holds":
        yield outcome, f"Predicted risks match observed rates: {evidence}."
    else:
        yield outcome, f"Too few cases to rule out miscalibration: {evidence}."


@criterion(
    "Net benefit", "At the decision threshold, it beats both treating everyone and treating no one."
)
def net_benefit(select: Select) -> Iterator[Judgement]:
    for found in select("net_benefit_gain", threshold=...):
        outcome = above(found, 0)
        verb = {"holds": "Beats", "fails": "Does not beat", "unknown": "Not shown to beat"}[outcome]
        threshold = found.where["threshold"]
        yield (
            outcome,
            f"{verb} treating everyone or no one at threshold {threshold}: gain {figure(found)}.",
        )


@criterion(
    "Fairness",
    f"Every level can be judged, and the interval of the equalised-odds gap lies below {GAP}. It "
    f"fails if the gap is over {GAP} and larger than chance makes it (Holm-adjusted p < 0.05).",
)
def fairness(select: Select) -> Iterator[Judgement]:
    yield from map(unchecked, select("equalised_odds"))
    for found in select("equalised_odds", group=...):
        group = f"'{found.where['group']}'"
        if found.status != "ok":
            yield unchecked(found, f"By {group}, ")
            continue
        value, _, high = bounds(found)
        gap = f"gap {figure(found, 2)}, where chance gives {number(found.control, 2)}"
        if value > GAP and (found.p_adjusted or 1) < 0.05:
            yield "fails", f"Error rates differ by {group}: {gap}."
        elif high <= GAP and not found.note:
            yield "holds", f"Error rates are similar by {group}: {gap}."
        else:
            unjudged = f"; {found.note}" if found.note else ""
            yield "unknown", f"Unequal error rates by {group} are not ruled out: {gap}{unjudged}."


@criterion(
    "Robustness",
    f"Under the strongest noise, the interval of the AUROC lost lies below {NOISE_LOSS}. It fails "
    "if the loss is over that and differs from zero.",
)
def robustness(select: Select) -> Iterator[Judgement]:
    yield from map(unchecked, select("auroc_loss"))
    for kind in ("noise", "image_noise"):
        if not (losses := select("auroc_loss", **{kind: ...})):
            continue
        found = max(losses, key=lambda each: float(each.where[kind]))
        if found.status != "ok":
            yield unchecked(found)
            continue
        outcome = within(found, 0, -1, NOISE_LOSS)
        verbs = {"holds": "Withstands", "fails": "Is harmed by"}
        verb = verbs.get(outcome, "Too few cases to rule out harm from")
        yield (
            outcome,
            f"{verb} {kind.replace('_', ' ')} of {found.where[kind]} SD: AUROC lost {figure(found)}.",
        )


@criterion(
    "Transfer",
    f"On another cohort, the interval of the AUROC lost lies below {DROP}. It fails if the loss "
    "is over that and differs from zero.",
)
def transfer(select: Select) -> Iterator[Judgement]:
    for found in select("auroc_drop"):
        if found.status != "ok":
            yield unchecked(found)
            continue
        outcome = within(found, 0, -1, DROP)
        verb = {"holds": "Does as well", "fails": "Does worse", "unknown": "May do worse"}[outcome]
        yield outcome, f"{verb} on this cohort: AUROC lost {figure(found)}."
