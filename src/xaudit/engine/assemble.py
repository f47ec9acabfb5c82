"""What the checks found becomes a record."""

from collections.abc import Iterable, Mapping
from typing import get_args

import numpy as np
import pandas as pd

from xaudit.data.arrays import count
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import Reading
from xaudit.data.pooling import codes_to_write
from xaudit.data.regions.region import digest_of
from xaudit.engine.gathered import Gathered
from xaudit.engine.registry import Registry
from xaudit.record.finding import Finding, Flag, Severity
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.measures.measure import Measure
from xaudit.record.record import CheckInfo, CohortInfo, Manifest, ModelInfo, Record, Results


def assemble(
    *,
    cohort: Cohort,
    models: dict[str, ModelInfo],
    registry: Registry,
    gathered: Gathered,
    manifest: Manifest,
    acknowledged: Mapping[str, str],
) -> Record:
    """`acknowledged` holds the spec's reasons for accepting flags, by "kind" or "kind:about"."""
    _add_cases(gathered, cohort)
    findings = _in_order(gathered.findings, registry.measures)
    reported = dict.fromkeys(finding.metric for finding in findings)
    flags = [_acknowledge(flag, acknowledged) for flag in gathered.flags]
    results = Results(
        classes=list(cohort.classes),
        features=list(cohort.table),
        groups={name: list(column.cat.categories) for name, column in cohort.groups.items()},
        cohorts={name: _describe(cohort, name) for name in cohort.sources.categories},
        models=models,
        checks=_checks(registry, gathered),
        measures=[registry.measures[name] for name in reported if name in registry.measures],
        findings=findings,
        flags=sorted(flags, key=lambda flag: get_args(Severity).index(flag.severity)),
        curves=gathered.curves,
    )
    parts: dict[str, list[pd.DataFrame]] = {}
    for table, rows in gathered.rows:
        parts.setdefault(table, []).append(rows)
    tables = {table: pd.concat(rows, ignore_index=True) for table, rows in parts.items()}
    return Record(results, manifest, tables)


def _add_cases(gathered: Gathered, cohort: Cohort) -> None:
    columns = {"cohort": cohort.sources.astype(str), "label": cohort.labels}
    for name, column in cohort.groups.items():
        columns[f"group_{name}"] = codes_to_write(column.array, cohort.subjects)
    gathered.add_cases("cases", cohort, np.arange(len(cohort)), columns)


def _in_order(findings: Iterable[Finding], measures: Mapping[str, Measure]) -> list[Finding]:
    """In the order of the catalogue, so that it does not depend on which check ran first."""
    places = {name: place for place, name in enumerate(catalogue())}
    for measure in measures.values():
        if measure.base in places:
            places.setdefault(measure.name, places[measure.base])
    return sorted(findings, key=lambda finding: places.get(finding.metric, len(places)))


def _checks(registry: Registry, gathered: Gathered) -> list[CheckInfo]:
    """Each check, with how each of its runs ended. One that had no target here has no runs."""
    by_name = {
        check.name: CheckInfo(
            name=check.name,
            measures=[measure.name for measure in check.measures],
            flags=list(check.flags),
            declared=check.declared,
        )
        for check in registry.checks
    }
    for name, run in gathered.runs:
        by_name[name].runs.append(run)
    return list(by_name.values())


def _acknowledge(flag: Flag, reasons: Mapping[str, str]) -> Flag:
    reason = reasons.get(f"{flag.kind}:{flag.about}") or reasons.get(flag.kind)
    return flag.model_copy(update={"acknowledged": reason})


def _describe(cohort: Cohort, name: str) -> CohortInfo:
    part = cohort.take(cohort.cases_of(name))
    class_cases = np.bincount(part.labels, minlength=len(part.classes))
    info = CohortInfo(
        cases=len(part),
        subjects=count(part.subjects),
        class_cases=dict(zip(part.classes, class_cases.tolist(), strict=True)),
        unlabelled_rows=part.unlabelled.get(name, 0),
        imageless_rows=part.imageless.get(name, 0),
        unsampled_cases=part.unsampled.get(name, 0),
        missing_cells=int(part.table.isna().to_numpy().sum()),
        digest=part.digest(),
    )
    if part.scans is not None:
        info.scans = _describe_scans(part.scans)
    if part.regions is not None:
        info.regions = len([region for region in part.regions if region])
        info.region_digest = digest_of(part.regions)
    if part.structures:
        info.atlas_digest = digest_of(part.structures.values())
    return info


def _describe_scans(scans: np.ndarray) -> str:
    sizes = {scan.shape[1:] for scan in scans}
    if len(sizes) == 1:
        facts = [" × ".join(map(str, min(sizes)))]
    else:
        facts = [f"{len(sizes)} sizes"]
    if any(scan.slice is not None for scan in scans):
        facts.append("slices of volumes")
    if any(len(size) == 3 for size in sizes):
        facts.append("volumes, of which a 2-D model sees the middle slice")
    white = scans[0].reading.white
    if white != Reading.white:
        facts.append(f"16-bit, with {white:,} as white")
    return "; ".join(facts)
