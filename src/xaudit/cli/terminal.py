"""Progress bars, the closing summary, and errors without tracebacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from xaudit.errors import InputError
from xaudit.verdicts.wording import printable

if TYPE_CHECKING:
    from xaudit.engine.result import Result
    from xaudit.verdicts.gate.gate import Gate

_STYLES = {"warning": "yellow", "fails": "red", "holds": "green", "unknown": "none"}


def say(text: str, *, err: bool = False) -> None:
    typer.echo(printable(text.expandtabs(4)), err=err)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), err=True)


@contextmanager
def reporting_errors(debug: bool = False) -> Iterator[None]:
    log, handler = logging.getLogger("xaudit"), _Warnings()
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
                tasks[stage] = bars.add_task(printable(stage))
            bars.update(tasks[stage], completed=done, total=total)
            if done == total:
                bars.remove_task(tasks.pop(stage))
            if not console.is_terminal and done == 0:
                say(f"{stage} ...", err=True)

        yield advance


def auditing(work: "Callable[..., Result]", out: Path, debug: bool = False) -> None:
    with reporting_errors(debug), _bars() as progress:
        result = work(progress)
    console, summary = Console(), result.summary()
    if summary.description:
        console.print(Text(f"\n{printable(summary.description)}"))
    console.print(Text(f"\n{printable(summary.headline)}", "bold"))
    for outcome, heading, statements in summary.sections():
        console.print(Text(f"\n{heading}", f"bold {_STYLES[outcome]}"))
        rows = Table.grid(padding=(0, 1))
        rows.add_column(no_wrap=True)
        rows.add_column(overflow="fold")
        for statement in statements:
            rows.add_row(" -", Text(printable(str(statement))))
        console.print(rows)
    say(f"\nReport: {out / 'report.html'}")
    if result.crashed or result.refuted:
        raise typer.Exit(1)


def show_gate(gate: "Gate") -> None:
    rows, console = Table("Outcome", "Check", "Detail", box=None, pad_edge=False), Console()
    for column in rows.columns:
        column.overflow = "fold"
    for each in gate.checks:
        colour = {"pass": "green", "fail": "red"}.get(each.outcome, "yellow")
        rows.add_row(
            Text(each.outcome, colour), Text(printable(each.name)), Text(printable(each.detail))
        )
    if console.is_terminal:
        console.print(rows)
        say("\n".join([*gate.notes, f"Gate: {gate.outcome}"]))
    else:
        say(repr(gate))
