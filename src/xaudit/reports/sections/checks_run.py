"""The table, in Methods, of the checks that ran and of those that did not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xaudit.errors import listing
from xaudit.record.finding import Status
from xaudit.record.record import CheckInfo, CheckRun, Record
from xaudit.reports.document import EMPTY_CELL, Table
from xaudit.reports.tables import sentence
from xaudit.verdicts.summary import name_of

# In the order of the table, so that the gravest are never the ones cut off.
_OUTCOMES: dict[Status, str] = {
    "ok": "Ran",
    "error": "Crashed",
    "undefined": "Gave no figure",
    "not_run": "Did not run",
}
_MAX_ROWS = 30  # about two thirds of a page
_TARGETS_NAMED = 3


@dataclass(frozen=True)
class _Ending:
    """How runs of a check ended. Checks with the same ending share a row."""

    status: Status
    reason: str


def checks_run(record: Record) -> Table:
    """One row for the checks that ran, and one for each reason why others did not."""
    names_by_ending: dict[_Ending, list[str]] = defaultdict(list)
    for check in record.results.checks:
        for ending in _endings(record, check):
            names_by_ending[ending].append(check.name.replace("_", " "))
    rows = [
        [outcome, ", ".join(sorted(names)), ending.reason]
        for status, outcome in _OUTCOMES.items()
        for ending, names in names_by_ending.items()
        if ending.status == status
    ]

    caption = "Which checks ran. That a check ran does not mean that the model passed it."
    notes = []
    if record.results.checks_inferred:
        caption += (
            " This run's folder does not list its checks, so the list is inferred, and holds only "
            "the checks that raise flags, each named for what it looks for."
        )
    if any(len(_worth_telling(check)) < len(check.runs) for check in record.results.checks):
        notes.append(
            "A check that ran is not listed again for explainers or cohorts that it does not "
            "apply to. Every run is in results.json."
        )
    if len(rows) > _MAX_ROWS:
        notes.append(f"{len(rows) - _MAX_ROWS:,} more reasons are in results.json.")
    return Table(
        caption, header=["Outcome", "Checks", "Reason"], rows=rows[:_MAX_ROWS], notes=notes
    )


def _endings(record: Record, check: CheckInfo) -> Iterator[_Ending]:
    runs_by_result: dict[tuple[Status, str | None], list[CheckRun]] = defaultdict(list)
    for run in _worth_telling(check):
        runs_by_result[run.status, run.reason].append(run)

    for (status, reason), runs in runs_by_result.items():
        if not reason:
            yield _Ending(status, EMPTY_CELL)
        elif len(runs_by_result) == 1:
            yield _Ending(status, sentence(reason))
        else:
            yield _Ending(status, f"For {_targets(record, runs)}: {reason}.")


def _worth_telling(check: CheckInfo) -> list[CheckRun]:
    """Its runs, but for those that only say that it applies elsewhere.

    A check of tables has nothing to say of a heatmap, nor one of transfer of the training cohort.
    A model that a check passed over altogether, as for want of an explainer, is told.
    """
    models_checked = {run.model for run in check.runs if run.status != "not_run"}
    if not models_checked:
        return check.runs

    def applies_elsewhere(run: CheckRun) -> bool:
        return run.status == "not_run" and ("explainer" in run.where or run.model in models_checked)

    return [run for run in check.runs if not applies_elsewhere(run)]


def _targets(record: Record, runs: Sequence[CheckRun]) -> str:
    targets = []
    for run in runs:
        owner = name_of(record, run.model, run.cohort) or "all models"
        targets.append(", ".join([owner, *map(str, run.where.values())]))
    return listing(dict.fromkeys(targets), most=_TARGETS_NAMED)
