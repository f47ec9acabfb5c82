"""The commands that read run folders."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

import xaudit
from xaudit.cli.options import USUAL_SPEC, Data, Out, Overwrite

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
    from xaudit.record import folder, outputs
    from xaudit.reports.render.junit import JUNIT, gate_junit
    from xaudit.reports.render.markdown import gate_markdown

    with reporting_errors():
        outcome = xaudit.gate(run, baseline)
        show_gate(outcome)
        if junit:
            JUNIT.write(junit, gate_junit(outcome))
        if markdown:
            inputs = folder.read_manifest(run).inputs.values()
            outputs.append(markdown, gate_markdown(outcome), inputs)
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

    with reporting_errors():
        outcome = xaudit.accept(run, baseline, reset_floors=reset_floors)
    say(f"{baseline} is now a copy of {run}.")
    if not outcome.passed:
        show_gate(outcome)
        say("The run does not pass even against itself. If a loss is meant, use --reset-floors.")


@app.command()
def claims(
    file: Annotated[
        Path,
        typer.Argument(
            help="A claims.toml, a scikit-learn classification report, a caret summary or a "
            "table of results. With -, the pasted text is read."
        ),
    ],
    out: Out,
    run: Annotated[Path | None, _file("A run to compare the claims with.", "RUN")] = None,
    cases: Annotated[int | None, _file("The number of test cases.", "N")] = None,
    count: Annotated[
        list[str] | None, _file("The test cases of a class. Give it for each.", "CLASS=N")
    ] = None,
    positive: Annotated[
        str | None, _file("The class that a figure without a class is about.", "CLASS")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Check whether a table's figures can all be true."""
    from xaudit.cli.terminal import auditing

    given = {"cases": cases, "counts": _class_counts(count or []), "positive": positive}
    test_set = {key: value for key, value in given.items() if value not in (None, {})}
    stated: Path | str = file
    if file == Path("-"):
        pasted = typer.get_text_stream("stdin", errors="replace").read()
        stated = f"{pasted}\n"  # text without a line break would be taken for a path
    auditing(lambda _: xaudit.claims(stated, run, out, test_set=test_set, overwrite=overwrite), out)


def _class_counts(options: list[str]) -> dict[str, int]:
    counts = {}
    for option in options:
        name, _, number = option.rpartition("=")
        if not name or not number.isdecimal() or name in counts:
            raise typer.BadParameter(
                f"'{option}': give each class once, as in normal=50.", param_hint="--count"
            )
        counts[name] = int(number)
    return counts


Format = Literal["html", "pdf", "md", "card", "csv"]
_ENDINGS = {"card": "card.md", "csv": "findings.csv"}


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

    if out is None:
        format = format or "html"
        ending = _ENDINGS.get(format, f"dossier.{format}")
        out = Path(f"{run.resolve().name}-{ending}")
    with reporting_errors():
        xaudit.load(run).report(out, format, declarations)
    say(f"Wrote {out}.")


@app.command()
def sign(
    run: Run,
    key: Annotated[Path, _file("Your Ed25519 private key, as PEM.")],
    out: Annotated[Path | None, _file("The signature. [default: RUN.sig]")] = None,
) -> None:
    """Sign a run with your key."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.record import integrity

    out = out or integrity.signature_beside(run)
    with reporting_errors():
        signature = integrity.sign(run, key, os.environ.get("XAUDIT_KEY_PASSWORD"))
        integrity.SIGNATURE.write(out, signature)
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
    from xaudit.engine.verify import verification

    with reporting_errors():
        result = verification.verify(
            run,
            spec=spec,
            spec_at_hand=USUAL_SPEC,
            rerun=rerun,
            data_folder=data,
            key=key,
            signature=signature,
        )
    say(repr(result))
    if not result.verified:
        raise typer.Exit(1)
