"""A commented audit.toml for a table, to start from."""

import json
import os
import re
from pathlib import Path

from pandas.api.types import is_numeric_dtype

from xaudit import extras
from xaudit.data.spec import Source
from xaudit.data.tables import column_names, roles
from xaudit.data.tables.classes import order_classes
from xaudit.data.tables.identifiers import Identifiers
from xaudit.data.tables.levels import MAX_LEVELS
from xaudit.data.tables.spellings import name_key
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.outputs import Output

_LABEL = r"diagnosis|dx|label|class|target|outcome|group|y"
_GROUP = (
    r"((pt|patient|nacc)[ _]?)?(sex|gender|age|race|ethnicity)|m/f|male|female|ptraccat|ptethcat"
    r"|hispanic|(site|cent(er|re))([ _]?id)?|naccadc"
)

_BOOSTED = '[models.boosted]\nrecipe = "xgboost"'
_FOREST = '[models.forest]\nrecipe = "random-forest"'
_TEMPLATE = """\
# Check each line, then: xaudit run {name} --out runs/first
# Paths start from this file's folder.
seed = 0

[data]
table = {table}
# The column with the true class.
{label}
# With two classes, the one to detect.
{positive}
# Who each row belongs to. Without it, one person's visits can land in training and in testing.
{subject}
# Every other column is an input. Drop identifiers, and whatever is known only after diagnosis.
drop = {drop}
# Columns to check for fairness. Continuous ones, such as age, are banded.
groups = {groups}

# A recipe is trained and tested by cross-validation:
# logistic, random-forest, xgboost, or "module:attribute" for any scikit-learn estimator.
[models.logistic]
recipe = "logistic"

{trees}

# A fitted model is scored as it is.
# [models.vendor]
# load = "vendor:model"
# explainers = ["shap", "vendor:explain"]

# [protocol]
# folds = 5
# repeats = 1
"""


def write_starter(
    path: Path, out: Path, label: str | None, sheet: str | None, encoding: str | None = None
) -> list[str]:
    """Returns the keys that could not be guessed and must be filled in."""
    if out.exists():
        raise InputError(f"{out} already exists. Move it, or choose another name with --out.")
    table = Table(Source(table=path, sheet=sheet, encoding=encoding, label=label))
    label = table.find(label) if label else _guess_label(table)
    subject = _guess_subject(table, label)
    unknown = []

    label_line = '# label = "Diagnosis"'
    positive_line = "# positive = 1"
    if label is None:
        unknown.append("label")
    else:
        label_line = f"label = {_toml(label)}"
        classes = roles.read_labels(table, label).dropna().unique()
        if len(classes) == 2:
            try:
                _, positive = order_classes(classes, None, label)
                positive_line = f"positive = {_toml(positive)}"
            except InputError:
                unknown.append("positive")
                positive_line = f"# positive = {' or '.join(map(_toml, sorted(classes)))}"

    location = _toml(Path(os.path.relpath(path, out.parent)).as_posix())
    if sheet:
        location += f"\nsheet = {_toml(sheet)}"
    if encoding:
        location += f"\nencoding = {_toml(encoding)}"
    inputs = [name for name in table.columns if name not in (label, subject)]
    identifiers = Identifiers(table, subject, label)
    useless = [name for name in inputs if _is_useless(table, name, identifiers)]
    groups = [name for name in _columns_named(table, _GROUP) if name in inputs]
    text = _TEMPLATE.format(
        name=out.name,
        trees=_BOOSTED if extras.is_installed("xgboost") else _FOREST,
        table=location,
        label=label_line,
        positive=positive_line,
        subject=f"subject = {_toml(subject)}" if subject else '# subject = "PatientID"',
        drop=_toml(useless),
        groups=_toml([name for name in groups if name not in useless]),
    )
    # A spec is there to be edited, so not even an earlier starter is replaced.
    Output("a spec", recognises=lambda path: False).write(out, text.encode())
    return unknown


def _columns_named(table: Table, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, name_key(name))]


def _guess_label(table: Table) -> str | None:
    """Only a sole candidate is taken: a wrong label would give a plausible, wrong audit."""
    candidates = _columns_named(table, _LABEL)
    return candidates[0] if len(candidates) == 1 else None


def _guess_subject(table: Table, label: str | None) -> str | None:
    """The column that is named as a person's ID, unless it only counts the rows of another."""
    identifiers = Identifiers(table, label=label)
    columns = [name for name in table.columns if name != label]
    named = identifiers.person_column(columns)
    if named and (column_names.names_person(named) or identifiers.repeats(named)):
        return named
    repeated = [name for name in columns if identifiers.has_repeated_serials(name)]
    if len(repeated) > 1:
        return None
    return repeated[0] if repeated else named


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON's strings and arrays are also TOML's


def _is_useless(table: Table, name: str, identifiers: Identifiers) -> bool:
    """Constant, an identifier, or text with too many values to be a category."""
    levels = table.text(name).nunique()
    if levels < 2 or identifiers.why(name):
        return True
    try:
        return levels > MAX_LEVELS and not is_numeric_dtype(table.values(name))
    except InputError:
        return False  # the run will name the faulty cell
