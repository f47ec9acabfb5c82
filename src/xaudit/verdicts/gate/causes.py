"""What a record says about why a finding is not there."""

from typing import NamedTuple

from xaudit.record.finding import Finding, Where
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.record import CheckRun, Record
from xaudit.verdicts.gate.scope import Owner, Scope


class Cause(NamedTuple):
    """Why a finding is missing, as far as the record says."""

    reason: str | None = None
    finding: Finding | None = None  # the one that gives this reason

    def sentence(self, opening: str) -> str:
        if self.reason is None:
            return f"{opening}."
        return f"{opening}: {self.reason}."


def cause_of_absence(scope: Scope, run: Record, owner: Owner) -> Cause:
    """From a broader finding that has no figure, or else from the checks of this measure."""
    failed = failed_findings(scope, run, owner)
    if failed:
        return Cause(failed[0].reason, failed[0])
    check_runs = runs_of_checks(scope, run, owner)
    for check_run in check_runs:
        if check_run.status in ("error", "undefined"):
            return Cause(check_run.reason)
    # Where one check gave the measure, it is beside the point that another did not apply.
    if not has_measure(scope, run, owner):
        for check_run in check_runs:
            if check_run.status == "not_run":
                return Cause(check_run.reason)
    return Cause()


def failed_findings(scope: Scope, run: Record, owner: Owner) -> list[Finding]:
    """Those without a figure that are broad enough to stand for what the rule names."""
    return [
        finding
        for finding in run.findings
        if finding.metric == scope.metric
        and finding.status != "ok"
        and owner.overlaps(Owner.of(finding))
        and not scope.is_broader_than(finding)
        and finding.is_narrowed_to(_shared_part(scope.rule.where, finding.where))
    ]


def _shared_part(where: Where, other: Where) -> Where:
    return {key: value for key, value in where.items() if key in other}


def runs_of_checks(scope: Scope, run: Record, owner: Owner) -> list[CheckRun]:
    """The runs, for this owner, of the checks that can give the rule's measure."""
    checks = [check for check in run.results.checks if scope.metric in check.measures]
    is_declared = checks or run.measure(scope.metric) or scope.metric in catalogue()
    if not is_declared:
        checks = [check for check in run.results.checks if not check.declared]
    return [
        check_run
        for check in checks
        for check_run in check.runs
        if owner.overlaps(Owner.of(check_run))
    ]


def has_measure(scope: Scope, run: Record, owner: Owner) -> bool:
    """Whether the owner has any finding of the rule's measure, however it is narrowed."""
    return any(
        finding.metric == scope.metric and owner.overlaps(Owner.of(finding))
        for finding in run.findings
    )
