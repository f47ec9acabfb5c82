"""A spec's tables become one Cohort."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from xaudit import cache
from xaudit.data.arrays import Ints, column_of, dense
from xaudit.data.attach_images import attach_images
from xaudit.data.cases import read_cases, refuse_total_rows
from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.images.near_duplicates import alike
from xaudit.data.numbered_levels import numbered, numberings
from xaudit.data.pooling import pooled_cohorts
from xaudit.data.regions.masks import read_atlas, read_mask
from xaudit.data.regions.region import Region
from xaudit.data.screening import screen
from xaudit.data.spec import DataSpec
from xaudit.data.tables.features import read_columns
from xaudit.data.tables.groups import fairness_groups, group_columns, is_cut, mixed_levels
from xaudit.data.tables.spellings import name_key
from xaudit.data.tables.table import Table
from xaudit.errors import InputError
from xaudit.record.privacy import SUBJECTS_PER_SUMMARY


def build_cohort(
    spec: DataSpec,
    main: Table,
    others: Mapping[str, Table] = {},
    classes: Sequence[str] = (),
    *,
    cached: bool = False,
    privacy_floor: int = SUBJECTS_PER_SUMMARY,
    for_recipes: bool = False,
) -> Cohort:
    """The labelled rows of all tables, as cases in canonical order.

    Args:
        spec: The role of each column.
        main: The table of `[data]`.
        others: The tables of further cohorts, by name.
        classes: The classes to expect, where something other than the labels names them.
        cached: Whether to reuse what an earlier run learned from the same image files.
        privacy_floor: The fewest people for whom a level of a group, or a cohort, is named.
        for_recipes: Whether no model is fitted yet, so that a DataFrame's text can be read as a
            file's is.
    """
    tables = {MAIN: main, **others}
    refuse_total_rows(spec, tables.values())
    screened = screen(spec, main, has_other_cohorts=bool(others))
    categorical = [*spec.categorical, *mixed_levels(spec, main)]
    spec = screened.spec.model_copy(update={"categorical": categorical})
    features = screened.features
    only_groups = [name for name in group_columns(spec, main) if name not in features]
    cases_by_table, classes = read_cases(spec, tables, classes)
    names = [*features, *only_groups]
    as_given = [] if for_recipes else features
    values = read_columns(spec, list(tables.values()), names, as_given=as_given)

    cases = pd.concat(cases_by_table.values(), ignore_index=True).dropna(subset="label")
    unlabelled = {name: int(rows["label"].isna().sum()) for name, rows in cases_by_table.items()}
    imageless: dict[str, int] = {}
    stray_regions: dict[str, int] = {}
    if spec.image:
        atlas = read_mask(main.folder / spec.atlas) if spec.atlas else ()
        images = attach_images(spec.image, tables, cases_by_table, atlas=atlas, cached=cached)
        cases = cases.join(images.by_row, how="inner")
        imageless = images.imageless
        stray_regions = images.stray_regions
    structures = {}
    if spec.atlas:
        structures = read_atlas(main.folder / spec.atlas, spec.structures, cases["scan"].iloc[0])

    # The slices of one volume share their row, and so its values.
    values = values.loc[cases.index]
    cases = cases.reset_index(names="joined_row")
    numbering_of = numberings(screened.spec, main, _levels(spec, main, values, cases, list(others)))
    if spec.cohort:
        cases["source"] = cases["source"].replace(numbering_of.get(main.find(spec.cohort), {}))
        cases["source"] = _pool_small_cohorts(spec.cohort, cases, list(others), privacy_floor)
    cases["source"] = _sources(cases["source"], list(others))
    cases["identity"] = _ranks(cases["subject"])
    order = _canonical_order(cases, values[features], values[only_groups])
    cases = cases.iloc[order]
    values = values.iloc[order].reset_index(drop=True)

    scans = None
    regions = None
    likeness = None
    if spec.image:
        scans = cases["scan"].to_numpy()
        regions = _regions(spec, cases, structures)
        likeness = _likeness(cases, cached=cached)
    subjects = _subjects(cases, likeness if spec.link_scans else None)
    return Cohort(
        table=values[features],
        labels=cases["label"].to_numpy(np.int64, copy=True),
        classes=classes,
        subjects=subjects,
        rows=cases["row"].to_numpy(copy=True),
        groups=fairness_groups(spec, main, numbered(values, numbering_of), subjects, privacy_floor),
        sources=cases["source"].array,
        parts=pd.Categorical(cases["part"]) if spec.split else None,
        unidentified=frozenset(cases.loc[cases["subject"].isna(), "source"].unique()),
        identifiers=screened.identifiers,
        found_subject=screened.found_subject,
        numbering_of=numbering_of,
        unlabelled=unlabelled,
        imageless=imageless,
        stray_regions=stray_regions,
        table_rows=len(main.frame),
        respelled=sum((Counter(table.respelled) for table in tables.values()), Counter()),
        at_limits=sum((Counter(table.at_limits) for table in tables.values()), Counter()),
        scans=scans,
        regions=regions,
        likeness=likeness,
        structures=structures,
        visits=cases["visit"].to_numpy(copy=True) if spec.visit else None,
    )


def _levels(
    spec: DataSpec, main: Table, values: pd.DataFrame, cases: pd.DataFrame, others: list[str]
) -> dict[str, pd.Series]:
    """The columns whose levels a record can name: text, groups that are not cut, and the cohort."""
    names = [
        *values.select_dtypes(exclude=["number", "bool"]),
        *(name for name in group_columns(spec, main) if not is_cut(spec, main, values[name])),
    ]
    columns = {name: values[name] for name in names}
    if spec.cohort:
        columns[main.find(spec.cohort)] = cases["source"][~cases["source"].isin(others)]
    return columns


def _pool_small_cohorts(
    column: str, cases: pd.DataFrame, further_cohorts: list[str], fewest: int
) -> pd.Series:
    """The name of each case's cohort. Those that the spec itself names stay as they are."""
    own = cases[~cases["source"].isin(further_cohorts)]
    people = _ranks(own["joined_row"] if own["subject"].hasnans else own["subject"])
    names = pooled_cohorts(own["source"], people, fewest)
    if names.nunique() < min(2, own["source"].nunique()):
        raise InputError(
            f"The cohort column '{column}' does not give two cohorts of {fewest} people. "
            "Name a column of sites, or remove `cohort`."
        )
    return names.combine_first(cases["source"])


