"""What checks found, as plain data that can be cached or sent between machines."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from xaudit.data.arrays import Ints
from xaudit.data.cohort import Cohort
from xaudit.record.finding import Curve, Finding, Flag
from xaudit.record.record import CheckRun


@dataclass(eq=False)
class Gathered:
    findings: list[Finding] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    runs: list[tuple[str, CheckRun]] = field(default_factory=list)  # with the check's name
    rows: list[tuple[str, pd.DataFrame]] = field(default_factory=list)  # with the table's name

    @property
    def crashed(self) -> bool:
        return any(finding.status == "error" for finding in self.findings)

    def add(self, output: Finding | Flag | Curve) -> None:
        if isinstance(output, Finding):
            self.findings.append(output)
        elif isinstance(output, Flag):
            self.flags.append(output)
        else:
            self.curves.append(output)

    def add_cases(
        self, table: str, cohort: Cohort, cases: Ints, columns: Mapping[str, Any]
    ) -> None:
        """A row for each case, which is known only by its running numbers."""
        identity = {"case": cases, "row": cohort.rows[cases], "subject": cohort.subjects[cases]}
        self.rows.append((table, pd.DataFrame({**identity, **columns})))

    def absorb(self, other: "Gathered") -> None:
        self.findings += other.findings
        self.flags += other.flags
        self.curves += other.curves
        self.runs += other.runs
        self.rows += other.rows
