"""Whether explanations are faithful, in the right place and stable, and what they point to."""

from collections.abc import Iterator

from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.explanations import (
    ATTRIBUTION_ERROR,
    BOX_ACCURACY,
    COHORT_CONSISTENCY,
    COMPLETENESS_ERROR,
    FAITHFULNESS,
    FAITHFULNESS_GAIN,
    FAITHFULNESS_OF_DISPLACED_MAP,
    FAITHFULNESS_OF_ONE_RANKING,
    FOLD_CONSISTENCY,
    IMPORTANCE,
    LOCALISATION,
    MDMC,
    MDMC_REFIT,
    MODALITY_SHARE,
    RANDOMISATION,
    RELEVANCE_MASS,
    STABILITY,
    STAND_IN_AGREEMENT,
)
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import (
    EXPLAINER_DIFFERENCE,
    GAIN,
    IN_ACCURACY,
    IN_F1,
    OF_CONTROL,
    REVERSED,
    Variant,
)
from xaudit.reports.document import Block, Paragraph
from xaudit.reports.evidence import Evidence, grouped
from xaudit.reports.plots.explanations import (
    draw_attributions,
    draw_cascade,
    draw_heatmap,
    draw_importance,
    draw_removal_by_case,
    draw_removal_of_features,
)
from xaudit.reports.plots.panels import panels
from xaudit.reports.tables import crossed, listed

_FEATURES_SHOWN = 12
_FAITHFULNESS = (
    FAITHFULNESS,
    FAITHFULNESS_OF_ONE_RANKING,
    FAITHFULNESS_OF_DISPLACED_MAP,
    FAITHFULNESS_GAIN,
    ATTRIBUTION_ERROR,
    COMPLETENESS_ERROR,
)
_QUANTUS_PREFIX = "quantus_"
# IoU and the pointing game speak for these, and a table has room for few columns.
_BREAKDOWNS_LEFT_OUT = (BOX_ACCURACY, RELEVANCE_MASS)


def explanations(evidence: Evidence) -> Iterator[Block]:
    yield from _faithfulness(evidence)
    yield from _localisation(evidence)
    yield from _importance(evidence)
    yield from _mdmc(evidence, MDMC, removal="masked")
    yield from _mdmc(evidence, MDMC_REFIT, removal="left out and the recipe refitted")
    yield from _stability(evidence)
    yield from _quantus(evidence)
    yield from _breakdowns(evidence)


