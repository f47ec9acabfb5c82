"""What the Python interface returns."""

import os
from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any, Literal

from xaudit.record import folder
from xaudit.record.record import Record
from xaudit.verdicts.summary import Summary, summarise

PathLike = str | os.PathLike[str]


class Result(Record):
    """A run's record. Printed, it gives the summary; in a notebook, the report.

    Example:
        >>> import xaudit
        >>> result = xaudit.score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        >>> result.finding("recall", class_=1).value
        0.5
        >>> findings = result.to_frame()
        >>> result.save("run")
        >>> result.report("dossier.md")
    """

    @classmethod
    def of(cls, record: Record) -> "Result":
        """The same `record`, with the methods that show and save it."""
        return cls(record.results, record.manifest, record.tables)

    def summary(self) -> Summary:
        """What holds up, what does not, and what could not be checked."""
        return summarise(self)

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        from xaudit.reports import contents
        from xaudit.reports.render import html

        return html.render(contents.compose(self))

    def save(self, out: PathLike, *, overwrite: bool = False) -> None:
        """Write the run folder.

        Args:
            out: The folder. It appears whole or not at all.
            overwrite: Whether to replace an earlier run there.
        """
        folder.write(self, self.to_html(), Path(out), overwrite=overwrite)

    def report(
        self,
        out: PathLike,
        format: Literal["html", "pdf", "md", "card", "csv"] | None = None,
        declarations: PathLike | Mapping[str, Any] | None = None,
    ) -> None:
        """Write the dossier, a model card or the findings.

        Args:
            out: The file. It replaces only an earlier report that nobody has edited.
            format: "html", "pdf" or "md" for the dossier, "card" for a model card in Markdown, or
                "csv" for the findings. By default, the ending of `out`.
            declarations: The intended use and so on, as a TOML file or a dict.
        """
        from xaudit.engine.spec import read_toml
        from xaudit.reports.formats import REPORT, render

        REPORT.check(Path(out))
        if isinstance(declarations, str | os.PathLike):
            declarations = read_toml(Path(declarations))
        content = render(self, format or Path(out).suffix[1:].lower(), declarations or {})
        REPORT.write(Path(out), content)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        page = escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'


def as_record(run: Record | PathLike) -> Record:
    """A result as it is, or the record in a run folder."""
    return run if isinstance(run, Record) else folder.read(Path(run))


def finish(work: Callable[[], Record], out: PathLike | None, overwrite: bool) -> Result:
    """Do the work, if its result can be kept where it is wanted."""
    if out is None:
        return Result.of(work())
    folder.check_destination(Path(out), overwrite=overwrite)
    result = Result.of(work())
    result.save(out, overwrite=overwrite)
    return result
