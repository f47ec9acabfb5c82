"""One self-contained page, with no scripts and no use of the network."""

from base64 import b64encode

import jinja2

from xaudit.reports.document import Document
from xaudit.verdicts.wording import printable


def render(document: Document) -> str:
    """The document, with its styles and figures inside it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable_if_text,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    return environment.get_template("report.html").render(document=document)


def _printable_if_text(value: object) -> object:
    return printable(value) if isinstance(value, str) else value
