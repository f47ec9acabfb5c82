"""Brings what an earlier release wrote up to what this one reads.

The first folders of format 1 list neither their checks nor their measures. The rules here state
what that release did, and so do not follow later changes to the checks.
"""

from dataclasses import replace

from xaudit.record import flags
from xaudit.record.measures import variants
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.measures.explanations import from_quantus
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.transfer import COHORT_SHIFT, LABEL_SHIFT
from xaudit.record.record import CheckInfo, CheckRun, CohortInfo, Manifest, Results

_CASES_FOR_A_LEAK = 20  # in each of two classes
# The endings of the measures that are not in the catalogue under their own name.
_VARIANTS = (
    variants.EXPLAINER_DIFFERENCE,
    variants.OF_CONTROL,
    variants.GAIN,
    variants.REVERSED,
    variants.IN_ACCURACY,
    variants.IN_F1,
)


def upgraded(results: Results, manifest: Manifest) -> Results:
    """The results with their checks and measures, where the folder left these out."""
    if "checks" in results.model_fields_set or not results.models:
        return results
    added = {
        "checks": _checks_of_flags(results, manifest) + _users_checks(results, manifest),
        "checks_inferred": True,
        "measures": _measures(results),
    }
    return results.model_copy(update=added)


def _measures(results: Results) -> list[Measure]:
    names = dict.fromkeys(finding.metric for finding in results.findings)
    known = filter(None, map(_measure_named, names))
    return [replace(measure, version=1) for measure in known]


def _measure_named(name: str) -> Measure | None:
    if name in catalogue():
        return catalogue()[name]
    for variant in _VARIANTS:
        if name.endswith(variant.suffix):
            base = _measure_named(name.removesuffix(variant.suffix))
            return None if base is None else variant.of(base)
    if name.startswith("quantus_") and name.isidentifier():
        return from_quantus(name.removeprefix("quantus_"))
    return None


def _checks_of_flags(results: Results, manifest: Manifest) -> list[CheckInfo]:
    """One check for each kind of flag that the run looked for."""
    kinds = {model.kind for model in results.models.values()}
    has_models = kinds != {"scores"}
    cohorts = results.cohorts.values()
    has_scans = any(cohort.scans for cohort in cohorts)
    has_subjects = all(flag.kind != flags.NO_SUBJECT_IDS.name for flag in results.flags)
    has_split = (
        "recipe" in kinds or len(results.cohorts) > 1 or bool(manifest.spec["data"].get("split"))
    )
    has_shift = any(finding.metric == LABEL_SHIFT.name for finding in results.findings)
    looked_for = {
        flags.NO_SUBJECT_IDS: True,
        flags.MISSING_LABELS: True,
        flags.MISSING_IMAGES: has_scans,
        flags.STRAY_REGIONS: any(cohort.regions is not None for cohort in cohorts),
        flags.SMALL_SAMPLE: True,
        flags.UNDERPOWERED: len(results.models) > 1,
        flags.LABEL_LEAK: has_models and any(map(_could_show_a_leak, cohorts)),
        flags.IDENTIFIER_FEATURE: has_models and bool(results.features),
        flags.CLASS_MISSING_FROM_FOLD: has_models,
        flags.FEATURES_BY_POSITION: "fitted" in kinds,
        flags.SUBJECT_OVERLAP: has_split and (has_subjects or has_scans),
        flags.NEAR_DUPLICATES: has_split and has_scans,
        flags.DUPLICATE_ROWS: has_split and not has_scans,
        flags.SHIFTED_COHORT: has_shift,
        flags.LEARNS_SHUFFLED_LABELS: any(
            finding.where.get("rerun") == "labels shuffled" for finding in results.findings
        ),
    }
    # A check that could not finish left one finding, under these names.
    failed_as = {
        flags.LABEL_LEAK: flags.LABEL_LEAK.name,
        flags.IDENTIFIER_FEATURE: flags.LABEL_LEAK.name,
        flags.SHIFTED_COHORT: COHORT_SHIFT.name,
        flags.LEARNS_SHUFFLED_LABELS: "leakage_rerun",
    }
    checks = []
    for kind, ran in looked_for.items():
        runs = _failed_runs(results, failed_as[kind]) if kind in failed_as else []
        if ran and not runs:
            runs = [CheckRun()]
        if runs:
            checks.append(CheckInfo(name=kind.name, flags=[kind.name], runs=runs))
    return checks


def _could_show_a_leak(cohort: CohortInfo) -> bool:
    large_classes = [cases for cases in cohort.class_cases.values() if cases >= _CASES_FOR_A_LEAK]
    return len(large_classes) >= 2


def _users_checks(results: Results, manifest: Manifest) -> list[CheckInfo]:
    """All of them as one, since each was a bare function that could emit anything."""
    if not manifest.spec["evaluation"].get("checks"):
        return []
    names = {finding.metric for finding in results.findings if finding.metric.startswith("check ")}
    runs = [run for name in sorted(names) for run in _failed_runs(results, name)]
    return [CheckInfo(name="your own checks", declared=False, runs=runs or [CheckRun()])]


def _failed_runs(results: Results, metric: str) -> list[CheckRun]:
    return [
        CheckRun(
            model=finding.model,
            cohort=finding.cohort,
            status=finding.status,
            reason=finding.reason,
        )
        for finding in results.findings
        if finding.metric == metric and finding.status != "ok"
    ]
