"""A commented audit.toml to start from."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pandas.api.types import is_numeric_dtype

from xaudit import extras
from xaudit.data.spec import Source
from xaudit.data.tables import column_names, roles
from xaudit.data.tables.classes import order_classes
from xaudit.data.tables.identifiers import Identifiers
from xaudit.data.tables.levels import MAX_LEVELS
from xaudit.data.tables.spellings import name_key
from xaudit.data.tables.table import Table
from xaudit.engine.starter.scan_names import image_column, image_pattern, relative
from xaudit.engine.toml_text import toml_value
from xaudit.errors import InputError
from xaudit.record.outputs import Output

_LABEL = r"diagnosis|dx|label|class|target|outcome|group|y"
_GROUP = (
    r"((pt|patient|nacc)[ _]?)?(sex|gender|age|race|ethnicity)|m/f|male|female|ptraccat|ptethcat"
    r"|hispanic|(site|cent(er|re))([ _]?id)?|naccadc"
)

_BOOSTED = '[models.boosted]\nrecipe = "xgboost"'
_FOREST = '[models.forest]\nrecipe = "random-forest"'
_TO_SAY = {
    "label": "To try the model, name the column of the true class with --label.",
    "positive": "To try the model, name the class to detect with --positive.",
}
_OPENING = """\
# Check each line, then: xaudit run {name} --out runs/first
# Paths start from this file's folder.
seed = 0

[data]
"""
_TABLE = """\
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
"""
_CLASS_FOLDERS = """\
# Each folder in it holds the scans of one class.
images = {images}
# With two classes, the one to detect.
{positive}
"""
_RECIPES = """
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


@dataclass(frozen=True, kw_only=True)
class Given:
    """What `xaudit init` was given. Paths start from the working folder."""

    table: Path | None = None
    scans: Path | None = None  # their folder
    label: str | None = None
    positive: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    model: Mapping[str, Any] = field(default_factory=dict)  # the keys of a fitted one


@dataclass
class Started:
    """What is left to the user."""

    unknown: list[str] = field(default_factory=list)  # keys that must be filled in
    assumed: list[str] = field(default_factory=list)  # and those that must be checked
    confirmed_cases: int = 0


def write_starter(given: Given, out: Path) -> Started:
    """Write the spec to `out`. A fitted model is tried first, so that the spec works."""
    if out.exists():
        raise InputError(f"{out} already exists. Move it, or choose another name with --out.")
    started = Started()
    text = _OPENING.format(name=out.name)
    if given.table is not None:
        text += _table_keys(given, out.parent, started)
    elif given.scans is not None and given.model:
        text += _class_folder_keys(given, out.parent, started)
    else:
        raise InputError(
            "Give a table, or a model with a folder of scans that has one for each class."
        )

    if given.model:
        text += _model_keys(given, tomllib.loads(text)["data"], out.parent, started)
    else:
        text += _RECIPES.format(trees=_BOOSTED if extras.is_installed("xgboost") else _FOREST)
    # A spec is there to be edited, so not even an earlier starter is replaced.
    Output("a spec", recognises=lambda path: False).write(out, text.encode())
    return started


def _table_keys(given: Given, folder: Path, started: Started) -> str:
    assert given.table is not None
    source = Source(
        table=given.table, sheet=given.sheet, encoding=given.encoding, label=given.label
    )
    table = Table(source)
    label = table.find(given.label) if given.label else _guess_label(table)
    subject = _guess_subject(table, label)
    if label is None:
        started.unknown.append("label")

    location = toml_value(relative(given.table, folder))
    image = _image_key(given, table, folder)
    for key, value in {"sheet": given.sheet, "encoding": given.encoding, "image": image}.items():
        if value:
            location += f"\n{key} = {toml_value(value)}"
    used = {label, subject, image, given.model.get("reference")}
    inputs = [name for name in table.columns if name not in used]
    identifiers = Identifiers(table, subject, label)
    useless = [name for name in inputs if _is_useless(table, name, identifiers)]
    groups = [name for name in _columns_named(table, _GROUP) if name in inputs]
    return _TABLE.format(
        table=location,
        label=f"label = {toml_value(label)}" if label else '# label = "Diagnosis"',
        positive=_positive_line(table, label, given.positive, started),
        subject=f"subject = {toml_value(subject)}" if subject else '# subject = "PatientID"',
        drop=toml_value(useless),
        groups=toml_value([name for name in groups if name not in useless]),
    )


def _image_key(given: Given, table: Table, folder: Path) -> str | None:
    """A column of paths is looked for only where a model, or a folder, shows that it is wanted."""
    if not (given.model or given.scans):
        return None
    column = image_column(table)
    if column or given.scans is None:
        return column
    return image_pattern(table, given.scans, folder)


def _class_folder_keys(given: Given, folder: Path, started: Started) -> str:
    assert given.scans is not None
    listed = Table(Source(images=given.scans))
    return _CLASS_FOLDERS.format(
        images=toml_value(relative(given.scans, folder)),
        positive=_positive_line(listed, "label", given.positive, started),
    )


def _positive_line(table: Table, label: str | None, positive: str | None, started: Started) -> str:
    if label is None:
        return "# positive = 1"
    classes = roles.read_labels(table, label).dropna().unique()
    if len(classes) != 2:
        return "# positive = 1"
    try:
        _, positive = order_classes(classes, positive, label)
    except InputError:
        if positive is not None:
            raise
        started.unknown.append("positive")
        return f"# positive = {' or '.join(map(toml_value, sorted(classes)))}"
    return f"positive = {toml_value(positive)}"


def _model_keys(given: Given, data: dict[str, Any], folder: Path, started: Started) -> str:
    from xaudit.engine.starter.model_trial import NAME, try_model

    if started.unknown:
        raise InputError(_TO_SAY[started.unknown[0]])
    keys = {
        key: relative(value, folder) if isinstance(value, Path) else value
        for key, value in given.model.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    tried = try_model(data, keys, folder.absolute())
    started.assumed = list(tried.assumed)
    started.confirmed_cases = tried.confirmed_cases

    lines = ["", "# A fitted model is scored as it is.", f"[models.{NAME}]"]
    for key, value in tried.keys.items():
        if key in tried.assumed:
            lines.append(f"# ASSUMED, so ask the vendor. {tried.assumed[key]}")
        lines.append(f"{key} = {toml_value(value)}")
    lines += [f"# ASSUMED, so ask the vendor. {sentence}" for sentence in tried.defaults]
    if not tried.confirmed_cases:
        lines.append(
            "# A column of the vendor's own scores proves that it runs as it did for them."
        )
        lines.append('# reference = "vendor_score"')
    return "\n".join(lines) + "\n"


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


def _is_useless(table: Table, name: str, identifiers: Identifiers) -> bool:
    """Constant, an identifier, or text with too many values to be a category."""
    levels = table.text(name).nunique()
    if levels < 2 or identifiers.why(name):
        return True
    try:
        return levels > MAX_LEVELS and not is_numeric_dtype(table.values(name))
    except InputError:
        return False  # the run will name the faulty cell
