"""The groups in which fairness is checked: a column's levels, its bands, or columns crossed."""

import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import Ints
from xaudit.data.pooling import people_by_level, pooled_groups
from xaudit.data.spec import DataSpec
from xaudit.data.tables import column_names
from xaudit.data.tables.levels import FEW_LEVELS, MAX_LEVELS, is_continuous, to_levels
from xaudit.data.tables.numerals import NUMBER
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY

MAX_GROUP_LEVELS = 1_000
_CROSS = " × "
OLDEST_AGE = 110


def group_columns(spec: DataSpec, table: Table) -> list[str]:
    """The columns that the groups are made from, each once."""
    crossed = [name for names in spec.intersections for name in names]
    names = [*spec.groups, *spec.bands, *crossed]
    return list(dict.fromkeys(map(table.find, names)))


def _holds_codes(spec: DataSpec, table: Table, name: str) -> bool:
    """Whether a group's many whole numbers stand for kinds, such as sites, and not for amounts."""
    if name in map(table.find, spec.bands):
        return False
    text = table.text(name).dropna()
    counts = text.value_counts()
    if len(counts) <= FEW_LEVELS or not counts.index.str.fullmatch(r"\d+(?:\.0)?").all():
        return False
    if column_names.names_category(name):
        return True
    if column_names.names_measurement(name) or counts.median() < 2:
        return False
    numbers = counts.index.astype(float)
    is_counted_off = numbers.min() <= 1 and len(numbers) > numbers.max() - numbers.min()
    # The counts of an amount thin out toward its largest values.
    is_even = counts[numbers > numbers.to_series().quantile(0.75)].mean() >= counts.mean() / 3
    are_few_and_large = len(counts) <= MAX_LEVELS and numbers.max() > OLDEST_AGE
    are_common = counts.median() >= SUBJECTS_PER_SUMMARY
    return bool(is_even and (is_counted_off or (are_few_and_large and are_common)))


def is_cut(spec: DataSpec, table: Table, column: pd.Series) -> bool:
    """Whether a group's numbers become bands."""
    name = str(column.name)
    if name in map(table.find, spec.bands):
        return True
    return is_continuous(column) and not _holds_codes(spec, table, name)


def mixed_levels(spec: DataSpec, table: Table) -> list[str]:
    """The groups whose levels only look like numbers, such as "<70" and ">70", or 1, 2 and 3a."""
    banded = {table.find(name) for name in spec.bands}
    names = []
    for name in group_columns(spec, table):
        levels = table.text(name).dropna().drop_duplicates()
        is_number = levels.str.replace("−", "-").str.fullmatch(NUMBER)
        is_limit = levels.str.match("[<>≤≥]")
        if name in banded or is_number.all() or not (is_number | is_limit).any():
            continue
        if is_number.sum() <= FEW_LEVELS or column_names.names_category(name):
            names.append(name)
    return names


def fairness_groups(
    spec: DataSpec, table: Table, values: pd.DataFrame, subjects: Ints, fewest: int
) -> pd.DataFrame:
    """A categorical column for each group.

    Args:
        spec: Names the groups.
        table: The main table.
        values: The `group_columns` of all cases.
        subjects: Whose each case is.
        fewest: A level of fewer people is pooled with the others of its kind.
    """
    levels = {name: _levels_of(spec, table, values[name]) for name in group_columns(spec, table)}
    for name, column in levels.items():
        _refuse_if_personal(spec, name, column.array, subjects)
    # Pooled before they are crossed, so that a crossed level names only what may be named.
    single = pooled_groups(pd.DataFrame(levels, index=values.index), subjects, fewest)

    groups = {name: single[name] for name in map(table.find, [*spec.groups, *spec.bands])}
    for names in spec.intersections:
        first, *rest = [single[table.find(name)].astype("str") for name in names]
        crossed_name = _CROSS.join(map(table.find, names))
        groups[crossed_name] = first.str.cat(rest, sep=_CROSS).astype("category")
    all_groups = pooled_groups(pd.DataFrame(groups, index=values.index), subjects, fewest)
    for name, group in all_groups.items():
        if group.nunique() > MAX_GROUP_LEVELS:
            raise InputError(
                f"The group '{name}' has over {MAX_GROUP_LEVELS:,} levels. Merge some."
            )
    return all_groups


def _levels_of(spec: DataSpec, table: Table, column: pd.Series) -> pd.Series:
    name = str(column.name)
    band_edges = {table.find(banded): edges for banded, edges in spec.bands.items()}
    if name in band_edges:
        if not band_edges[name] or not is_numeric_dtype(column):
            raise InputError(f"`bands` needs a numeric column and at least one edge for '{name}'.")
        return pd.Series(to_levels(column, band_edges[name]))
    if _holds_codes(spec, table, name):
        column = column.astype("category")
    return pd.Series(to_levels(column))


def _refuse_if_personal(spec: DataSpec, name: str, levels: pd.Categorical, subjects: Ints) -> None:
    """Pooling would hide such a column, but also that the subjects were given in the wrong place."""
    people = people_by_level(levels, subjects)
    if len(people) <= FEW_LEVELS or name in spec.bands:
        return
    # Without IDs each row counts as a person, so one person's visits look like a small level.
    may_be_visits = not spec.subject and not column_names.names_category(name)
    small = SUBJECTS_PER_SUMMARY if may_be_visits else 2
    if people[people < small].sum() > 0.75 * people.sum():
        raise InputError(
            f"The group '{name}' has {len(people):,} levels, with too few people in each to be "
            "kinds of people. If it says whose each row is, give it as `subject`. Otherwise merge "
            "levels, or cut numbers with `bands`."
        )
