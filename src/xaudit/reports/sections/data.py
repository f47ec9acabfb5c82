"""The cases and the models that were audited."""

from collections.abc import Iterator

from xaudit.errors import listing
from xaudit.record.record import CohortInfo, ModelInfo, Results, SetUpInfo
from xaudit.reports.document import EMPTY_CELL, Block, Paragraph, Table
from xaudit.reports.evidence import Evidence
from xaudit.verdicts.wording import counted

FEATURES_NAMED = 150


def data(evidence: Evidence) -> Iterator[Block]:
    results = evidence.record.results
    yield _flow_of_cases(results)
    for name, cohort in results.cohorts.items():
        if cohort.scans:
            yield Paragraph(f"The scans of cohort {name}: {cohort.scans}.")

    yield Table(
        "The models.",
        header=["Model", "What it is", "How it was tested", "Explainers"],
        rows=[
            [name, model.description, model.protocol, _explainers(model)]
            for name, model in results.models.items()
        ],
    )
    for name, model in results.models.items():
        if model.set_up is not None:
            yield Paragraph(_set_up(name, model.set_up))
    if results.features:
        count = counted(len(results.features), "feature")
        names = listing(results.features, most=FEATURES_NAMED)
        yield Paragraph(f"The models were given {count}: {names}.")


def _set_up(name: str, set_up: SetUpInfo) -> str:
    if set_up.confirmed_cases:
        cases = counted(set_up.confirmed_cases, "case")
        proof = (
            f"The set-up of '{name}' is confirmed: its scores are the vendor's own on {cases}, "
            f"to within {set_up.largest_difference:.1g}."
        )
    else:
        proof = (
            f"The set-up of '{name}' is unconfirmed: no scores of the vendor's were given as "
            "`reference`, so nothing proves that it ran here as it does for them."
        )
    sentences = [proof, *set_up.declared]
    if set_up.rests_on_assumptions:
        sentences.append("The following was assumed.")
    sentences += set_up.assumed
    return " ".join(sentences)


def _flow_of_cases(results: Results) -> Table:
    cohorts = results.cohorts.values()
    flows = [_counts_by_step(cohort) for cohort in cohorts]
    rows = []
    for step in flows[0]:
        counts = [flow[step] for flow in flows]
        if any(counts):
            rows.append([step, *(f"{count:,}" for count in counts)])
    for name in results.classes:
        row = [f"Cases of class {name}"]
        for cohort in cohorts:
            cases = cohort.class_cases[name]
            row.append(f"{cases:,} ({cases / cohort.cases:.0%})")
        rows.append(row)
    header = ["Cohort", *results.cohorts]
    return Table("The flow of cases.", header=header, rows=rows, numeric=len(cohorts))


def _counts_by_step(cohort: CohortInfo) -> dict[str, int]:
    left_out = {
        "Left out, without a label": cohort.unlabelled_rows,
        "Left out, without an image": cohort.imageless_rows,
        "Left out, to balance the classes": cohort.unsampled_cases,
    }
    return {
        "Read": cohort.cases + sum(left_out.values()),
        **left_out,
        "Cases": cohort.cases,
        "Subjects": cohort.subjects,
        "Cases with a region": cohort.regions or 0,
        "Empty cells among the inputs": cohort.missing_cells,
    }


def _explainers(model: ModelInfo) -> str:
    parts = [f"{explainer} ({method})" for explainer, method in model.explainers.items()]
    parts += [f"{explainer} read {listing(layers)}" for explainer, layers in model.layers.items()]
    if model.background:
        parts.append(f"background from {model.background}")
    return "; ".join(parts) or EMPTY_CELL
