"""What each row of a table is: its class, subject, visit, part of a split and cohort."""

from collections.abc import Mapping, Sequence

import pandas as pd

from xaudit.data.cohort import MAIN
from xaudit.data.spec import DataSpec
from xaudit.data.tables import roles
from xaudit.data.tables.classes import find_class, order_classes
from xaudit.data.tables.table import Table
from xaudit.errors import listing


def read_cases(
    spec: DataSpec, tables: Mapping[str, Table], expected_classes: Sequence[str]
) -> tuple[dict[str, pd.DataFrame], tuple[str, ...]]:
    """A frame for each table, and the classes: those expected, or else those of the main table.

    A frame has the table's rows, and the columns `label` (a position in the classes, or NaN), `row`,
    `source`, `subject`, `part` and, if the spec orders visits, `visit`.
    """
    cases = {name: _read_roles(spec, name, table) for name, table in tables.items()}
    names = expected_classes
    if not names:
        names = cases[MAIN]["label"].dropna().unique()
    classes = order_classes(names, spec.positive, spec.label)
    for name, table in tables.items():
        cases[name]["label"] = _class_positions(spec, table, cases[name]["label"], classes)
    return cases, classes


def _read_roles(spec: DataSpec, name: str, table: Table) -> pd.DataFrame:
    labels = roles.read_labels(table, _label_column(spec, table))
    labelled = labels.notna()
    cases = pd.DataFrame({"label": labels, "row": labels.index + 1, "source": name})
    cases["subject"] = pd.Series(dtype="str")
    cases["part"] = pd.Series(dtype="str")

    subject_column = _role_column(table, table.source.subject, inherited=spec.subject)
    if subject_column:
        cases["subject"] = roles.read_subjects(table, subject_column, labelled)
    if spec.visit:
        visit_column = _role_column(table, table.source.visit, inherited=spec.visit)
        if visit_column:
            cases["visit"] = roles.read_visits(table, visit_column, labelled)
        else:
            cases["visit"] = 0.0  # all at one time, so that none has an earlier visit
    if name == MAIN and spec.split:
        cases["part"] = roles.read_parts(table, spec.split, labelled)
    if name == MAIN and spec.cohort:
        cases["source"] = roles.read_cohorts(table, spec.cohort, labelled)
    return cases


def _role_column(table: Table, stated: str | None, *, inherited: str | None) -> str | None:
    """The column that a cohort states for a role, or else that of `[data]`. "" states none."""
    if stated is not None:
        return stated
    if inherited:
        return table.name_for(inherited)
    return None


def _label_column(spec: DataSpec, table: Table) -> str:
    if table.source.label:
        return table.source.label
    return table.name_for(spec.label)


def _class_positions(
    spec: DataSpec, table: Table, labels: pd.Series, classes: tuple[str, ...]
) -> pd.Series:
    position_of = {}
    for label in labels.dropna().unique():
        known = find_class(label, classes)
        if known:
            position_of[label] = classes.index(known)
    positions = labels.map(position_of)
    unknown = positions.isna() & labels.notna()
    if unknown.any():
        problem = f"is not one of the classes {listing(classes)}. Map it to one with `labels`."
        table.refuse(_label_column(spec, table), unknown, problem)
    return positions
