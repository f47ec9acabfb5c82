"""Before a table is read, its identifiers are kept out of every role but that of the subject."""

from dataclasses import dataclass

from xaudit.data.spec import DataSpec
from xaudit.data.tables import column_names
from xaudit.data.tables.features import feature_names
from xaudit.data.tables.groups import group_columns
from xaudit.data.tables.identifiers import Identifiers
from xaudit.data.tables.table import Table
from xaudit.errors import InputError

_IF_CODES = "If it holds codes that many people share, list it under `categorical`."


@dataclass(frozen=True)
class Screened:
    """A spec and its features, after the main table was searched for identifiers.

    Attributes:
        spec: The spec, with the subject column that was found, if it named none.
        features: The inputs, which include an identifier only if the spec lists it.
        identifiers: For each that is or would have been an input, what shows that it is one.
        found_subject: The column that was taken as the subject, although the spec did not say so.
    """

    spec: DataSpec
    features: list[str]
    identifiers: dict[str, str]
    found_subject: str | None


def screen(spec: DataSpec, table: Table, *, has_other_cohorts: bool) -> Screened:
    """Leave identifiers out of the default inputs, and refuse one as a label, cohort or group."""
    candidates = feature_names(spec, table)
    listed = {table.find(name) for name in [*(spec.features or []), *spec.keep]}
    unlisted = [name for name in candidates if name not in listed]

    identifiers = Identifiers(table, spec.subject, spec.label, spec.categorical)
    _refuse_as_label(spec, table)
    _refuse_as_levels(spec, table, identifiers)
    found_subject = _overlooked_subject(spec, table, identifiers, unlisted, has_other_cohorts)
    if found_subject:
        spec = spec.model_copy(update={"subject": found_subject})
        identifiers = Identifiers(table, found_subject, spec.label, spec.categorical)
        candidates.remove(found_subject)

    reasons = {name: why for name in candidates if (why := identifiers.why(name))}
    features = [name for name in candidates if name in listed or name not in reasons]
    return Screened(spec, features, reasons, found_subject)


def refuse_as_scores(spec: DataSpec, table: Table) -> None:
    """A run folder keeps every score, so none of the `features` that hold them may be an ID."""
    identifiers = Identifiers(table, spec.subject)
    for name in spec.features or []:
        why = identifiers.why_by_name(name)
        if why:
            raise InputError(
                f"{table.name}: '{name}' cannot be a score, since {why}. "
                "Name the column of the model's predictions."
            )


def _refuse_as_label(spec: DataSpec, table: Table) -> None:
    """A class cannot be pooled, and a run folder names every one."""
    if spec.images:
        return
    why = Identifiers(table, spec.subject, categorical=spec.categorical).why_as_classes(spec.label)
    if why:
        raise InputError(
            f"{table.name}: '{spec.label}' cannot be the label, since {why}. "
            "Name a column of classes, not of identifiers or measurements. " + _IF_CODES
        )
    labels = table.text(spec.label)
    is_stray = ~labels.duplicated(keep=False) & labels.str.contains(r"\d{5}", na=False)
    is_stray &= ~labels.isin(list(spec.labels)) & ~labels.str.fullmatch(r"-?\d*[.,]\d+", na=False)
    if is_stray.any() and labels.nunique() > 2:
        raise InputError(
            f"{table.name}, column '{spec.label}', data row {is_stray.idxmax() + 1}: no other row "
            "has this class, and it looks like an identifier. Correct or empty the cell."
        )


def _refuse_as_levels(spec: DataSpec, table: Table, identifiers: Identifiers) -> None:
    roles = dict.fromkeys(group_columns(spec, table), "a group")
    if spec.cohort:
        roles[table.find(spec.cohort)] = "the cohort"
    for name, role in roles.items():
        is_banded = name in map(table.find, spec.bands)
        why = identifiers.why_by_name(name) if is_banded else identifiers.why_as_levels(name)
        if why:
            raise InputError(
                f"{table.name}: '{name}' cannot be {role}, since {why}. Groups and cohorts are "
                "kinds of people, such as sexes or sites. Say whose each row is with `subject`. "
                + _IF_CODES
            )


def _overlooked_subject(
    spec: DataSpec,
    table: Table,
    identifiers: Identifiers,
    columns: list[str],
    has_other_cohorts: bool,
) -> str | None:
    """The column that shows several rows to be one person's, where the spec does not.

    Merely to leave it out would let a person both train and test a model.
    """
    person = identifiers.person_column(columns)
    if spec.subject == "" or person is None or not identifiers.repeats(person):
        return None
    if spec.subject:
        groups_rows = spec.subject_pattern or identifiers.repeats(spec.subject)
        if groups_rows or not column_names.names_person(person):
            return None
    elif not has_other_cohorts and not table.text(person).hasnans:
        return person
    raise InputError(
        f"{table.name}: '{person}' looks like a person's ID, and some people have several rows. "
        f'Set `subject = "{person}"`. If it is no such ID, list it under `drop`.'
    )
