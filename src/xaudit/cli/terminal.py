"""Progress bars, the closing summary, and errors without tracebacks."""

import errno
import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from xaudit.errors import InputError
from xaudit.verdicts.wording import for_console, one_line

if TYPE_CHECKING:
    from xaudit.engine.result import Result
    from xaudit.verdicts.gate.gate import Gate
    from xaudit.verdicts.summary import Summary

_STYLES = {"warning": "yellow", "fails": "red", "holds": "green", "unknown": "none"}
_GATE_STYLES = {"pass": "green", "fail": "red"}


@contextmanager
def _printing() -> Iterator[None]:
    """A log on a full disk must not end in exit status 1, which says that a check failed."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EPIPE:  # the reader has seen enough, which typer handles
            raise
        with suppress(OSError):
            typer.echo(f"Error: The output cannot be written: {error.strerror}.", err=True)
        # Python would try once more as it exits, and then choose a status of its own.
        sys.stdout = sys.stderr = io.StringIO()
        raise typer.Exit(2) from error


@_printing()
def say(text: str, *, err: bool = False) -> None:
    typer.echo(for_console(text.expandtabs(4)), err=err)


def _line(text: str) -> Text:
    """Users' text, in which neither rich nor the terminal finds any markup."""
    return Text(for_console(one_line(text)))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), err=True)


@contextmanager
def reporting_errors(debug: bool = False) -> Iterator[None]:
    """Bad input becomes a message and exit status 2, unless `debug` asks for the traceback."""
    log = logging.getLogger("xaudit")
    handler = _Warnings()
    log.setLevel(logging.DEBUG if debug else logging.WARNING)
    log.addHandler(handler)
    try:
        yield
    except (InputError, OSError) as error:
        if debug:
            raise
        say(f"Error: {error}", err=True)
        raise typer.Exit(2) from error
    finally:
        log.removeHandler(handler)


@contextmanager
def _bars() -> Iterator[Callable[[str, int, int], None]]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    tasks: dict[str, TaskID] = {}
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(for_console(one_line(stage)))
            bars.update(tasks[stage], completed=done, total=total)
            if done == total:
                bars.remove_task(tasks.pop(stage))
            if not console.is_terminal and done == 0:
                say(f"{one_line(stage)} ...", err=True)

        yield advance


def auditing(work: "Callable[..., Result]", out: Path, debug: bool = False) -> None:
    """Call `work(progress)` under progress bars, print its summary, and set the exit status."""
    with reporting_errors(debug), _bars() as progress:
        result = work(progress)
    _show_summary(result.summary())
    say(f"\nReport: {out / 'report.html'}")
    if result.crashed or result.refuted:
        raise typer.Exit(1)


@_printing()
def _show_summary(summary: "Summary") -> None:
    console = Console()
    if summary.description:
        console.print(Text(f"\n{for_console(summary.description)}"))
    console.print()
    console.print(_line(summary.headline), style="bold")
    for outcome, heading, statements in summary.sections():
        console.print(Text(f"\n{heading}", f"bold {_STYLES[outcome]}"))
        rows = Table.grid(padding=(0, 1))
        rows.add_column(no_wrap=True)
        rows.add_column(overflow="fold")
        for statement in statements:
            rows.add_row(" -", _line(str(statement)))
        console.print(rows)


@_printing()
def show_gate(gate: "Gate") -> None:
    """As a table in a terminal, and as plain lines in a build's log."""
    console = Console()
    if not console.is_terminal:
        say(repr(gate))
        return
    rows = Table("Outcome", "Check", "Detail", box=None, pad_edge=False)
    for column in rows.columns:
        column.overflow = "fold"
    for check in gate.checks:
        outcome = Text(check.outcome, _GATE_STYLES.get(check.outcome, "yellow"))
        rows.add_row(outcome, _line(check.name), _line(check.detail))
    console.print(rows)
    say("\n".join([*map(one_line, gate.notes), f"Gate: {gate.outcome}"]))
