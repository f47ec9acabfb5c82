"""Whether the run meets the limits that its spec sets."""

from xaudit.record.record import Record
from xaudit.reports.document import EMPTY_CELL, Section, Table
from xaudit.verdicts.gate.gate import gate


def acceptance_section(record: Record) -> Section:
    rows = []
    for check in gate(record).checks:
        outcome = check.outcome if check.has_limit else EMPTY_CELL
        rows.append([check.name, outcome, check.detail])
    table = Table(
        "The spec's floors and ceilings, and their outcomes. Margins need a baseline, and are "
        "not tested here.",
        header=["Criterion", "Outcome", "Evidence"],
        rows=rows,
    )
    return Section("acceptance", "Acceptance criteria", [table])
