"""The commands. Each imports what it needs when called, so that --help is quick."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

import xaudit
from xaudit import extras
from xaudit.cli import records
from xaudit.cli.options import (
    USUAL_SPEC,
    Data,
    Debug,
    Encoding,
    Missing,
    NotMissing,
    Out,
    Overwrite,
    PaddedIds,
    Sheet,
    Spellings,
    ValueLabels,
    codes_by_column,
)
from xaudit.errors import InputError

app = typer.Typer(
    help="Tells whether a clinical classifier and its explanations hold up.",
    epilog="Exit status: 0 done or passed, 1 failed, 2 bad input, 3 inconclusive or not comparable.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"xaudit {version('xaudit')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    # Sweeping the objects of torch and SciPy, as they load and again at exit, costs two seconds.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


@app.command()
def demo(
    out: Out = Path("xaudit-demo"),
    scans: Annotated[
        bool | None,
        typer.Option(
            "--scans/--table",
            help="Audit networks on scans, or models of a table. [default: scans, if torch is there]",
            show_default=False,
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Audit a sound model and a faulty one on generated data."""
    from xaudit.cli.terminal import auditing
    from xaudit.engine.demo import image_demo, table_demo

    if scans is None:
        scans = extras.is_installed("torch")
    make_spec = image_demo if scans else table_demo
    auditing(
        lambda progress: xaudit.run(
            make_spec(), out, overwrite=overwrite, cache=False, progress=progress
        ),
        out,
    )


