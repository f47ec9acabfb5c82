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
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="That of a file not in UTF-8, UTF-16 or Windows-1252."),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COL=]CODE", help="A code for a missing value, such as -99. May be repeated."
    ),
]
NotMissing = Annotated[
    list[str] | None,
    typer.Option(metavar="[COL=]VALUE", help="A real value that looks like one. May be repeated."),
]
Spellings = Annotated[
    str | None,
    typer.Option(metavar="RULE", help="For levels such as 'Ab' and 'AB': 'merge' or 'keep apart'."),
]
PaddedIds = Annotated[
    str | None,
    typer.Option(metavar="RULE", help="Whether IDs 007 and 7 are the 'same' or 'different'."),
]
ValueLabels = Annotated[
    bool, typer.Option(help="Read the labels of a SAS, SPSS or Stata file in place of its codes.")
]


def codes_by_column(entries: list[str] | None) -> dict[str, list[str]]:
    """The values of --missing or --not-missing, as a spec gives them."""
    codes: dict[str, list[str]] = {}
    for entry in entries or []:
        column, _, code = entry.rpartition("=")
        codes.setdefault(column or "*", []).append(code)
    return codes
