"""The sections about the audit itself: its data, methods, limits and provenance."""

from collections.abc import Iterator, Mapping
from typing import Any

from xaudit.errors import listing
from xaudit.record.record import CohortInfo
from xaudit.reports import glossary
from xaudit.reports.document import Block, Paragraph, Table
from xaudit.reports.evidence import Evidence
from xaudit.verdicts.criteria.registry import CRITERIA
from xaudit.verdicts.summary import SEVERITIES, name_of
from xaudit.verdicts.wording import counted

_FEATURES_NAMED = 150


def _flow(cohort: CohortInfo) -> dict[str, int]:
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


def data(evidence: Evidence) -> Iterator[Block]:
    results = evidence.record.results
    cohorts = results.cohorts.values()
    flows = [_flow(cohort) for cohort in cohorts]
    steps = [step for step in flows[0] if any(flow[step] for flow in flows)]
    rows = [[step, *(f"{flow[step]:,}" for flow in flows)] for step in steps]
    for name in results.classes:
        counts = ((cohort.class_cases[name], cohort.cases) for cohort in cohorts)
        rows.append([f"Cases of class {name}", *(f"{n:,} ({n / of:.0%})" for n, of in counts)])
    yield Table("The flow of cases.", ["Cohort", *results.cohorts], rows, len(cohorts))
    for name, cohort in results.cohorts.items():
        if cohort.scans:
            yield Paragraph(f"The scans of cohort {name}: {cohort.scans}.")

    rows = []
    for name, model in results.models.items():
        explainers = "; ".join(f"{name} ({how})" for name, how in model.explainers.items())
        explainers += "".join(
            f"; {by} read {listing(layers)}" for by, layers in model.layers.items()
        )
        explainers += f"; background from {model.background}" if model.background else ""
        rows.append([name, model.description, model.protocol, explainers or "–"])
    yield Table("The models.", ["Model", "What it is", "How it was tested", "Explainers"], rows)
    if features := results.features:
        named = listing(features, _FEATURES_NAMED)
        yield Paragraph(f"The models were given {counted(len(features), 'feature')}: {named}.")


def limitations(evidence: Evidence) -> Iterator[Block]:
    record = evidence.record
    rows = [
        [
            SEVERITIES[flag.severity],
            name_of(record, flag.model, flag.cohort) or "all",
            flag.message + (f" Acknowledged: {flag.acknowledged}" if flag.acknowledged else ""),
        ]
        for flag in record.flags
    ]
    if rows:
        yield Table("Flags raised by the checks.", ["Severity", "About", "What was found"], rows)
    kinds = {model.kind for model in record.results.models.values()}
    if kinds != {"recipe"}:
        yield Paragraph(
            "A fitted model or a file of predictions is taken as given. The audit cannot tell "
            "whether these cases were used to train it or to choose its threshold."
        )
    yield Paragraph(
        "The figures hold for people like these, measured and labelled in the same way. Leaks are "
        "sought one column at a time, so one that needs several columns, or a feature recorded "
        "after the diagnosis that is only moderately predictive, is not seen."
    )


def methods(evidence: Evidence) -> Iterator[Block]:
    record = evidence.record
    resamples = record.manifest.spec["evaluation"]["resamples"]
    yield Paragraph(
        "The subject is the unit: splits, intervals and tests treat one person's cases as one. "
        f"Intervals are 95%. Those from the bootstrap use the standard error of {resamples:,} "
        "resamples of subjects, on the logit scale for a figure between 0 and 1. A control is what "
        "chance, or the ideal, would give on the same cases. A figure that the cases cannot give "
        "is marked undefined, with the reason, and never counts as a pass."
    )
    yield Table(
        "When the summary says that a model holds up. Anything between the two outcomes is "
        "unsettled. These limits are xaudit's conventions, not a regulator's.",
        ["Check", "Rule"],
        [[each.topic, each.rule] for each in CRITERIA],
    )
    used = {glossary.stem(each.metric) for each in record.findings}
    rows = [entry for metric, entry in glossary.entries().items() if metric in used]
    yield Table("Definitions.", ["Measure", "Definition"], rows)


def provenance(evidence: Evidence) -> Iterator[Block]:
    record, manifest = evidence.record, evidence.record.manifest
    rows = [
        ["Created", manifest.created],
        ["Seed", str(manifest.seed)],
        ["Software", ", ".join(f"{name} {each}" for name, each in manifest.versions.items())],
        ["Hardware", ", ".join(f"{name} {each}" for name, each in manifest.hardware.items())],
        *([f"SHA-256 of {role}", digest] for role, digest in manifest.inputs.items()),
        *([f"Digest of cohort {name}", c.digest] for name, c in record.results.cohorts.items()),
    ]
    yield Table("Where this run came from.", ["Item", "Value"], rows)
    spec = {key: each for key, each in manifest.spec.items() if isinstance(each, Mapping)}
    rows = [[name, text] for name, table in spec.items() if (text := _settings(table))]
    yield Table("Its settings, defaults included.", ["Table", "Settings"], rows)


def _settings(value: Any) -> str:
    if isinstance(value, Mapping):
        given = ((key, each) for key, each in value.items() if each not in (None, [], {}))
        return "; ".join(
            f"{key}: ({_settings(each)})"
            if isinstance(each, Mapping)
            else f"{key}: {_settings(each)}"
            for key, each in given
        )
    return (
        ", ".join(map(_settings, value[:_FEATURES_NAMED]))
        if isinstance(value, list)
        else str(value)
    )


def remainder(evidence: Evidence) -> Iterator[Block]:
    yield from evidence.listed("Findings that no other section shows.", evidence.unshown())