@app.command()
def init(
    paths: Annotated[
        list[Path],
        typer.Argument(help="A table, a folder of scans and a model's file, or some of these."),
    ],
    label: Annotated[str | None, typer.Option(metavar="COL", help="The true class.")] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The class to detect.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    model: Annotated[
        str | None, typer.Option(help="A model's file, module:attribute, timm:NAME or address.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="The weights of its architecture.")] = None,
    preprocess: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="From a scan's path to its input.")
    ] = None,
    python: Annotated[Path | None, typer.Option(help="The environment that it needs.")] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="COL", help="The vendor's own scores.")
    ] = None,
    allow_pickle: Annotated[
        bool, typer.Option("--allow-pickle", help="Open a model's file that can run code.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The spec to write.")] = USUAL_SPEC,
) -> None:
    """Write a commented audit.toml for your data, and try a model on it."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.engine.starter.arguments import sort_paths
    from xaudit.engine.starter.spec_file import Given, write_starter

    model_keys = {
        "weights": weights,
        "allow_pickle": allow_pickle,
        "python": python,
        "preprocess": preprocess,
        "reference": reference,
    }
    with reporting_errors():
        table, scans, model_keys = sort_paths(paths, model, model_keys)
        given = Given(
            table=table,
            scans=scans,
            label=label,
            positive=positive,
            sheet=sheet,
            encoding=encoding,
            model=model_keys,
        )
        started = write_starter(given, out)

    if started.confirmed_cases:
        say(f"The model gives the vendor's scores on all {started.confirmed_cases:,} cases.")
    todo = "Check it"
    if started.unknown:
        todo = "Fill in " + " and ".join(f"`{key}`" for key in started.unknown)
    elif started.assumed:
        todo = "Check the assumed " + " and ".join(f"`{key}`" for key in started.assumed)
    say(f"Wrote {out}. {todo}, then: xaudit run {out} --out runs/first")


@app.command()
def run(
    spec: Annotated[Path, typer.Argument(help="An audit.toml.")],
    out: Out,
    data: Data = None,
    overwrite: Overwrite = False,
    cache: Annotated[
        bool, typer.Option(help="Keep and reuse embeddings and finished folds.")
    ] = True,
    resume: Annotated[
        bool, typer.Option("--resume", help="Also reuse the results of your own code.")
    ] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on Dask.")] = None,
    debug: Debug = False,
) -> None:
    """Audit the models that a spec names, and their explanations."""
    from xaudit.cli.terminal import auditing

    auditing(
        lambda progress: xaudit.run(
            spec,
            out,
            data_folder=data,
            overwrite=overwrite,
            cache=cache,
            resume=resume,
            scheduler=scheduler,
            progress=progress,
        ),
        out,
        debug,
    )


@app.command("cache")
def show_cache(clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False) -> None:
    """Show where the cache is and how large it is, or clear it."""
    from xaudit import cache
    from xaudit.cli.terminal import reporting_errors, say

    with reporting_errors():
        store = cache.store()
        if clear:
            store.clear()
        entries, size = store.size()
        say(f"{cache.location()}: {entries:,} entries, {size / 2**20:,.0f} MiB")


def _columns(help: str, metavar: str = "COL") -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=f"{help} May be repeated.", show_default=False)


def _columns_by_class(pairs: list[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        name, _, column = pair.partition("=")
        if not column or name in columns:
            raise InputError("Write --proba as CLASS=COL, once for each class.")
        columns[name] = column
    return columns


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="Predictions, as CSV or another table.")],
    label: Annotated[str, typer.Option(metavar="COL", help="The true class.")],
    out: Out,
    score: Annotated[list[str] | None, _columns("A model's score for the positive class.")] = None,
    proba: Annotated[list[str] | None, _columns("A class's probability.", "CLASS=COL")] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The class to detect.")
    ] = None,
    subject: Annotated[str | None, typer.Option(metavar="COL", help="Whose case it is.")] = None,
    group: Annotated[list[str] | None, _columns("A column to check for fairness.")] = None,
    intersect: Annotated[list[str] | None, _columns("Groups to cross.", "COL,COL")] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="Positive means score >= T. [default: 0.5]")
    ] = None,
    prevalence: Annotated[
        float | None, typer.Option(metavar="P", help="Also give predictive values at P.")
    ] = None,
    pool: Annotated[bool, typer.Option("--pool", help="Average each subject's scores.")] = False,
    sheet: Sheet = None,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="'.' or ','.")] = None,
    encoding: Encoding = None,
    missing: Missing = None,
    not_missing: NotMissing = None,
    spellings: Spellings = None,
    padded_ids: PaddedIds = None,
    value_labels: ValueLabels = True,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the resamples.")] = 0,
    overwrite: Overwrite = False,
    debug: Debug = False,
) -> None:
    """Audit a file of predictions."""
    from xaudit.cli.terminal import auditing

    auditing(
        lambda progress: xaudit.score(
            file,
            score or None,
            label=label,
            proba=_columns_by_class(proba) if proba else None,
            positive=positive,
            subject=subject,
            groups=group,
            intersections=[columns.split(",") for columns in intersect or []],
            threshold=threshold,
            prevalence=prevalence,
            pool=pool,
            sheet=sheet,
            decimal=decimal,
            encoding=encoding,
            missing=codes_by_column(missing) or [],
            not_missing=codes_by_column(not_missing) or [],
            spellings=spellings,
            padded_ids=padded_ids,
            value_labels=value_labels,
            seed=seed,
            out=out,
            overwrite=overwrite,
            progress=progress,
        ),
        out,
        debug,
    )


@app.command()
def explain(
    spec: Annotated[Path, typer.Argument(help="An audit.toml.")],
    case: Annotated[int, typer.Option(metavar="N", help="The data row, counted from 1.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="[default: the first]")] = None,
    data: Data = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: case-N.html]")] = None,
    debug: Debug = False,
) -> None:
    """Write a page about one case, for a clinician."""
    from xaudit.cli.terminal import reporting_errors, say
    from xaudit.record.outputs import Output, is_sealed, sealed

    case_page = Output("a case's page", lambda path: is_sealed(path, "explain"), private=True)
    out = out or Path(f"case-{case}.html")
    with reporting_errors(debug):
        case_page.check(out)
        page = xaudit.explain(spec, case, model=model, data_folder=data)
        case_page.write(out, sealed(page.encode(), "explain"))
    say(f"Wrote {out}. It holds patient data.")


app.add_typer(records.app)
