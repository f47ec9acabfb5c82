"""What the Python interface returns."""

import os
from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from xaudit.errors import InputError
from xaudit.record import folder
from xaudit.record.record import Record
from xaudit.verdicts.summary import Summary, summarise

PathLike = str | os.PathLike[str]


class Result(Record):
    """A run's record. Printed, it gives the summary; in a notebook, the report."""

    @classmethod
    def of(cls, record: Record) -> "Result":
        return cls(record.results, record.manifest, record.tables)

    def summary(self) -> Summary:
        return summarise(self)

    def to_html(self) -> str:
        from xaudit.reports import contents
        from xaudit.reports.render import html

        return html.render(contents.compose(self))

    def save(self, out: PathLike, *, overwrite: bool = False) -> None:
        folder.write(self, self.to_html(), Path(out), overwrite=overwrite)

    def report(
        self,
        out: PathLike,
        format: str | None = None,
        declarations: PathLike | Mapping[str, Any] | None = None,
    ) -> None:
        """Write the dossier as "html", "pdf" or "md", a model "card", or the findings as "csv"."""
        from xaudit.engine.spec import read_toml
        from xaudit.reports import dossier
        from xaudit.reports.render import html, plain

        format = format or Path(out).suffix[1:].lower()
        declared = (
            declarations
            if isinstance(declarations, Mapping)
            else read_toml(Path(declarations))
            if declarations
            else {}
        )
        if format == "pdf":
            from xaudit.reports.render import pdf

            content = pdf.render(dossier.dossier(self, declared))
        elif format in ("html", "md"):
            content = (html.render if format == "html" else plain.markdown)(
                dossier.dossier(self, declared)
            ).encode()
        elif format in ("card", "csv"):
            content = (
                plain.csv(self)
                if format == "csv"
                else plain.markdown(dossier.model_card(self, declared))
            ).encode()
        else:
            raise InputError(f"There is no format '{format}'. Choose html, pdf, md, card or csv.")
        folder.write_beside(Path(out), content)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        page = escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'


def load(run: PathLike) -> Result:
    """Open a run folder. No code in it is run."""
    return Result.of(folder.read(Path(run)))


def finish(work: Callable[[], Record], out: PathLike | None, overwrite: bool) -> Result:
    """Do the work, if its result can be kept where it is wanted."""
    if out is not None:
        folder.check_destination(Path(out), overwrite=overwrite)
    result = Result.of(work())
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result
