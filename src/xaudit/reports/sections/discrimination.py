"""How well the scores rank the cases, and how good the decisions are."""

from collections.abc import Iterator

from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    AUROC_HAND_TILL,
    AVERAGE_PRECISION,
    BALANCED_ACCURACY,
    CONFUSION,
    F1,
    FALSE_POSITIVE_RATE,
    NEGATIVE_LIKELIHOOD_RATIO,
    NEGATIVE_PREDICTIVE_VALUE,
    POSITIVE_LIKELIHOOD_RATIO,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SPECIFICITY,
)
from xaudit.record.record import Record, Threshold
from xaudit.reports.document import Block, Paragraph
from xaudit.reports.evidence import Evidence, grouped
from xaudit.reports.plots.discrimination import draw_confusion, draw_roc
from xaudit.reports.plots.panels import panels
from xaudit.reports.tables import crossed, listed

_SOURCES = {
    "stated for the model": "The spec sets this threshold for the model.",
    "stated for the audit": "This threshold was set for the whole audit.",
    "own": "This threshold is the model's own.",
    "default": "This is the default threshold, since none was given.",
}
_RANKING = (AUROC, AUROC_HAND_TILL, AVERAGE_PRECISION)
_RATES = (RECALL, SPECIFICITY, PRECISION, NEGATIVE_PREDICTIVE_VALUE, F1)
_RATIOS = (POSITIVE_LIKELIHOOD_RATIO, NEGATIVE_LIKELIHOOD_RATIO)
_BY_CLASS = (AUROC, RECALL, SPECIFICITY, PRECISION, F1)


def discrimination(evidence: Evidence) -> Iterator[Block]:
    yield from _ranking(evidence)
    yield from _decisions(evidence)

    # What remains of these follows from the tables and confusion matrices above.
    implied = (*_RANKING, *_RATES, FALSE_POSITIVE_RATE, SELECTION_RATE, CONFUSION)
    evidence.leave_out(*implied)
    evidence.leave_out(*implied, class_=...)
    evidence.leave_out(*implied, average=...)
    evidence.leave_out(*implied, class_=..., predicted=...)


def _ranking(evidence: Evidence) -> Iterator[Block]:
    yield from listed(evidence, "How well the scores rank the cases.", evidence.take(*_RANKING))
    curves = grouped(evidence.record.curves("roc"), evidence.class_title)
    yield from panels("ROC curves. The dotted line is chance.", curves, draw_roc, height=2.8)


def _decisions(evidence: Evidence) -> Iterator[Block]:
    yield _decision_rule(evidence.record)
    overall = evidence.take(ACCURACY, BALANCED_ACCURACY, *_RATES, *_RATIOS)
    yield from listed(evidence, "How good the decisions are.", overall)
    at_prevalence = evidence.take(PRECISION, NEGATIVE_PREDICTIVE_VALUE, prevalence=...)
    yield from listed(evidence, "Predictive values at the stated prevalence.", at_prevalence)

    by_class = evidence.take(*_BY_CLASS, class_=...)
    yield from crossed(evidence, "Each class against the rest.", by_class)
    averaged = evidence.take(*_BY_CLASS, average=...)
    yield from crossed(evidence, "The mean over both classes.", averaged)
    ratios = evidence.take(*_RATIOS, class_=...)
    yield from crossed(evidence, "Likelihood ratios by class.", ratios)

    yield from panels(
        "Confusion matrices, in held-out predictions. Shading is the share of each row.",
        grouped(evidence.record.curves("confusion"), evidence.title),
        draw_confusion,
        height=2.2,
    )


def _decision_rule(record: Record) -> Paragraph:
    classes = record.results.classes
    if len(classes) != 2:
        return Paragraph("Each case is called its likeliest class. Rates are means over classes.")
    opening = f"A case is called '{classes[1]}', the positive class, when its score"
    by_model = {name: _at_least(record.threshold_of(name)) for name in record.results.models}
    distinct = set(by_model.values())
    if len(distinct) == 1:
        return Paragraph(f"{opening} is {distinct.pop()}")
    sentences = [f"For '{name}' that is {text}" for name, text in by_model.items()]
    return Paragraph(" ".join([f"{opening} reaches the model's threshold.", *sentences]))


def _at_least(threshold: Threshold) -> str:
    if not threshold.by_fold:
        return f"{threshold.value:g} or more. {_SOURCES[threshold.source]}"
    chosen = [value for values in threshold.by_fold.values() for value in values]
    return (
        f"at least what the recipe chose in that case's fold, from {min(chosen):.3g} to "
        f"{max(chosen):.3g}. Net benefit is judged at the median of the folds."
    )
