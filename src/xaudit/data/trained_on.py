"""Which audited cases a vendor's model was trained on, going by IDs, rows or scans."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import Mask, column_of
from xaudit.data.attach_images import attach_images
from xaudit.data.cases import read_cases
from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.images.near_duplicates import alike, thumbnail
from xaudit.data.images.scan import IMAGE
from xaudit.data.spec import DataSpec, Source
from xaudit.data.tables.padded_ids import settle_padding
from xaudit.data.tables.paths import fields_of
from xaudit.data.tables.roles import read_subjects
from xaudit.data.tables.spellings import name_key
from xaudit.data.tables.table import Table
from xaudit.errors import InputError

# The keys of [data] by which the vendor's cases are read as well.
_READ_ALIKE = (
    "missing",
    "not_missing",
    "subject_pattern",
    "slices",
    "axes",
    "rotate",
    "flip",
    "intensity",
)
_IDS = "subject"  # the column of a plain list of them


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each audited case, whether it was in training. None where nothing could show it."""

    subjects: Mask | None  # its subject's ID
    rows: Mask | None  # all of the features that the model takes
    scans: Mask | None  # a scan that looks like its own


def find_overlap(
    given: object,
    spec: DataSpec,
    tables: Mapping[str, Table],
    cohort: Cohort,
    features: Sequence[str],
    folder: Path,
) -> Overlap:
    """Compare the audited cases with a model's `trained_on`.

    Args:
        given: IDs, a table or scans: as a file or folder, a DataFrame, or an array.
        spec: The main table's roles.
        tables: The audited tables, by the name of their cohort.
        cohort: Their cases.
        features: The columns of `cohort.table` that the model takes.
        folder: Where a path starts.
    """
    spec = spec.model_copy(update={"subject": spec.subject or cohort.found_subject})
    training, image = _training_table(given, spec, folder)
    names = {name_key(name) for name in training.columns}

    def has(*columns: str) -> bool:
        return bool(columns) and all(name_key(name) in names for name in columns)

    scans = None
    if cohort.scans is not None and image and has(*fields_of(image) or [image]):
        scans = _scans_seen(training, image, cohort)
    rows = None
    if has(*features):
        rows = _rows_seen(training, cohort.table[list(features)])
    subjects = None
    is_a_list = len(names) == 1 and scans is None and rows is None
    if spec.subject and (has(spec.subject) or is_a_list):
        subjects = _subjects_seen(training, spec, tables, cohort)

    if subjects is None and rows is None and scans is None:
        raise InputError(
            "`trained_on` has nothing to compare with the audited cases. It needs the column that "
            "[data] names as `subject` or `image`, or all of the model's features."
        )
    return Overlap(subjects, rows, scans)


def _training_table(given: object, spec: DataSpec, folder: Path) -> tuple[Table, str | None]:
    """The table, and the column or pattern that would name its scans."""
    keys = {key: getattr(spec, key) for key in _READ_ALIKE}
    for key in ("missing", "not_missing"):
        if isinstance(keys[key], dict):  # by column, and this table may lack some
            keys[key] = []
    if isinstance(given, str | PathLike):
        if (folder / given).is_dir():
            scans = {"training": [glob.escape(str(given))]}
            return Table(Source(images=scans, **keys), folder), IMAGE
        return Table(Source(table=Path(given), **keys), folder), spec.image
    if isinstance(given, pd.DataFrame):
        return Table(Source(table=given, **keys), folder), spec.image

    array = np.asarray(given)
    if array.ndim == 0:
        raise InputError("`trained_on` must be a file, a folder, or a list of subject IDs.")
    if array.ndim == 2:
        frame = pd.DataFrame(array).add_prefix("x")  # as an audited array's columns are named
    elif array.ndim > 2 or (spec.image and all(map(_is_a_file, array.tolist()))):
        frame = pd.DataFrame({IMAGE: column_of(array)})
    else:
        frame = pd.DataFrame({spec.subject or _IDS: array}).infer_objects()
    return Table(Source(table=frame, **keys), folder), IMAGE


def _is_a_file(value: object) -> bool:
    return isinstance(value, str | Path) and Path(value).is_file()


def _subjects_seen(
    training: Table, spec: DataSpec, tables: Mapping[str, Table], cohort: Cohort
) -> Mask:
    cases, _ = read_cases(spec, tables, cohort.classes)
    audited = pd.Series(index=range(len(cohort)), dtype="str")
    for name, rows in cases.items():
        if name == MAIN:
            here = ~cohort.sources.isin(list(tables.keys() - {MAIN}))
        else:
            here = cohort.sources == name
        audited[here] = rows["subject"].to_numpy()[cohort.rows[here] - 1]

    assert spec.subject is not None
    audited, trained = settle_padding([audited, _ids_of(training, spec.subject)], spec.padded_ids)
    return audited.isin(trained.dropna()).to_numpy()


def _ids_of(training: Table, column: str) -> pd.Series:
    if len(training.columns) == 1 and name_key(training.columns[0]) != name_key(column):
        # A plain list has no header, so its first line may be an ID as well.
        (first_line,) = training.columns
        ids = pd.DataFrame({column: [first_line, *training.text(first_line)]})
        training = Table(training.source.model_copy(update={"table": ids}))
    must_have_one = pd.Series(False, training.frame.index)
    return read_subjects(training, column, must_have_one)


def _rows_seen(training: Table, audited: pd.DataFrame) -> Mask:
    trained = pd.DataFrame({name: training.values(name) for name in audited})
    together = pd.DataFrame(
        {name: _comparable(audited[name], trained[name]) for name in audited.columns}
    )
    contents = pd.util.hash_pandas_object(together, index=False).to_numpy()
    return np.isin(contents[: len(audited)], contents[len(audited) :])


def _comparable(audited: pd.Series, trained: pd.Series) -> pd.Series:
    """One under the other, without the differences that saving a table again can make."""
    both = pd.concat([audited.astype(object), trained.astype(object)], ignore_index=True)
    if is_numeric_dtype(audited) or is_numeric_dtype(trained):
        numbers = pd.to_numeric(both, errors="coerce")
        if numbers.isna().equals(both.isna()):
            return numbers.astype(np.float32)
    return both.map(name_key, na_action="ignore")


def _scans_seen(training: Table, image: str, cohort: Cohort) -> Mask:
    assert cohort.scans is not None
    every_row = pd.DataFrame({"label": 0}, index=training.frame.index)
    trained = attach_images(image, {MAIN: training}, {MAIN: every_row}, cached=False).by_row
    audited = [thumbnail(scan.read()) for scan in cohort.scans]
    thumbnails = np.stack([*audited, *trained["thumbnail"]])
    likeness = alike(thumbnails, files=np.arange(len(thumbnails)))
    return np.isin(likeness[: len(cohort)], likeness[len(cohort) :])
