"""The parts of a report about the cohort's make-up, agreement, subgroups and training."""

from collections.abc import Iterator

from xaudit.reports.document import Block, Paragraph, Table
from xaudit.reports.evidence import Evidence
from xaudit.reports.plots import patterns as pattern_plots
from xaudit.reports.plots.panels import panels
from xaudit.reports.sections.performance import grouped
from xaudit.verdicts.wording import figure

_RULES_SHOWN, _RANKS_SHOWN = 15, 12
_AGREEMENTS = ("top_k_overlap", "rank_agreement", "sign_agreement", "signed_rank_agreement")


def cohort(evidence: Evidence) -> Iterator[Block]:
    results = evidence.record.results
    findings = evidence.take("feature_mean", feature=..., class_=...)
    findings += evidence.take("feature_share", feature=..., level=..., class_=...)
    for name, own in grouped(findings, lambda each: str(each.cohort)).items():
        rows: dict[str, dict[str, str]] = {}
        for each in own:
            row = f"{each.where['feature']}, " + (
                f"share with {each.where['level']}" if "level" in each.where else "mean"
            )
            rows.setdefault(row, {})[str(each.where["class"])] = figure(each, 2).replace(
                " (", "\n("
            )
        for start in range(0, len(results.classes), 4):
            classes = results.classes[start : start + 4]
            yield Table(
                f"The features of cohort {name}, by class, with 95% intervals.",
                ["Feature", *classes],
                [[row, *(cells.get(each, "–") for each in classes)] for row, cells in rows.items()],
                len(classes),
                [
                    "At most the first 40 features. Levels and classes with few subjects are not described."
                ],
            )
    matrices = {f"Cohort {each.cohort}": each for each in evidence.record.curves("correlation")}
    yield from panels(
        "Pearson correlations, from −1 (blue) to 1 (red).",
        matrices,
        pattern_plots.matrix,
        across=1,
        height=4.2,
    )

    found = evidence.take("support", "confidence", "lift", rule=..., class_=...)
    lifts = sorted(
        (each for each in found if each.metric == "lift"), key=lambda each: -(each.value or 0)
    )
    strongest = [
        each
        for lift in lifts[:_RULES_SHOWN]
        for each in found
        if (each.where, each.cohort) == (lift.where, lift.cohort)
    ]
    yield from evidence.crossed(
        "The association rules with the highest lift. The rest are in results.json.", strongest
    )


def training(evidence: Evidence) -> Iterator[Block]:
    curves = {evidence.name(each, "stage"): each for each in evidence.record.curves("training")}
    yield from panels(
        "Training curves of the first fold.", curves, pattern_plots.training, height=2.4
    )
    rows = [
        [name, cohort, str(number), "; ".join(f"{key}: {value}" for key, value in chosen.items())]
        for name, model in evidence.record.results.models.items()
        for cohort, folds in model.tuned.items()
        for number, chosen in enumerate(folds[:10], 1)
    ]
    if rows:
        yield Table(
            "What tuning chose, in up to ten folds.", ["Model", "Cohort", "Fold", "Choice"], rows
        )


def agreement(evidence: Evidence) -> Iterator[Block]:
    for scope, words in (({}, "on global importance"), ({"scope": "case"}, "case by case")):
        findings = evidence.take("spearman", "kendall", explainer=..., versus=..., **scope)
        findings += evidence.take(*_AGREEMENTS, explainer=..., versus=..., k=..., **scope)
        findings = [
            each.replace(
                where={"top" if k == "k" else k: v for k, v in each.where.items() if k != "scope"}
            )
            for each in findings
        ]
        yield from evidence.listed(
            f"Agreement between explainers, {words}. The control is chance.", findings
        )
    ranked = evidence.take("consensus_rank", feature=...)
    yield from evidence.listed(
        "The consensus of the models' tree importances.", ranked[:_RANKS_SHOWN]
    )
    matrices = {evidence.name(each): each for each in evidence.record.curves("attention")}
    caption = "Mean attention from each feature (row) to each feature (column). Redder is more."
    yield from panels(caption, matrices, pattern_plots.matrix, across=1, height=4.2)
    yield from evidence.listed(
        "What pushed misclassified cases to the wrong class. The control is the same among correct ones.",
        evidence.take("error_attribution", explainer=..., feature=...),
    )


def subgroups(evidence: Evidence) -> Iterator[Block]:
    take = evidence.take
    if headline := take("subgroups"):
        yield Paragraph(
            "Clusters count as subgroups only if they are tighter than in all 19 sets of data without any."
        )
    yield from evidence.listed("Subgroups found.", headline)
    quality = take(
        "subgroups", "silhouette", "purity", "cluster_stability", embedding=..., clustering=...
    )
    yield from evidence.listed("By method, and with each explainer alone.", quality)
    shares = take("subgroup_share", subgroup=...) + evidence.by_class(
        "subgroup_prevalence", subgroup=...
    )
    yield from evidence.crossed("The subgroups.", shares)
    profiles = take("subgroup_profile", subgroup=..., feature=...)
    as_columns = [
        f.replace(metric=f"Subgroup {f.where['subgroup']}", where={"feature": f.where["feature"]})
        for f in profiles
    ]
    for start in range(0, len(names := list(dict.fromkeys(each.metric for each in as_columns))), 4):
        part = [each for each in as_columns if each.metric in names[start : start + 4]]
        yield from evidence.crossed(
            "Their profiles, in standard deviations from the cohort's mean.", part
        )
    radars = grouped(
        profiles, lambda each: f"{evidence.name(each)}: subgroup {each.where['subgroup']}"
    )
    yield from panels(
        "The same profiles. The dotted ring is the cohort's mean.",
        radars,
        pattern_plots.radar,
        across=2,
    )
    maps = {evidence.name(each): each for each in evidence.record.curves("subgroup_map")}
    yield from panels(
        "The UMAP projection, binned. A larger dot holds more cases.",
        maps,
        pattern_plots.islands,
        across=2,
        height=3,
    )
