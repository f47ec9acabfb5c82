"""When a model's predictions hold up."""

import math
from collections.abc import Iterator

from xaudit.record.finding import Finding
from xaudit.record.measures.calibration import (
    CALIBRATION_IN_THE_LARGE,
    CALIBRATION_SLOPE,
    NET_BENEFIT_GAIN,
)
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.fairness import EQUALISED_ODDS
from xaudit.record.measures.robustness import AUROC_LOSS
from xaudit.record.measures.transfer import AUROC_DROP
from xaudit.verdicts.criteria.criterion import (
    SIGNIFICANCE,
    Judgement,
    Outcome,
    Select,
    above,
    bounds,
    criterion,
    unchecked,
    within,
    worst,
)
from xaudit.verdicts.wording import figure, number

CHANCE_AUROC = 0.5
WEAK_AUROC = 0.6
IDEAL_SLOPE = 1
LEAST_SLOPE = 0.75
MOST_SLOPE = 1.33
IDEAL_INTERCEPT = 0
MOST_INTERCEPT = 0.3  # to either side
MOST_GAP = 0.1
MOST_NOISE_LOSS = 0.02
MOST_TRANSFER_LOSS = 0.05

_DIGITS = 2  # of slopes, intercepts and gaps
_NOISES = {"noise": "noise", "image_noise": "image noise"}  # by their key in `where`


@criterion(
    "Discrimination",
    f"The AUROC's interval lies above {CHANCE_AUROC}. It fails if it ends below {WEAK_AUROC} and "
    "does not.",
)
def discrimination(select: Select) -> Iterator[Judgement]:
    for auroc in select(AUROC):
        evidence = f"AUROC {figure(auroc)}"
        against_chance = above(auroc, CHANCE_AUROC)
        if auroc.status != "ok":
            yield unchecked(auroc)
        elif against_chance == "holds":
            yield Judgement("holds", f"Separates the classes better than chance: {evidence}.")
        elif against_chance == "fails":
            hint = "Is the score that of the other class?"
            yield Judgement("fails", f"Ranks the classes backwards: {evidence}. {hint}")
        elif above(auroc, WEAK_AUROC) == "fails":
            yield Judgement("fails", f"Does no better than chance: {evidence}.")
        else:
            yield Judgement("unknown", f"Cannot be told from chance: {evidence}.")


@criterion(
    "Calibration",
    f"The slope's interval lies within {LEAST_SLOPE} to {MOST_SLOPE}, and the intercept's within "
    f"±{MOST_INTERCEPT}. It fails if either is outside its range and differs from its ideal.",
)
def calibration(select: Select) -> Iterator[Judgement]:
    findings = []
    for measure in (CALIBRATION_SLOPE, CALIBRATION_IN_THE_LARGE):
        findings += select(measure) or select(measure, class_=...)
    if not findings:
        return
    outcome = worst(map(_calibrated, findings))
    deciding = next(finding for finding in findings if _calibrated(finding) == outcome)
    if deciding.status != "ok":
        yield unchecked(deciding)
        return
    openings = {
        "holds": "Predicted risks match observed rates",
        "fails": f"Predicted risks are {_miscalibration(deciding)}",
        "unknown": "Too few cases to rule out miscalibration",
    }
    yield Judgement(outcome, f"{openings[outcome]}: {_calibration_evidence(deciding)}.")


def _calibrated(finding: Finding) -> Outcome:
    if finding.metric == CALIBRATION_SLOPE.name:
        return within(finding, ideal=IDEAL_SLOPE, least=LEAST_SLOPE, most=MOST_SLOPE)
    return within(finding, ideal=IDEAL_INTERCEPT, least=-MOST_INTERCEPT, most=MOST_INTERCEPT)


def _miscalibration(finding: Finding) -> str:
    value = bounds(finding).value
    if finding.metric == CALIBRATION_IN_THE_LARGE.name:
        return "too high" if value < IDEAL_INTERCEPT else "too low"
    if value <= 0:
        return "unrelated or opposed to the outcome"
    return "too extreme" if value < IDEAL_SLOPE else "too cautious"


