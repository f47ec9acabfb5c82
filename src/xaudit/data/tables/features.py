"""Which columns are a model's inputs, and their values in every cohort's table."""

from collections.abc import Collection, Sequence

import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from xaudit.data.images.scan import IMAGE
from xaudit.data.spec import DataSpec, OtherCohort
from xaudit.data.tables.numerals import NUMBER
from xaudit.data.tables.paths import fields_of
from xaudit.data.tables.roles import renamed
from xaudit.data.tables.spellings import is_genotype, name_key
from xaudit.data.tables.table import Table
from xaudit.data.tables.undeclared_codes import require_codes_declared
from xaudit.data.tables.visit_order import holds_plain_numbers
from xaudit.data.tables.visits import HISTORY
from xaudit.errors import InputError

MAX_FEATURES = 20_000


def feature_names(spec: DataSpec, table: Table) -> list[str]:
    """Those that the spec lists, or else every column that has no other use."""
    role_of = _roles(spec, table)
    if spec.features is None:
        left_out = set(role_of) | _not_inputs(spec, table)
        features = [table.find(name) for name in table.columns if name not in left_out]
    else:
        features = list(dict.fromkeys(map(table.find, spec.features)))
    for name in features:
        if name in (IMAGE, HISTORY):
            raise InputError(f"A feature cannot be called '{name}'. Rename the column, or drop it.")
        role = role_of.get(name)
        is_meant = role == "label" and spec.label_is_input
        if role and not is_meant:
            raise InputError(f"'{name}' is the {role} column, so it cannot also be an input.")
    if len(features) > MAX_FEATURES:
        raise InputError(f"{table.name} has more than {MAX_FEATURES:,} features. Use `features`.")
    return features


def _roles(spec: DataSpec, table: Table) -> dict[str, str]:
    """The role of each column that has one."""
    columns = {
        "label": spec.label,
        "subject": spec.subject,
        "split": spec.split,
        "cohort": spec.cohort,
    }
    if spec.image and "{" not in spec.image:
        columns["image"] = spec.image
    return {table.find(name): role for role, name in columns.items() if name}


def _not_inputs(spec: DataSpec, table: Table) -> set[str]:
    """Columns without a role that are still no inputs by default."""
    names = {table.find(name) for name in spec.drop}
    names.update(spec.regions)  # each may be a column
    if spec.images:
        names.add("split")  # which class folders under train and test bring
    if spec.image:
        for pattern in [spec.image, *spec.regions]:
            names.update(table.find(name) for name in fields_of(pattern))
    if spec.visit and not holds_plain_numbers(table, spec.visit):
        names.add(table.find(spec.visit))  # a date or a code
    return names


def read_columns(
    spec: DataSpec, tables: Sequence[Table], names: Sequence[str], *, as_given: Collection[str]
) -> pd.DataFrame:
    """These columns of all the tables, one under another, in the terms of the first.

    Args:
        spec: Says which are categorical.
        tables: The main table, and then any others.
        names: As the main table spells them.
        as_given: Those in which a DataFrame's text stays as it is, since a fitted model takes it.
    """
    categorical = {tables[0].find(name) for name in spec.categorical}
    parts_by_table = [_read_table(table, names, categorical, set(as_given)) for table in tables]
    columns = {}
    for name in names:
        column = _joined(name, tables, [parts[name] for parts in parts_by_table])
        columns[name] = column.astype("category") if name in categorical else column
    rows = sum(len(table.frame) for table in tables)
    return pd.DataFrame(columns, index=range(rows))


def _read_table(
    table: Table, names: Sequence[str], categorical: set[str], as_given: set[str]
) -> dict[str, pd.Series]:
    columns = {}
    for name in names:
        column = _read_in_main_terms(table, name, categorical=name in categorical)
        if table.typed and name not in as_given and not _recoding(table, name):
            column = _tidied(table, table.name_for(name), column)
        columns[name] = column
    # Among categories, a code is a level of its own and distorts nothing.
    amounts = {table.name_for(name): columns[name] for name in names if name not in categorical}
    require_codes_declared(table, amounts)
    return columns


def _tidied(table: Table, name: str, column: pd.Series) -> pd.Series:
    """A DataFrame's words with one spelling for each level, and "NA" missing, as in a file.

    Text that needs neither keeps its type, and so does text of digits, which is text on purpose.
    """
    if is_numeric_dtype(column):
        return column
    distinct = column.dropna().astype(object).drop_duplicates()
    if infer_dtype(distinct) != "string" or distinct.str.fullmatch(NUMBER).all():
        return column
    levels = table.levels(name)
    if levels.nunique() == len(distinct):
        return column
    return levels.astype("category") if column.dtype == "category" else levels


def _joined(name: str, tables: Sequence[Table], parts: Sequence[pd.Series]) -> pd.Series:
    main_part = parts[0]
    alike = [main_part]
    for table, part in zip(tables[1:], parts[1:], strict=True):
        if part.isna().all():
            raise InputError(f"{table.name}: column '{name}' is empty. Add it to `drop`.")
        if _holds_truths(part) and _holds_truths(main_part):
            alike.append(part)  # though one has gaps, and so another type
        elif is_numeric_dtype(part) != is_numeric_dtype(main_part):
            raise InputError(
                f"Column '{name}' holds numbers in one of {tables[0].name} and {table.name}, and "
                "text in the other. Translate the cohort's levels with `values`."
            )
        elif is_numeric_dtype(part):
            alike.append(part)
        else:
            alike.append(_spelled_like(main_part, part, table, name))
    return pd.concat(alike, ignore_index=True)


def _holds_truths(column: pd.Series) -> bool:
    return infer_dtype(column) == "boolean"


def _read_in_main_terms(table: Table, main_name: str, *, categorical: bool) -> pd.Series:
    name = table.name_for(main_name)
    recoding = _recoding(table, main_name)
    if not recoding and not categorical:
        return table.values(name)
    if not recoding and table.typed:
        return table.as_given(name)
    if not recoding and table.holds_truth_values(name):
        return table.values(name)
    # Levels may mix numbers and words, such as 1, 2 and 3a, which `values` would refuse.
    levels = renamed(table, name, recoding, key="values")
    numbers = pd.to_numeric(levels, errors="coerce")
    all_are_numbers = numbers.count() == levels.count()
    merges_levels = numbers.nunique() < levels.nunique() and not recoding
    return numbers if all_are_numbers and not merges_levels else levels


def _recoding(table: Table, main_name: str) -> dict[str, str]:
    """From this table's levels of a column to the main table's."""
    if not isinstance(table.source, OtherCohort):
        return {}
    recodings = {name_key(column): levels for column, levels in table.source.values.items()}
    return recodings.get(name_key(main_name), {})


def _spelled_like(main_part: pd.Series, part: pd.Series, table: Table, name: str) -> pd.Series:
    """A further cohort's column with "MALE" as "Male", where the main table spells it so."""
    if table.source.spellings == "keep apart":
        return part
    main_levels = set(main_part.dropna().unique())
    spelling = {name_key(level): level for level in sorted(main_levels, key=str)}
    respelled = {}
    for level in part.dropna().unique():
        key = name_key(level)
        if level not in main_levels and key in spelling and not is_genotype(key):
            respelled[level] = spelling[key]
    if not respelled:
        return part
    table.respelled[name] = int(part.isin(respelled).sum())
    return part.astype(object).replace(respelled).infer_objects()
