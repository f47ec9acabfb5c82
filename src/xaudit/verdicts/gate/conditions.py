"""Whether two runs put the same questions to the same cases, and so can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xaudit.record.record import Record
from xaudit.verdicts.gate.pairing import has_only_scores, pairing_units

_TABLES_OF_SETTINGS = ("protocol", "evaluation", "explanations")
# These add findings, or set how finely an interval is drawn. They move no figure.
_HARMLESS_SETTINGS = {
    "resamples",
    "checks",
    "rules",
    "subgroups",
    "refit",
    "prevalence",
    "meaningful_difference",
    "shap_error",
}


@dataclass(frozen=True)
class _Condition:
    name: str
    value: object
    shown: bool = True  # False for a digest or the like, which would tell a reader nothing


def differences(run: Record, baseline: Record) -> Iterator[str]:
    """Each reason why the two cannot be compared. What only one of them has is none."""
    in_run = {condition.name: condition.value for condition in _conditions(run)}
    for condition in _conditions(baseline):
        name = condition.name
        if name not in in_run or in_run[name] == condition.value:
            continue
        if condition.shown:
            yield f"{name} is {in_run[name]}, but {condition.value} in the baseline"
        else:
            yield f"{name} differ"


def _conditions(record: Record) -> Iterator[_Condition]:
    results = record.results
    only_scores = has_only_scores(record)
    yield _Condition("the kind of run", "predictions" if only_scores else "models")
    yield _Condition("`seed`", record.manifest.seed)
    yield _Condition("the list of cohorts", sorted(results.cohorts))
    yield _Condition("the list of classes", results.classes)
    for table in _TABLES_OF_SETTINGS:
        for key, value in record.manifest.spec.get(table, {}).items():
            if key not in _HARMLESS_SETTINGS:
                yield _Condition(f"`{table}.{key}`", value)
    yield _Condition("the list of features", sorted(results.features))

    for name, cohort in results.cohorts.items():
        yield _Condition(f"the number of cases in '{name}'", cohort.cases)
        yield _Condition(f"the regions of '{name}'", cohort.region_digest, shown=False)
        if cohort.atlas_digest:
            structures = f"the structures of the atlas of '{name}'"
            yield _Condition(structures, cohort.atlas_digest, shown=False)
        if not only_scores:
            cases = f"the cases of '{name}' (their values, labels, images or subjects)"
            yield _Condition(cases, cohort.digest, shown=False)
    if only_scores:
        yield _Condition("the subjects or their labels", _labelled_units(record), shown=False)

    for name, model in results.models.items():
        yield _Condition(f"the protocol of '{name}'", model.protocol)
        yield _Condition(f"the background rows of '{name}'", model.background_digest, shown=False)


def _labelled_units(record: Record) -> list[list[int]]:
    """Each case's subject and label, in an order that does not depend on the file's."""
    cases = record.tables["cases"]
    units = pairing_units(record, cases)
    labels = cases["label"].to_numpy()
    order = np.lexsort([labels, units])
    return [units[order].tolist(), labels[order].tolist()]
