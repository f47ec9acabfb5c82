"""The files that can be made from a run."""

from collections.abc import Mapping
from typing import Any

from xaudit.errors import InputError
from xaudit.record.record import Record
from xaudit.reports import dossier
from xaudit.reports.render import html, plain


def render(record: Record, format: str, declarations: Mapping[str, Any]) -> bytes:
    """The dossier as "html", "pdf" or "md", a model "card", or the findings as "csv"."""
    if format == "pdf":
        from xaudit.reports.render import pdf

        return pdf.render(dossier.dossier(record, declarations))
    if format == "html":
        return html.render(dossier.dossier(record, declarations)).encode()
    if format == "md":
        return plain.markdown(dossier.dossier(record, declarations)).encode()
    if format == "card":
        return plain.markdown(dossier.model_card(record, declarations)).encode()
    if format == "csv":
        return plain.csv(record).encode()
    raise InputError(f"There is no format '{format}'. Choose html, pdf, md, card or csv.")
