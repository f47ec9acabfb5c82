"""The groups in which fairness is checked: a column's levels, its bands, or columns crossed."""

import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.spec import DataSpec
from xaudit.data.tables.levels import FEW_LEVELS, is_continuous, to_levels
from xaudit.data.tables.table import Table
from xaudit.errors import InputError

MAX_GROUP_LEVELS = 1_000
_CROSS = " × "


def group_columns(spec: DataSpec, table: Table) -> list[str]:
    """The columns that the groups are made from, each once."""
    crossed = [name for names in spec.intersections for name in names]
    names = [*spec.groups, *spec.bands, *crossed]
    return list(dict.fromkeys(map(table.find, names)))


def fairness_groups(
    spec: DataSpec, table: Table, values: pd.DataFrame, subject_count: int
) -> pd.DataFrame:
    """A categorical column for each group. `values` holds the `group_columns` of all cases."""
    band_edges = {table.find(name): edges for name, edges in spec.bands.items()}

    def levels_of(name: str) -> pd.Series:
        column = values[table.find(name)]
        edges = band_edges.get(column.name)
        if edges is not None and not (edges and is_numeric_dtype(column)):
            raise InputError(f"`bands` needs a numeric column and at least one edge for '{name}'.")
        _refuse_identifier(name, column, subject_count)
        levels = to_levels(column) if edges is None else to_levels(column, edges)
        return pd.Series(levels)

    groups = {table.find(name): levels_of(name) for name in [*spec.groups, *spec.bands]}
    for names in spec.intersections:
        first, *rest = [levels_of(name).astype("str") for name in names]
        crossed_name = _CROSS.join(map(table.find, names))
        groups[crossed_name] = first.str.cat(rest, sep=_CROSS).astype("category")
    for name, group in groups.items():
        if group.nunique() > MAX_GROUP_LEVELS:
            raise InputError(
                f"The group '{name}' has over {MAX_GROUP_LEVELS:,} levels. Merge some."
            )
    return pd.DataFrame(groups, index=values.index)


def _refuse_identifier(name: str, column: pd.Series, subject_count: int) -> None:
    """A run folder names each level, so a level must not stand for a person."""
    if is_continuous(column):
        return  # only its bands are named
    levels = column.nunique()
    if levels > max(FEW_LEVELS, subject_count / 2):
        raise InputError(
            f"The group '{name}' has {levels:,} levels among {subject_count:,} subjects, "
            "so it would identify people. Use a column with fewer levels."
        )
