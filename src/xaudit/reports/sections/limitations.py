"""The flags that were raised, and what an audit cannot see."""

from collections.abc import Iterator

from xaudit.record.finding import Flag
from xaudit.record.record import Record
from xaudit.reports.document import Block, Paragraph, Table
from xaudit.reports.evidence import Evidence
from xaudit.verdicts.summary import SEVERITIES, name_of


def limitations(evidence: Evidence) -> Iterator[Block]:
    record = evidence.record
    if record.flags:
        yield Table(
            "Flags raised by the checks.",
            header=["Severity", "About", "What was found"],
            rows=[_row(record, flag) for flag in record.flags],
        )
    if any(model.kind != "recipe" for model in record.results.models.values()):
        yield Paragraph(
            "A fitted model or a file of predictions is taken as given. The audit cannot tell "
            "whether these cases were used to train it or to choose its threshold."
        )
    yield Paragraph(
        "The figures hold for people like these, measured and labelled in the same way. Leaks are "
        "sought one column at a time, so one that needs several columns, or a feature recorded "
        "after the diagnosis that is only moderately predictive, is not seen."
    )


def _row(record: Record, flag: Flag) -> list[str]:
    about = name_of(record, flag.model, flag.cohort) or "all"
    message = flag.message
    if flag.acknowledged:
        message += f" Acknowledged: {flag.acknowledged}"
    return [SEVERITIES[flag.severity], about, message]
