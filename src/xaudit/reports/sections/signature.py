"""Room for a reviewer to sign a dossier."""

from xaudit.record.record import Record
from xaudit.reports.document import Paragraph, Section, Table

# Two lines, wide enough to write in.
_BLANK = "\N{NO-BREAK SPACE}" * 40 + "\n\N{NO-BREAK SPACE}"


def signature_section(record: Record) -> Section:
    statement = Paragraph(
        "I have reviewed this dossier, which was made from the run whose manifest has the "
        f"digest {record.manifest.digest}."
    )
    form = Table(
        "To be filled in by the reviewer.",
        header=["Field", "Entry"],
        rows=[[field, _BLANK] for field in ("Name", "Role", "Date", "Signature")],
    )
    return Section("signature", "Review", [statement, form])
