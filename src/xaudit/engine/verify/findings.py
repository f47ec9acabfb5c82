"""Whether running a spec again gives the findings of a run."""

from collections.abc import Iterator
from math import isclose
from pathlib import Path

from xaudit.engine.audit import run_audit
from xaudit.engine.prepare import opened
from xaudit.record.finding import Finding
from xaudit.record.record import Record

TOLERANCE = 1e-4  # another processor may round differently
_MOST_SHOWN = 10


def changed_findings(record: Record, path: Path, data_folder: Path | None) -> Iterator[str]:
    """A sentence for each of the first few that differ. This runs the spec's code."""
    with opened(path, data_folder) as (spec, places):
        rerun = run_audit(
            spec, places, progress=None, use_cache=False, resume=False, scheduler=None
        )
    before = _by_name(record)
    after = _by_name(rerun)
    differing = [name for name in before | after if not _same(before.get(name), after.get(name))]
    for name in differing[:_MOST_SHOWN]:
        yield f"{name} was {_shown(before.get(name))}, and is {_shown(after.get(name))} on rerunning."
    if len(differing) > _MOST_SHOWN:
        yield f"{len(differing) - _MOST_SHOWN:,} more findings differ."


def _by_name(record: Record) -> dict[str, Finding]:
    """A flag counts as a finding that it is raised."""
    alike: dict[str, list[Finding]] = {}
    for flag in record.flags:
        name = f"The flag '{flag.kind}' ({flag.model}, {flag.cohort}, {flag.about})"
        alike.setdefault(name, []).append(Finding(metric=flag.kind, value=1))
    for finding in record.findings:
        where = dict(sorted(finding.where.items()))
        name = f"{finding.metric} ({finding.model}, {finding.cohort}, {where})"
        alike.setdefault(name, []).append(finding)

    named = {}
    for name, findings in alike.items():  # two of the user's checks may give the same measure
        for number, finding in enumerate(findings, start=1):
            named[name if number == 1 else f"{name}, number {number}"] = finding
    return named


def _shown(finding: Finding | None) -> str:
    if finding is None:
        return "absent"
    return finding.status if finding.value is None else str(finding.value)


def _same(first: Finding | None, second: Finding | None) -> bool:
    if first is None or second is None:
        return False
    for key, value in first:
        other = getattr(second, key)
        if isinstance(value, float) and isinstance(other, float):
            if not isclose(value, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
                return False
        elif value != other:
            return False
    return True