def _sources(names: pd.Series, further_cohorts: list[str]) -> pd.Categorical:
    """The main table's cohorts come first, by name, and then the others in the spec's order."""
    in_main_table = sorted(set(names.unique()) - set(further_cohorts))
    return pd.Categorical(names, categories=[*in_main_table, *further_cohorts])


def _ranks(column: pd.Series) -> Ints:
    """Each value's place among the distinct ones, or -1 where it is missing."""
    ranks, _ = pd.factorize(column, sort=True)
    return ranks


def _canonical_order(cases: pd.DataFrame, features: pd.DataFrame, groups: pd.DataFrame) -> Ints:
    """An order that does not depend on that of the file's rows or features."""
    keys = [cases["source"].cat.codes.to_numpy(), cases["identity"].to_numpy()]
    keys += [_ranks(features[name]) for name in sorted(features, key=name_key)]
    if "scan" in cases:
        keys.append(_ranks(cases["scan"].map(lambda scan: scan.digest)))
    # What no model sees only breaks ties.
    keys.append(cases["label"].to_numpy(np.int64))
    keys += [_ranks(groups[name]) for name in groups]
    keys.append(_ranks(cases["part"]))
    return np.lexsort(keys[::-1])  # lexsort takes the first key last


def _regions(
    spec: DataSpec, cases: pd.DataFrame, structures: Mapping[str, Region]
) -> np.ndarray | None:
    """Each case's own region or, where the spec gives none, all of the atlas's structures."""
    if structures and not spec.regions:
        together = tuple(part for region in structures.values() for part in region)
        return column_of([together] * len(cases))
    regions = cases["region"].to_numpy()
    return regions if any(regions) else None


def _likeness(cases: pd.DataFrame, *, cached: bool) -> Ints:
    thumbnails = np.stack(cases["thumbnail"].to_numpy())
    files = cases["joined_row"].to_numpy()
    link = partial(alike, thumbnails, files)
    if not cached:
        return link()
    digests = [scan.digest for scan in cases["scan"]]
    return cache.remembered(link, digests, files.tolist())


def _subjects(cases: pd.DataFrame, likeness: Ints | None) -> Ints:
    """Running numbers: first for the subjects with IDs, and then for the cases without one.

    Those are each taken as a different person, unless they are slices of one volume or look alike.
    """
    same_person = cases["joined_row"].to_numpy() if likeness is None else likeness
    _, first_cases, people = np.unique(same_person, return_index=True, return_inverse=True)
    identities = cases["identity"].to_numpy()
    stand_ins = identities.max() + 1 + first_cases[people]
    return dense(np.where(identities >= 0, identities, stand_ins))
