"""A spec's tables become one Cohort."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit import cache
from xaudit.data.attach_images import FIELD, read_atlas, read_scans
from xaudit.data.cohort import MAIN, Cohort, count, dense
from xaudit.data.images.near_duplicates import alike
from xaudit.data.images.scan import IMAGE, column_of
from xaudit.data.spec import DataSpec, OtherCohort
from xaudit.data.tables import roles
from xaudit.data.tables.levels import is_continuous, to_levels
from xaudit.data.tables.table import Table, fold
from xaudit.data.tables.visits import HISTORY
from xaudit.errors import InputError, listing

MAX_FEATURES = 20_000
MAX_GROUP_LEVELS = 1_000


def build_cohort(
    spec: DataSpec,
    main: Table,
    others: Mapping[str, Table] = {},
    classes: Sequence[str] = (),
    *,
    cached: bool = False,
) -> Cohort:
    """`classes` are the classes to expect, where something other than the labels names them."""
    features = _feature_names(spec, main)
    grouped = [*spec.groups, *spec.bands, *(name for names in spec.intersections for name in names)]
    columns = list(dict.fromkeys([*features, *map(main.find, grouped)]))
    tables = {MAIN: main, **others}
    cases = {name: _read_roles(spec, name, table) for name, table in tables.items()}
    unlabelled = {name: int(frame.label.isna().sum()) for name, frame in cases.items()}
    classes = roles.order_classes(
        classes or cases[MAIN].label.dropna().unique(), spec.positive, spec.label
    )
    for name, table in tables.items():
        cases[name]["label"] = _class_positions(spec, table, cases[name].label, classes)

    case = pd.concat(cases.values(), ignore_index=True)
    categorical = set(map(main.find, spec.categorical))
    values = pd.DataFrame(
        {name: _read_column(name, list(tables.values()), name in categorical) for name in columns},
        index=case.index,
    )
    labelled = case.label.notna()
    counts: dict[str, Any] = {"unlabelled": unlabelled, "table_rows": len(main.frame)}
    if spec.image:
        pictures, counts["imageless"], counts["stray_regions"] = _scans(spec, tables, cases, cached)
        case = case[labelled].join(pictures, how="inner")
        case, values = case.reset_index(), values.loc[case.index].reset_index(drop=True)
    else:
        case, values = case[labelled].reset_index(), values[labelled].reset_index(drop=True)
    names = sorted(set(case.source[case.source.notna()].unique()) - set(others)) + list(others)
    sources = pd.Categorical(case.source, categories=names)
    labels = case.label.to_numpy(np.int64)

    identities = _ranks(case.subject)  # -1 without subject IDs
    content = [_ranks(values[name]) for name in sorted(features, key=fold)]
    content += [_ranks(case.scan.map(lambda scan: scan.digest))] if spec.image else []
    ties = [labels, *(_ranks(values[name]) for name in columns[len(features) :]), _ranks(case.part)]
    order = np.lexsort([sources.codes, identities, *content, *ties][::-1])
    people = np.argsort(order)  # without IDs, each case is taken as someone else's
    imaging = _imaging(spec, main, case, order, cached) if spec.image else {}
    if spec.image:
        same = imaging["likeness"] if spec.link_scans else case["index"].to_numpy()
        people = pd.Series(people).groupby(same).transform("min").to_numpy()
    subjects = dense(np.where(identities >= 0, identities, identities.max() + 1 + people))
    return Cohort(
        table=values[features],
        labels=labels,
        classes=classes,
        subjects=subjects,
        rows=case.row.to_numpy(),
        groups=_groups(spec, main, values, subjects),
        sources=sources,
        parts=pd.Categorical(case.part) if spec.split else None,
        unidentified=frozenset(sources[identities < 0].unique()),
        visits=case.visit.to_numpy() if spec.visit else None,
        **counts,
        **imaging,
    ).take(order)


def _scans(
    spec: DataSpec, tables: Mapping[str, Table], cases: Mapping[str, pd.DataFrame], cached: bool
) -> tuple[pd.DataFrame, dict[str, int], dict[str, int]]:
    """Indexed by position in the joined tables; then rows without an image, and stray regions."""
    parts, imageless, strays, start = [], {}, {}, 0
    for name, table in tables.items():
        rows = cases[name].label.dropna().index
        found, strays[name] = read_scans(table, table.source.image or str(spec.image), rows, cached)
        imageless[name] = len(rows) - found.index.nunique()
        parts.append(found.set_axis(found.index + start))
        start += len(cases[name])
    return pd.concat(parts), imageless, strays


def _imaging(
    spec: DataSpec, main: Table, case: pd.DataFrame, order: np.ndarray, cached: bool
) -> dict[str, Any]:
    """The fields of a Cohort that has scans."""
    scans, regions = case.scan.to_numpy(), case.region.to_numpy()
    structures = read_atlas(main.folder / spec.atlas, spec.structures, scans) if spec.atlas else {}
    if structures and not spec.regions:
        regions = column_of([sum(structures.values(), ())] * len(scans))
    files = case["index"].to_numpy()[order]
    link = partial(alike, np.stack(case.thumbnail.to_numpy()[order]), files)
    digests = [scan.digest for scan in scans[order]]
    likeness = cache.remembered(link, digests, files.tolist()) if cached else link()
    return {
        "scans": scans,
        "regions": regions if any(regions) else None,
        "structures": structures,
        "likeness": likeness[np.argsort(order)],
    }


def _ranks(column: pd.Series) -> np.ndarray:
    return pd.factorize(column, sort=True)[0]


def _feature_names(spec: DataSpec, table: Table) -> list[str]:
    given = {
        "label": spec.label,
        "subject": spec.subject,
        "split": spec.split,
        "cohort": spec.cohort,
        "image": None if "{" in (spec.image or "") else spec.image,
    }
    taken = {table.find(name): role for role, name in given.items() if name}
    if spec.features is None:
        dropped = {
            *taken,
            *map(table.find, spec.drop),
            *spec.regions,
            *["split"] * bool(spec.images),
        }
        dropped |= set(map(table.find, FIELD.findall(" ".join([spec.image or "", *spec.regions]))))
        if spec.visit and not is_numeric_dtype(table.values(spec.visit)):
            dropped.add(table.find(spec.visit))  # a date
        features = [table.find(name) for name in table.columns if name not in dropped]
    else:
        features = list(dict.fromkeys(map(table.find, spec.features)))
    for name in features:
        if name in (IMAGE, HISTORY):
            raise InputError(f"A feature cannot be called '{name}'. Rename the column, or drop it.")
        if name in taken and not (taken[name] == "label" and spec.label_is_input):
            raise InputError(
                f"'{name}' is the {taken[name]} column, so it cannot also be an input."
            )
    if len(features) > MAX_FEATURES:
        raise InputError(f"{table.name} has more than {MAX_FEATURES:,} features. Use `features`.")
    return features


def _read_roles(spec: DataSpec, name: str, table: Table) -> pd.DataFrame:
    labels = roles.read_labels(table, _label_column(spec, table))
    labelled = labels.notna()
    case = pd.DataFrame({"label": labels, "row": labels.index + 1, "source": name})
    case["subject"] = case["part"] = pd.Series(dtype="str")
    inherited = spec.subject and _own_name(table, spec.subject)
    if subject := table.source.subject if table.source.subject is not None else inherited:
        case["subject"] = roles.read_subjects(table, subject, labelled)
    if spec.visit:
        visit = _own_name(table, spec.visit) if table.source.visit is None else table.source.visit
        case["visit"] = roles.read_visits(table, visit, labelled) if visit else 0.0
    if name == MAIN and spec.split:
        case["part"] = roles.read_parts(table, spec.split, labelled)
    if name == MAIN and spec.cohort:
        case["source"] = table.levels(spec.cohort)
        if (absent := case.source.isna() & labelled).any():
            table.refuse(spec.cohort, absent, "names no cohort. Fill it in, or remove the row.")
    return case


def _label_column(spec: DataSpec, table: Table) -> str:
    return table.source.label or _own_name(table, spec.label)


def _class_positions(
    spec: DataSpec, table: Table, labels: pd.Series, classes: tuple[str, ...]
) -> pd.Series:
    found = {name: roles.find_class(name, classes) for name in labels.dropna().unique()}
    positions = labels.map({name: classes.index(known) for name, known in found.items() if known})
    if (unknown := positions.isna() & labels.notna()).any():
        problem = f"is not one of the classes {listing(classes)}. Map it to one with `labels`."
        table.refuse(_label_column(spec, table), unknown, problem)
    return positions


def _own_name(table: Table, name: str) -> str:
    """What another cohort calls a column of the main table."""
    renames = table.source.columns if isinstance(table.source, OtherCohort) else {}
    return {fold(main): own for main, own in renames.items()}.get(fold(name), name)


def read_feature(table: Table, name: str, categorical: bool) -> pd.Series:
    """The column that the main table calls `name`, in the main table's terms."""
    own = _own_name(table, name)
    recodings = table.source.values if isinstance(table.source, OtherCohort) else {}
    recoding = {fold(column): names for column, names in recodings.items()}.get(fold(name))
    if not recoding and (table.typed or not categorical):
        return table.values(own)
    levels = roles.renamed(table, own, recoding or {}, "values")
    numbers = pd.to_numeric(levels, errors="coerce")
    return numbers if numbers.count() == levels.count() else levels


