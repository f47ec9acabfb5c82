"""The sections about predictions."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from xaudit.record.finding import Curve, Finding
from xaudit.reports.document import Block, Paragraph
from xaudit.reports.evidence import Evidence
from xaudit.reports.plots import curves as plots
from xaudit.reports.plots.panels import panels

T = TypeVar("T")
GAPS = (
    "auroc_gap",
    "recall_gap",
    "false_positive_rate_gap",
    "equalised_odds",
    "f1_gap",
    "calibration_gap",
    "demographic_parity",
)
COMPARED = ("auroc", "average_precision", "accuracy", "f1", "brier")


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _task(evidence: Evidence, entry: Finding | Curve) -> str:
    """The class and cohort of a panel that holds a line for each model."""
    results = evidence.record.results
    cohort = f", cohort {entry.cohort}" if len(results.cohorts) > 1 else ""
    return f"Class {entry.where.get('class', results.classes[-1])}{cohort}"


def discrimination(evidence: Evidence) -> Iterator[Block]:
    record, take = evidence.record, evidence.take
    ranking = ("auroc", "auroc_hand_till", "average_precision")
    yield from evidence.listed("How well the scores rank the cases.", take(*ranking))
    tasks = grouped(record.curves("roc"), lambda curve: _task(evidence, curve))
    lines = {task: {str(each.model): each for each in curves} for task, curves in tasks.items()}
    yield from panels("ROC curves. The dotted line is chance.", lines, plots.roc, height=2.8)

    if len(record.results.classes) == 2:
        yield Paragraph(
            f"A case is called '{record.results.classes[1]}', the positive class, when its score "
            f"is {record.threshold:g} or more."
        )
    else:
        yield Paragraph("Each case is called its likeliest class. Rates are means over classes.")
    rates = ("recall", "specificity", "precision", "negative_predictive_value", "f1")
    ratios = ("positive_likelihood_ratio", "negative_likelihood_ratio")
    decisions = take("accuracy", "balanced_accuracy", *rates, *ratios)
    yield from evidence.listed("How good the decisions are.", decisions)
    stated = take("precision", "negative_predictive_value", prevalence=...)
    yield from evidence.listed("Predictive values at the stated prevalence.", stated)
    main = ("auroc", "recall", "specificity", "precision", "f1")
    yield from evidence.crossed("Each class against the rest.", take(*main, class_=...))
    yield from evidence.crossed("The mean over both classes.", take(*main, average=...))
    yield from evidence.crossed("Likelihood ratios by class.", take(*ratios, class_=...))
    matrices = grouped(record.curves("confusion"), evidence.name)
    caption = "Confusion matrices, in held-out predictions. Shading is the share of each row."
    yield from panels(caption, matrices, plots.confusion, height=2.2)

    # These follow from what is shown.
    implied = (*rates, *ranking, "false_positive_rate", "selection_rate")
    for where in ({}, {"class_": ...}, {"average": ...}, {"class_": ..., "predicted": ...}):
        take(*implied, "confusion", **where)


def calibration(evidence: Evidence) -> Iterator[Block]:
    by_class = ("calibration_slope", "calibration_in_the_large", "spiegelhalter_z")
    findings = evidence.by_class(*by_class, "calibration_bias")
    findings += evidence.take("ece", "brier", "log_loss")
    evidence.take("calibration_bias", class_=...)
    evidence.take("calibration_bias", average=...)
    yield from evidence.listed("Whether predicted risks come true.", findings)
    curves = {evidence.name(each, "class"): each for each in evidence.record.curves("calibration")}
    caption = "Calibration curves with 95% bands. A calibrated model follows the dotted line."
    yield from panels(caption, curves, plots.calibration)

    points = evidence.by_class("net_benefit", threshold=...)
    tasks = grouped(points, lambda point: _task(evidence, point))
    lines = {task: grouped(own, lambda point: str(point.model)) for task, own in tasks.items()}
    caption = "Decision curves with 95% bands. A model is of use where it is above the dotted line."
    yield from panels(caption, lines, plots.decision, height=3.2)
    gains = evidence.take("net_benefit_gain", threshold=...)
    used = [each for gain in gains[:1] for each in points if each.where == gain.where]
    yield from evidence.listed("Net benefit at the decision threshold.", used + gains)


def fairness(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.listed("Fairness.", evidence.take("equalised_odds"))
    for group in evidence.record.results.groups:
        level = {"group": group, "level": ...}
        main = evidence.take("auroc", "recall", "false_positive_rate", "f1", **level)
        yield from evidence.crossed(f"Performance by {group}.", main)
        evidence.take("accuracy", "brier", **level)  # left to results.json
        risks = ("calibration_slope", "calibration_in_the_large", "calibration_bias")
        findings = evidence.by_class(*risks, "selection_rate", **level)
        yield from evidence.crossed(f"Calibration by {group}.", findings)
        yield from evidence.listed(
            f"The largest gaps by {group}. The control is the gap that random groups would show.",
            evidence.take(*GAPS, group=group),
        )


def comparisons(evidence: Evidence) -> Iterator[Block]:
    differences = (f"{metric}_difference" for metric in COMPARED)
    yield from evidence.listed(
        "Each model minus the one it is set against, on the same cases.",
        evidence.take(*differences, versus=...) + evidence.take("cochran_q"),
    )
    yield from evidence.listed(
        "Tests across folds or cohorts, which also allow for the luck of the training set.",
        evidence.take("fold_auroc_difference", "wilcoxon", versus=...) + evidence.take("friedman"),
    )


def robustness(evidence: Evidence) -> Iterator[Block]:
    take, costs = evidence.take, ("auroc_loss", "accuracy_loss", "decisions_changed")
    yield from evidence.crossed(
        "The cost of Gaussian noise on continuous inputs, in their own standard deviations.",
        take(*costs, noise=...),
    )
    yield from evidence.crossed(
        "The cost of Gaussian noise on a sample of scans.", take(*costs, image_noise=...)
    )
    yield from evidence.crossed("The cost of inputs missing at random.", take(*costs, missing=...))
    yield from evidence.listed("From fold to fold.", take("auroc_spread") + take("auroc", fold=...))
    yield from evidence.listed(
        "Errors by confidence. The control is the error rate that the model itself promises.",
        take("error_rate", confidence=...) + take("confident_errors"),
    )
    yield from evidence.listed(
        "The kinds of case that fail most. The control is the overall error rate.",
        take("error_rate", feature=..., level=...),
    )


def transfer(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.listed(
        "What is lost on another cohort, against held-out cases of the training cohort.",
        evidence.take("auroc_drop", "balanced_accuracy_drop"),
    )
    shifts = sorted(evidence.take("cohort_shift", feature=...), key=lambda each: -(each.value or 0))
    yield from evidence.listed("How the cohorts differ.", evidence.take("label_shift") + shifts)
    yield from evidence.listed(
        "Reruns that are broken on purpose. With labels shuffled, anything above chance is leakage.",
        evidence.take("auroc", "accuracy", "auroc_inflation", "accuracy_inflation", rerun=...),
    )