def _calibration_evidence(finding: Finding) -> str:
    if finding.metric == CALIBRATION_SLOPE.name:
        evidence = f"slope {figure(finding, _DIGITS)}, ideally {IDEAL_SLOPE}"
    else:
        evidence = f"intercept {figure(finding, _DIGITS)}, ideally {IDEAL_INTERCEPT}"
    if finding.where:
        evidence += f", for class '{finding.where['class']}'"
    return evidence


@criterion(
    "Net benefit", "At the decision threshold, it beats both treating everyone and treating no one."
)
def net_benefit(select: Select) -> Iterator[Judgement]:
    verbs = {"holds": "Beats", "fails": "Does not beat", "unknown": "Not shown to beat"}
    for gain in select(NET_BENEFIT_GAIN, threshold=...):
        if gain.status != "ok":
            yield unchecked(gain)
            continue
        outcome = above(gain, 0)
        rivals = f"treating everyone or no one at threshold {gain.where['threshold']:g}"
        yield Judgement(outcome, f"{verbs[outcome]} {rivals}: gain {figure(gain)}.")


@criterion(
    "Fairness",
    f"Every level can be judged, and the interval of the equalised-odds gap lies below {MOST_GAP}. "
    f"It fails if the gap is over {MOST_GAP} and larger than chance makes it (Holm-adjusted "
    f"p < {SIGNIFICANCE}).",
)
def fairness(select: Select) -> Iterator[Judgement]:
    # A finding without a group stands for a check that could not finish.
    yield from map(unchecked, select(EQUALISED_ODDS))
    yield from map(_fair_by_group, select(EQUALISED_ODDS, group=...))


def _fair_by_group(gap: Finding) -> Judgement:
    group = f"'{gap.where['group']}'"
    if gap.status != "ok":
        return unchecked(gap, f"By {group}, ")
    value, _, high = bounds(gap)
    evidence = f"gap {figure(gap, _DIGITS)}, where chance gives {number(gap.control, _DIGITS)}"
    beyond_chance = gap.p_adjusted is not None and gap.p_adjusted < SIGNIFICANCE
    if value > MOST_GAP and beyond_chance:
        return Judgement("fails", f"Error rates differ by {group}: {evidence}.")
    # A gap has a note where some levels could not be judged.
    if gap.note:
        evidence += f"; {gap.note}"
    elif high <= MOST_GAP:
        return Judgement("holds", f"Error rates are similar by {group}: {evidence}.")
    return Judgement("unknown", f"Unequal error rates by {group} are not ruled out: {evidence}.")


@criterion(
    "Robustness",
    f"Under the strongest noise, the interval of the AUROC lost lies below {MOST_NOISE_LOSS}. It "
    "fails if the loss is over that and differs from zero.",
)
def robustness(select: Select) -> Iterator[Judgement]:
    verbs = {
        "holds": "Withstands",
        "fails": "Is harmed by",
        "unknown": "Too few cases to rule out harm from",
    }
    # A finding without a noise stands for a check that could not finish.
    yield from map(unchecked, select(AUROC_LOSS))
    for key, noise in _NOISES.items():
        by_strength = {loss.where[key]: loss for loss in select(AUROC_LOSS, **{key: ...})}
        if not by_strength:
            continue
        strongest = max(by_strength, key=float)
        loss = by_strength[strongest]
        if loss.status != "ok":
            yield unchecked(loss)
            continue
        outcome = _loses_at_most(loss, MOST_NOISE_LOSS)
        evidence = f"AUROC lost {figure(loss)}"
        yield Judgement(outcome, f"{verbs[outcome]} {noise} of {strongest} SD: {evidence}.")


@criterion(
    "Transfer",
    f"On another cohort, the interval of the AUROC lost lies below {MOST_TRANSFER_LOSS}. It fails "
    "if the loss is over that and differs from zero.",
)
def transfer(select: Select) -> Iterator[Judgement]:
    verbs = {"holds": "Does as well", "fails": "Does worse", "unknown": "May do worse"}
    for drop in select(AUROC_DROP):
        if drop.status != "ok":
            yield unchecked(drop)
            continue
        outcome = _loses_at_most(drop, MOST_TRANSFER_LOSS)
        yield Judgement(outcome, f"{verbs[outcome]} on this cohort: AUROC lost {figure(drop)}.")


def _loses_at_most(loss: Finding, most: float) -> Outcome:
    return within(loss, ideal=0, least=-math.inf, most=most)
