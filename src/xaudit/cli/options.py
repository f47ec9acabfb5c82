"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer

USUAL_SPEC = Path("audit.toml")

Out = Annotated[Path, typer.Option(metavar="DIR", help="The run folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier run in DIR.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks.")]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where the data's paths start, if not at the spec."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a spreadsheet.")]