def _faithfulness(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take(*_FAITHFULNESS, explainer=...)
    if findings:
        yield Paragraph(
            "An explanation is faithful if removing what it calls relevant moves the prediction, "
            "and removing the rest does not. That shows what the model uses, not what causes disease."
        )
    findings += evidence.take(FAITHFULNESS)  # of a model without an explainer, which says so
    yield from listed(evidence, "Faithfulness, case by case.", findings)
    yield from panels(
        "Removal in order of relevance. The further orange lies below blue, the more faithful.",
        _curve_of_each_explainer(evidence, "removal"),
        draw_removal_by_case,
        across=2,
    )
    yield from listed(
        evidence,
        "What each kind of input contributes, and how far a stand-in speaks for the real model.",
        evidence.take(MODALITY_SHARE, input=...) + evidence.take(STAND_IN_AGREEMENT),
    )


def _curve_of_each_explainer(evidence: Evidence, kind: str) -> dict[str, Curve]:
    return {evidence.title(curve, "explainer"): curve for curve in evidence.record.curves(kind)}


def _localisation(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take(*LOCALISATION, explainer=...)
    if any(finding.status == "ok" for finding in findings):
        yield Paragraph(
            "Overlap with an annotated region shows that a heatmap is plausible, not that it is "
            "faithful. It counts only where it beats maps that never saw the image."
        )
    yield from listed(evidence, "Localisation. The control is a fixed central blob.", findings)
    controls = _against_control_maps(evidence, OF_CONTROL)
    yield from crossed(evidence, "The same measures for maps that ignore the model.", controls)
    gains = _against_control_maps(evidence, GAIN)
    yield from crossed(evidence, "The heatmap minus each of those maps, case by case.", gains)
    yield from listed(
        evidence,
        "The share of relevance in each structure. The control is its share of the brain.",
        evidence.take(RELEVANCE_MASS, explainer=..., structure=...),
    )

    mean_maps = evidence.record.curves("mean_map")
    by_explainer = grouped(mean_maps, lambda curve: evidence.title(curve, "explainer"))
    for title, pictures in by_explainer.items():
        yield from panels(
            f"Mean heatmaps of {title}, beside any controls. Each is scaled to its own peak.",
            {str(picture.where["picture"]): picture for picture in pictures},
            draw_heatmap,
            across=6,
            height=1.8,
        )


def _against_control_maps(evidence: Evidence, variant: Variant) -> list[Finding]:
    """Under the names of the measures themselves, since the caption says which variant it is."""
    findings = []
    for measure in LOCALISATION:
        for finding in evidence.take(variant.of(measure), explainer=..., versus=...):
            findings.append(finding.replace(metric=measure.name))
    return findings


def _importance(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take(IMPORTANCE, explainer=..., feature=...)  # the largest come first
    rankings = grouped(findings, lambda finding: evidence.title(finding, "explainer"))
    yield from panels(
        "The most important features, with 95% intervals.",
        {title: ranking[:_FEATURES_SHOWN] for title, ranking in rankings.items()},
        draw_importance,
        across=2,
        height=2.7,
    )
    summaries = evidence.record.curves("attribution_summary")
    yield from panels(
        "SHAP summary, toward the class named last in each title. Each line spans the middle 80% of "
        "attributions among cases in one fifth of a feature's values, from low (blue) to high "
        "(red), or in one category (grey).",
        grouped(summaries, lambda curve: evidence.title(curve, "explainer", "class")),
        draw_attributions,
        across=2,
        height=3.2,
    )


def _mdmc(evidence: Evidence, mdmc: Measure, removal: str) -> Iterator[Block]:
    losses = [mdmc, IN_ACCURACY.of(mdmc), IN_F1.of(mdmc)]
    means = []
    for loss in losses:
        means += evidence.take(loss, GAIN.of(loss), REVERSED.of(loss), explainer=...)
    caption = f"The mean loss when the most important features are {removal}."
    yield from listed(evidence, caption, means)
    steps = evidence.take(*losses, explainer=..., k=...)
    yield from crossed(evidence, "The same loss, by the number of features removed.", steps)
    yield from panels(
        f"AUROC as features are {removal}, in order of importance.",
        _curve_of_each_explainer(evidence, mdmc.name),
        draw_removal_of_features,
        across=2,
    )


def _stability(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take(STABILITY, FOLD_CONSISTENCY, RANDOMISATION, explainer=...)
    findings += evidence.take(COHORT_CONSISTENCY, explainer=..., versus=...)
    yield from listed(
        evidence,
        "How alike an explanation stays. It should survive noise, another fold and another "
        "cohort; the control is its likeness to another case's. It should not survive scrambling.",
        findings,
    )
    stages = evidence.take(RANDOMISATION, explainer=..., scrambled=...)
    yield from panels(
        "Likeness to the original as weights are scrambled from the output down, with 95% bands.",
        grouped(stages, lambda stage: evidence.title(stage, "explainer")),
        draw_cascade,
        height=2.0,
    )


def _quantus(evidence: Evidence) -> Iterator[Block]:
    measures = [
        measure
        for measure in evidence.measures.values()
        if measure.name.startswith(_QUANTUS_PREFIX)
    ]
    yield from listed(evidence, "Metrics from Quantus.", evidence.take(*measures, explainer=...))


def _breakdowns(evidence: Evidence) -> Iterator[Block]:
    """Scores for each case, compared between explainers and between the levels of each group."""
    for measure in _BREAKDOWNS_LEFT_OUT:
        evidence.leave_out(EXPLAINER_DIFFERENCE.of(measure), explainer=..., versus=...)
        evidence.leave_out(measure, explainer=..., group=..., level=...)
    left_out = {measure.name for measure in _BREAKDOWNS_LEFT_OUT}
    measures = [
        measure
        for measure in evidence.measures.values()
        if measure.broken_down
        and measure.section == "explanations"
        and measure.name not in left_out
    ]

    differences = evidence.take(*map(EXPLAINER_DIFFERENCE.of, measures), explainer=..., versus=...)
    yield from listed(evidence, "Each explainer minus the other, on the same cases.", differences)
    for group in evidence.record.results.groups:
        findings = evidence.take(*measures, explainer=..., group=group, level=...)
        with_a_figure = {finding.metric for finding in findings if finding.status == "ok"}
        shown = [finding for finding in findings if finding.metric in with_a_figure]
        yield from crossed(evidence, f"Explanations by {group}.", shown)
