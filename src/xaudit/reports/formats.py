"""The files that can be made from a run."""

from collections.abc import Callable, Mapping
from pathlib import Path

from xaudit.errors import InputError
from xaudit.record.outputs import Output, is_sealed, sealed
from xaudit.record.record import Record
from xaudit.reports.dossier import dossier
from xaudit.reports.model_card import model_card
from xaudit.reports.render import csv, html, markdown, pdf

FORMATS: dict[str, Callable[[Record, Mapping[str, object]], str | bytes]] = {
    "html": lambda record, declarations: html.render(dossier(record, declarations)),
    "pdf": lambda record, declarations: pdf.render(dossier(record, declarations)),
    "md": lambda record, declarations: markdown.render(dossier(record, declarations)),
    "card": lambda record, declarations: markdown.render(model_card(record, declarations)),
    "csv": lambda record, declarations: csv.render(record),
}


def render(record: Record, format: str, declarations: Mapping[str, object]) -> bytes:
    """The dossier as "html", "pdf" or "md", a model "card", or the findings as "csv"."""
    if format not in FORMATS:
        *others, last = FORMATS
        raise InputError(f"There is no format '{format}'. Choose {', '.join(others)} or {last}.")
    content = FORMATS[format](record, declarations)
    if isinstance(content, str):
        content = content.encode()
    if format == "csv":  # which has no comments, and is known by its header
        return content
    return sealed(content, "report")


def _is_report(path: Path) -> bool:
    return csv.has_own_header(path) or is_sealed(path, "report")


REPORT = Output("a report", _is_report)
