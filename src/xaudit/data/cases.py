"""What each row of a table is: its class, subject, visit, part of a split and cohort."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from xaudit.data.cohort import MAIN
from xaudit.data.spec import DataSpec
from xaudit.data.tables import roles
from xaudit.data.tables.classes import find_class, order_classes
from xaudit.data.tables.padded_ids import settle_padding
from xaudit.data.tables.table import Table
from xaudit.data.tables.totals import word_of_total_row
from xaudit.data.tables.undeclared_codes import require_codes_declared
from xaudit.data.tables.visit_order import read_visits
from xaudit.errors import listing


def read_cases(
    spec: DataSpec, tables: Mapping[str, Table], expected_classes: Sequence[str]
) -> tuple[dict[str, pd.DataFrame], tuple[str, ...]]:
    """A frame for each table, and the classes: those expected, or else those of the main table.

    A frame has the table's rows, and the columns `label` (a position in the classes, or NaN), `row`,
    `source`, `subject`, `part` and, if the spec orders visits, `visit`.
    """
    cases = {name: _read_roles(spec, name, table) for name, table in tables.items()}
    subjects = settle_padding([rows["subject"] for rows in cases.values()], spec.padded_ids)
    for rows, own_subjects in zip(cases.values(), subjects, strict=True):
        rows["subject"] = own_subjects
    names = expected_classes
    if not names:
        names = cases[MAIN]["label"].dropna().unique()
    classes = order_classes(names, spec.positive, spec.label)
    for name, table in tables.items():
        cases[name]["label"] = _class_positions(spec, table, cases[name]["label"], classes)
    return cases, classes


def refuse_total_rows(spec: DataSpec, tables: Iterable[Table]) -> None:
    """A last row of sums must not count as a case. Without a label it is left out anyway."""
    for table in tables:
        if word_of_total_row(table.frame):
            labels = roles.read_labels(table, _label_column(spec, table))
            if pd.notna(labels.iloc[-1]):
                table.require_no_total_row()


def _read_roles(spec: DataSpec, name: str, table: Table) -> pd.DataFrame:
    labels = _read_labels(table, _label_column(spec, table))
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
            cases["visit"] = read_visits(table, visit_column, labelled)
        else:
            cases["visit"] = 0.0  # all at one time, so that none has an earlier visit
    if name == MAIN and spec.split:
        cases["part"] = roles.read_parts(table, spec.split, labelled)
    if name == MAIN and spec.cohort:
        cases["source"] = roles.read_cohorts(table, spec.cohort, labelled)
    return cases


def _read_labels(table: Table, column: str) -> pd.Series:
    """A missing code must not become a class."""
    labels = roles.read_labels(table, column)
    classes = labels.dropna().unique()
    numbers = labels.map(dict(zip(classes, pd.to_numeric(classes, errors="coerce"), strict=True)))
    require_codes_declared(table, {column: numbers.astype(float)})
    return labels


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
