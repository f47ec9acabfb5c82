"""The commands that read run folders."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from xaudit.cli.options import Data, Out, Overwrite
from xaudit.errors import InputError

app = typer.Typer()
Run = Annotated[Path, typer.Argument(help="A run folder.")]


def _file(help: str, metavar: str = "FILE") -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help, show_default=False)


@app.command()
def gate(
    run: Run,
    baseline: Annotated[
        Path | None, _file("The run to compare with. Without it, only floors apply.", "RUN")
    ] = None,
    junit: Annotated[Path | None, _file("Write JUnit XML here.")] = None,
    markdown: Annotated[Path | None, _file("Append a Markdown summary here.")] = None,
) -> None:
    """Fail if explanations or accuracy have regressed."""
    from xaudit.cli.terminal import reporting_errors, show_gate
    from xaudit.engine import gate as gating
    from xaudit.record.folder import write_beside
    from xaudit.reports.render import plain

    with reporting_errors():
        outcome = gating.gate(run, baseline)
        show_gate(outcome)
        if junit:
            write_beside(junit, plain.gate_junit(outcome))
        if markdown:
            write_beside(markdown, plain.gate_markdown(outcome).encode(), append=True)
    raise typer.Exit(outcome.exit_status)


@app.command()
def accept(
    run: Run,
    baseline: Annotated[Path, _file("The baseline's folder, which is replaced.", "DIR")],
    reset_floors: Annotated[
        bool, typer.Option("--reset-floors", help="Forget what the first baseline scored.")
    ] = False,
) -> None:
    """Make a run the baseline, keeping the first baseline's floors."""
    from xaudit.cli.terminal import reporting_errors, say, show_gate
    from xaudit.engine import gate as gating

    with reporting_errors():
        outcome = gating.accept(run, baseline, reset_floors=reset_floors)
    say(f"{baseline} is now a copy of {run}.")
    if not outcome.passed:
        show_gate(outcome)
        say("The run does not pass even against itself. If a loss is meant, use --reset-floors.")


@app.command()
def claims(
    file: Annotated[Path, typer.Argument(help="A claims.toml.")],
    out: Out,
    run: Annotated[Path | None, _file("A run to compare the claims with.", "RUN")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Check whether a table's figures can all be true."""
    from xaudit.cli.terminal import auditing
    from xaudit.engine import claims as claiming

    auditing(lambda _: claiming.claims(file, run, out, overwrite=overwrite), out)


class Format(StrEnum):
    html = "html"
    pdf = "pdf"
    md = "md"
    card = "card"
    csv = "csv"


@app.command()
def report(
    run: Run,
    format: Annotated[
        Format | None, typer.Option(help="[default: by the ending of --out, or html]")
    ] = None,
    declarations: Annotated[
        Path | None, _file("Intended use, reference standard and so on, as TOML.")
    ] = None,
    out: Annotated[Path | None, _file("The file to write.")] = None,
) -> None:
    """Write a run's dossier, with evidence maps."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.engine.result import load

    ending = {"card": "card.md", "csv": "findings.csv"}.get(
        str(format), f"dossier.{format or 'html'}"
    )
    out = out or Path(f"{run.resolve().name}-{ending}")
    with reporting_errors():
        load(run).report(out, format, declarations)
    say(f"Wrote {out}.")


@app.command()
def sign(
    run: Run,
    key: Annotated[Path, _file("Your Ed25519 private key, as PEM.")],
    out: Annotated[Path | None, _file("The signature. [default: RUN.sig]")] = None,
) -> None:
    """Sign a run with your key."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.record import folder, integrity

    out = out or Path(f"{run.resolve()}.sig")
    with reporting_errors():
        folder.write_beside(out, integrity.sign(run, key, os.environ.get("XAUDIT_KEY_PASSWORD")))
    say(f"Wrote {out}.")


@app.command()
def verify(
    run: Run,
    spec: Annotated[
        Path | None,
        _file("Check the inputs that it names. [default: ./audit.toml, if it is the run's]"),
    ] = None,
    rerun: Annotated[Path | None, _file("Also run this spec again, and compare.")] = None,
    data: Data = None,
    key: Annotated[Path | None, _file("Check the signature against this public key.")] = None,
    signature: Annotated[Path | None, _file("[default: RUN.sig]")] = None,
) -> None:
    """Find edited, missing or added files in a run."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.record import integrity

    with reporting_errors():
        if signature and not key:
            raise InputError("A signature is checked against a public key. Give --key.")
        problems, checked = list(integrity.problems(run)), ["its files"]
        if key:
            checked.append("its signature")
            if not integrity.is_signed(run, signature or Path(f"{run.resolve()}.sig"), key):
                problems.append(
                    "The signature is missing, or is not this key's signature of this run."
                )
        if not problems and (spec or rerun or Path("audit.toml").exists()):
            from xaudit.engine import verify as verifying

            if (spec := spec or rerun) or verifying.is_spec_of(run, Path("audit.toml")):
                try:
                    problems += verifying.changed_inputs(run, spec or Path("audit.toml"), data)
                    checked.append("the input files that its spec names")
                except (InputError, OSError):
                    if spec:  # otherwise they are simply not at hand
                        raise
            if rerun:
                problems += verifying.changed_findings(run, rerun, data)
                checked.append("its findings, recomputed")
    say(
        "\n".join(
            [
                *problems,
                f"{'NOT verified' if problems else 'Verified'}. Checked: {', '.join(checked)}.",
            ]
        )
    )
    raise typer.Exit(bool(problems) * 1)
