"""A blocked flag passes only if it was looked for, and not raised."""

from collections import Counter
from collections.abc import Sequence

from xaudit.record.flags import flag_kinds
from xaudit.record.record import CheckRun, Record
from xaudit.verdicts.gate.outcome import Check
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.verdicts.gate.scope import Owner


def blocked_flag_check(kind: str, run: Record, ruling: Record, settings: GateSettings) -> Check:
    """Judge one kind of flag from `block`.

    Args:
        kind: The kind of flag.
        run: The run that is gated.
        ruling: The record whose acknowledgements count: the baseline, where there is one.
        settings: Its `[gate]` table.
    """
    excused = [flag.about for flag in ruling.flags if flag.kind == kind and flag.acknowledged]
    for flag in run.flags:
        if flag.kind == kind and flag.about not in excused:
            return Check("fail", kind, flag.message)

    checks = [check for check in run.results.checks if kind in check.flags]
    is_declared = bool(checks) or kind in flag_kinds()
    if not is_declared:
        checks = [check for check in run.results.checks if not check.declared]
        if _checks_named(ruling) - _checks_named(run):
            return Check("fail", kind, "A check of the baseline that may raise it is not run.")
    check_runs = [
        check_run for check in checks for check_run in check.runs if settings.gates(check_run.model)
    ]
    if not check_runs:
        return Check("fail", kind, "No check of this run looks for it.")

    finished = [check_run for check_run in check_runs if check_run.status == "ok"]
    unfinished = [check_run for check_run in check_runs if check_run.status != "ok"]
    for check_run in unfinished:
        # Any of the bare functions may be the one that raises it, so none may be left out.
        if check_run.status != "not_run" or not is_declared:
            return Check("fail", kind, f"Its check did not finish{_why(check_run)}")
    crashes = _crashes_of_bare_functions(run, settings)
    if crashes:
        return Check("fail", kind, f"A check that may raise it did not finish{_why(crashes[0])}")
    if not finished:
        return Check("fail", kind, f"Its check did not run: {unfinished[0].reason}.")
    return Check("pass", kind, " ".join(["It is not raised.", *_gaps(finished, unfinished)]))


def _checks_named(record: Record) -> Counter[str]:
    """The user's checks, as the record's spec names them."""
    tables = [record.manifest.spec.get(name, {}) for name in ("evaluation", "explanations")]
    return Counter(name for table in tables for name in table.get("checks", []))


def _crashes_of_bare_functions(run: Record, settings: GateSettings) -> list[CheckRun]:
    """They declare nothing, and so may raise a flag of any kind."""
    return [
        check_run
        for check in run.results.checks
        for check_run in check.runs
        if not check.declared and check_run.status == "error" and settings.gates(check_run.model)
    ]


def _gaps(finished: Sequence[CheckRun], skipped: Sequence[CheckRun]) -> list[str]:
    """A sentence for each place where no check of the flag had anything to look at."""
    covered = set(map(Owner.of, finished))
    return [
        f"Its check did not apply{_why(check_run)}"
        for check_run in skipped
        if Owner.of(check_run) not in covered
    ]


def _why(check_run: CheckRun) -> str:
    """The end of a sentence: what this run of a check was about, and its reason."""
    places = [
        f"{noun} '{name}'"
        for noun, name in Owner.of(check_run)._asdict().items()
        if name is not None
    ]
    if places:
        return f" for {', '.join(places)}: {check_run.reason}."
    return f": {check_run.reason}."
