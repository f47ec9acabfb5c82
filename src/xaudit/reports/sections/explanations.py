"""The section about explanations."""

from collections.abc import Iterator
from itertools import product

from xaudit.record.measures.explanations import LOCALISATION
from xaudit.reports.document import Block, Paragraph
from xaudit.reports.evidence import Evidence
from xaudit.reports.plots import curves as plots
from xaudit.reports.plots.panels import panels
from xaudit.reports.sections.performance import grouped

_FEATURES_SHOWN = 12
MEASURES = [measure.name for measure in LOCALISATION]


def explanations(evidence: Evidence) -> Iterator[Block]:
    for part in (_faithfulness, _localisation, _importance, _mdmc, _stability, _breakdowns):
        yield from part(evidence)


def _removal(evidence: Evidence, kind: str, caption: str) -> Iterator[Block]:
    curves = {evidence.name(each, "explainer"): each for each in evidence.record.curves(kind)}
    yield from panels(caption, curves, plots.removal, across=2)


def _faithfulness(evidence: Evidence) -> Iterator[Block]:
    names = (
        "faithfulness",
        "faithfulness_of_one_ranking",
        "faithfulness_of_displaced_map",
        "faithfulness_gain",
        "attribution_error",
        "completeness_error",
    )
    if findings := evidence.take(*names, explainer=...):
        yield Paragraph(
            "An explanation is faithful if removing what it calls relevant moves the prediction, "
            "and removing the rest does not. That shows what the model uses, not what causes disease."
        )
    yield from evidence.listed("Faithfulness, case by case.", findings + evidence.take(names[0]))
    caption = (
        "Removal in order of relevance. The further orange lies below blue, the more faithful."
    )
    yield from _removal(evidence, "removal", caption)
    yield from evidence.listed(
        "What each kind of input contributes, and how far a stand-in speaks for the real model.",
        evidence.take("modality_share", input=...) + evidence.take("stand_in_agreement"),
    )


def _localisation(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take(*MEASURES, explainer=...)
    if any(each.status == "ok" for each in findings):
        yield Paragraph(
            "Overlap with an annotated region shows that a heatmap is plausible, not that it is "
            "faithful. It counts only where it beats maps that never saw the image."
        )
    yield from evidence.listed("Localisation. The control is a fixed central blob.", findings)
    for suffix, caption in (
        ("_of_control", "The same measures for maps that ignore the model."),
        ("_gain", "The heatmap minus each of those maps, case by case."),
    ):
        found = evidence.take(*(name + suffix for name in MEASURES), explainer=..., versus=...)
        yield from evidence.crossed(
            caption, [each.replace(metric=each.metric.removesuffix(suffix)) for each in found]
        )
    yield from evidence.listed(
        "The share of relevance in each structure. The control is its share of the brain.",
        evidence.take("relevance_mass", explainer=..., structure=...),
    )
    for name, maps in grouped(
        evidence.record.curves("mean_map"), lambda c: evidence.name(c, "explainer")
    ).items():
        pictures = {str(each.where["picture"]): each for each in maps}
        caption = f"Mean heatmaps of {name}, beside any controls. Each is scaled to its own peak."
        yield from panels(caption, pictures, plots.heatmap, across=6, height=1.8)


def _stability(evidence: Evidence) -> Iterator[Block]:
    take = evidence.take
    yield from evidence.listed(
        "How alike an explanation stays. It should survive noise, another fold and another "
        "cohort; the control is its likeness to another case's. It should not survive scrambling.",
        take("stability", "fold_consistency", "randomisation", explainer=...)
        + take("cohort_consistency", explainer=..., versus=...),
    )
    stages = grouped(
        take("randomisation", explainer=..., scrambled=...), lambda f: evidence.name(f, "explainer")
    )
    caption = (
        "Likeness to the original as weights are scrambled from the output down, with 95% bands."
    )
    yield from panels(caption, stages, plots.cascade, height=2.0)


def _breakdowns(evidence: Evidence) -> Iterator[Block]:
    quantus = dict.fromkeys(
        f.metric for f in evidence.record.findings if f.metric.startswith("quantus_")
    )
    yield from evidence.listed("Metrics from Quantus.", evidence.take(*quantus, explainer=...))
    scores = ("faithfulness", "iou", "pointing_game", "stability", "randomisation", *quantus)
    differences = evidence.take(
        *(f"{name}_difference" for name in scores), explainer=..., versus=...
    )
    yield from evidence.listed("Each explainer minus the other, on the same cases.", differences)
    for group in evidence.record.results.groups:
        found = evidence.take(*scores, explainer=..., group=group, level=...)
        judged = {each.metric for each in found if each.status == "ok"}
        yield from evidence.crossed(
            f"Explanations by {group}.", [each for each in found if each.metric in judged]
        )
    evidence.take(*MEASURES, explainer=..., group=..., level=...)  # left to results.json
    evidence.take(*(f"{name}_difference" for name in MEASURES), explainer=..., versus=...)


def _importance(evidence: Evidence) -> Iterator[Block]:
    findings = evidence.take("importance", explainer=..., feature=...)
    ranked = grouped(findings, lambda each: evidence.name(each, "explainer"))
    top = {name: features[:_FEATURES_SHOWN] for name, features in ranked.items()}
    caption = "The most important features, with 95% intervals."
    yield from panels(caption, top, plots.importance, across=2, height=2.7)
    curves = evidence.record.curves("attribution_summary")
    yield from panels(
        "SHAP summary, toward the class named last in each title. Each line spans the middle 80% of "
        "attributions among cases in one fifth of a feature's values, from low (blue) to high "
        "(red), or in one category (grey).",
        grouped(curves, lambda each: evidence.name(each, "explainer", "class")),
        plots.attributions,
        across=2,
        height=3.2,
    )


def _mdmc(evidence: Evidence) -> Iterator[Block]:
    for kind, how in (("mdmc", "masked"), ("mdmc_refit", "left out and the recipe refitted")):
        metrics = [kind + suffix for suffix in ("", "_accuracy", "_f1")]
        names = map("".join, product(metrics, ("", "_gain", "_reversed")))
        caption = f"The mean loss when the most important features are {how}."
        yield from evidence.listed(caption, evidence.take(*names, explainer=...))
        steps = evidence.take(*metrics, explainer=..., k=...)
        yield from evidence.crossed("The same loss, by the number of features removed.", steps)
        yield from _removal(evidence, kind, f"AUROC as features are {how}, in order of importance.")