def _read_column(name: str, tables: list[Table], categorical: bool) -> pd.Series:
    parts = [read_feature(table, name, categorical) for table in tables]
    for table, part in zip(tables[1:], parts[1:], strict=True):
        if part.isna().all():
            raise InputError(f"{table.name}: column '{name}' is empty. Add it to `drop`.")
        if is_numeric_dtype(part) != is_numeric_dtype(parts[0]):
            raise InputError(
                f"Column '{name}' holds numbers in one of {tables[0].name} and {table.name}, and "
                "text in the other. Translate the cohort's levels with `values`."
            )
    column = pd.concat(parts, ignore_index=True)
    if len(tables) > 1 and not is_numeric_dtype(column):
        spelling = {fold(level): level for level in parts[0].dropna().unique()}
        levels = column.dropna().unique()
        column = column.map({level: spelling.get(fold(level), level) for level in levels})
    return column.astype("category") if categorical else column


def _groups(
    spec: DataSpec, main: Table, values: pd.DataFrame, subjects: np.ndarray
) -> pd.DataFrame:
    bands = {main.find(name): edges for name, edges in spec.bands.items()}

    def levels(name: str) -> pd.Series:
        column = values[main.find(name)]
        if column.name in bands and not (is_numeric_dtype(column) and bands[column.name]):
            raise InputError(f"`bands` needs a numeric column and at least one edge for '{name}'.")
        distinct = 0 if is_continuous(column) else column.nunique()
        if distinct > max(10, count(subjects) / 2):
            raise InputError(
                f"The group '{name}' has {distinct:,} levels among {count(subjects):,} subjects, "
                "so it would identify people. Use a column with fewer levels."
            )
        return pd.Series(to_levels(column, bands.get(column.name, 3)))

    groups = {main.find(name): levels(name) for name in [*spec.groups, *spec.bands]}
    for names in spec.intersections:
        crossed = reduce(lambda a, b: a + " × " + b, (levels(n).astype("str") for n in names))
        groups[" × ".join(map(main.find, names))] = crossed.astype("category")
    for name, group in groups.items():
        if group.nunique() > MAX_GROUP_LEVELS:
            raise InputError(
                f"The group '{name}' has over {MAX_GROUP_LEVELS:,} levels. Merge some."
            )
    return pd.DataFrame(groups, index=values.index)
