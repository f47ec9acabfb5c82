"""The findings that no section has a table for, such as those of a user's checks."""

from collections.abc import Iterator

from xaudit.record.finding import Finding
from xaudit.reports.document import Block
from xaudit.reports.evidence import Evidence, grouped
from xaudit.reports.tables import listed


def left_over(evidence: Evidence, section: str) -> Iterator[Block]:
    """Those whose measure declares this section, in a table for each measure."""
    by_measure = grouped(_untaken(evidence, section), lambda finding: finding.metric)
    for metric, findings in by_measure.items():
        yield from listed(evidence, f"{evidence.label(metric)}.", findings)


def further_findings(evidence: Evidence) -> Iterator[Block]:
    """Those whose measure declares no section, or has no declaration."""
    findings = _untaken(evidence, section=None)
    yield from listed(evidence, "Findings that no other section shows.", findings)


def _untaken(evidence: Evidence, section: str | None) -> list[Finding]:
    sections = {name: measure.section for name, measure in evidence.measures.items()}
    return [finding for finding in evidence.untaken() if sections.get(finding.metric) == section]
