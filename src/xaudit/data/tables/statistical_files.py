"""Files of SAS, SPSS and Stata, whose coded values can have labels."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from xaudit.data.tables.contents import Contents
from xaudit.errors import InputError
from xaudit.record.finding import as_text

# The function of pyreadstat for each suffix.
READERS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
}


def read_statistical_file(
    file: BinaryIO, path: Path, suffix: str, encoding: str | None
) -> Contents:
    """The codes and their labels. What the file declares as missing is NaN."""
    import pyreadstat

    read = getattr(pyreadstat, READERS[suffix])
    catalog = sas_catalog(path)
    try:
        frame, metadata = read(file, encoding=encoding, dates_as_pandas_datetime=True)
        value_labels = metadata.variable_value_labels
        if catalog:
            _, formats = pyreadstat.read_sas7bcat(catalog, encoding=encoding)
            value_labels = _labels_by_column(metadata.variable_to_label, formats.value_labels)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        files = f"{path}, or its labels in {catalog.name}," if catalog else path
        raise InputError(
            f"{files} cannot be read: {error}. If its text is at fault, set `encoding`."
        ) from error
    for name in frame.select_dtypes("str"):
        frame[name] = frame[name].mask(frame[name] == "")  # these formats have no missing text
    return Contents(frame, typed=True, value_labels=value_labels)


def sas_catalog(table: Path) -> Path | None:
    """The file beside a SAS data set that holds its labels, if there is one."""
    stem, found, _ = table.name.lower().partition(".sas7bdat")
    if not found or not table.is_file():
        return None
    beside = {path.name.lower(): path for path in table.parent.iterdir()}
    return beside.get(f"{stem}.sas7bcat") or beside.get("formats.sas7bcat")


def _labels_by_column(
    format_names: Mapping[str, str], formats: Mapping[str, Any]
) -> dict[str, Any]:
    by_name = {_without_width(name): labels for name, labels in formats.items()}
    names = {column: _without_width(name) for column, name in format_names.items()}
    return {column: by_name[name] for column, name in names.items() if name in by_name}


def _without_width(format_name: str) -> str:
    """A column has the format "SEXFMT8.", which the catalog calls "SEXFMT"."""
    return format_name.upper().rstrip("0123456789.")


def with_labels(codes: pd.Series, labels: Mapping[object, str]) -> pd.Series:
    """The labels in place of the codes. A column that has values without one is a measurement."""
    present = codes.dropna().unique().tolist()
    if not present or not all(labels.get(code) for code in present):
        return codes
    uses = Counter(labels[code] for code in present)
    names = {}
    for code in present:
        label = labels[code]
        # Two codes with one label stay two levels.
        names[code] = label if uses[label] == 1 else f"{label} ({as_text(code)})"
    return codes.map(names).astype("str")
