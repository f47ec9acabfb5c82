"""The cases of an audit."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY, earlier_visits
from xaudit.errors import InputError

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

MAIN = "main"
_BY_CASE = (
    "labels",
    "subjects",
    "rows",
    "sources",
    "parts",
    "scans",
    "regions",
    "likeness",
    "visits",
)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Cases in canonical order: by source, subject, then content, whatever the file's order.

    With two classes, the positive one is last.
    """

    table: pd.DataFrame
    labels: Ints  # positions in `classes`
    classes: tuple[str, ...]
    subjects: Ints  # running numbers, in the order of the identifiers
    rows: Ints  # each case's data row in its file, from 1
    groups: pd.DataFrame  # a categorical column for each fairness group
    sources: pd.Categorical  # the named cohort that each case came from
    parts: pd.Categorical | None = None  # train, tune or test, where a split is given
    unidentified: frozenset[str] = frozenset()  # sources that have no subject IDs
    unlabelled: dict[str, int] = field(default_factory=dict)  # rows left out, by source
    imageless: dict[str, int] = field(default_factory=dict)  # likewise
    unsampled: dict[str, int] = field(default_factory=dict)  # cases left out to balance classes
    stray_regions: dict[str, int] = field(default_factory=dict)  # that name none of the images
    table_rows: int = 0  # in the main table
    scans: np.ndarray | None = None  # a Scan for each case
    regions: np.ndarray | None = None  # a Region for each case, empty where it has none
    likeness: Ints | None = None  # equal for scans that look like copies, or like one person's
    structures: Mapping[str, Any] = field(default_factory=dict)  # an atlas's Regions, by name
    visits: Floats | None = None  # orders a subject's cases in time

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, cases: Ints | Mask) -> "Cohort":
        return replace(
            self,
            table=self.table.iloc[cases].reset_index(drop=True),
            groups=self.groups.iloc[cases].reset_index(drop=True),
            **{name: own[cases] for name in _BY_CASE if (own := getattr(self, name)) is not None},
        )

    def downsampled(self, most: int, random: np.random.Generator) -> "Cohort":
        """At most so many cases of each class from each source."""
        strata = pd.DataFrame({"source": self.sources, "label": self.labels}).iloc[
            random.permutation(len(self))
        ]
        kept = np.isin(np.arange(len(self)), strata.groupby(["source", "label"]).head(most).index)
        return replace(self.take(kept), unsampled=self.sources[~kept].value_counts().to_dict())

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The table, with the scans and the earlier visits as one column each."""
        more = {} if self.scans is None else {IMAGE: self.scans}
        if self.visits is not None:
            people = self.subjects * len(self.sources.categories) + self.sources.codes
            more[HISTORY] = earlier_visits(self.table, people, self.visits)
        return self.table.assign(**more)

    def columns_for(self, kinds: Sequence[str]) -> list[str]:
        """The columns of `inputs` for a model that takes these kinds of input."""
        sources = {"table": "`features`", IMAGE: "`image` or `images`"}
        columns = []
        for kind in kinds:
            own = list(self.table) if kind == "table" else [kind] * (kind in self.inputs)
            if not own and kind != HISTORY:  # without an order of visits, each stands alone
                raise InputError(
                    f"it takes '{kind}', but [data] gives none. Check {sources[kind]}."
                )
            columns += own
        return columns

    def cases_of(self, *sources: str) -> Ints:
        return np.flatnonzero(self.sources.isin(sources))

    def digest(self) -> str:
        """Equal for two cohorts whose cases pair one by one."""
        content = self.table[sorted(self.table)].apply(
            lambda c: c.astype(float) if is_numeric_dtype(c) else c
        )
        digest = hashlib.sha256(repr((self.classes, sorted(self.table))).encode())
        digest.update(np.asarray([self.labels, dense(self.subjects)], np.int64).tobytes())
        if not content.empty:
            digest.update(pd.util.hash_pandas_object(content, index=False).to_numpy().tobytes())
        if self.scans is not None:
            digest.update("".join(scan.digest for scan in self.scans).encode())
        return digest.hexdigest()


def dense(codes: Ints) -> Ints:
    """Renumber codes from 0 without gaps, in their own order."""
    present = np.bincount(codes) > 0
    return (np.cumsum(present) - 1)[codes]


def count(codes: Ints) -> int:
    """How many distinct codes there are."""
    return int(np.count_nonzero(np.bincount(codes)))


def cross_count(rows: Ints, columns: Ints, width: int, weights: Floats | None = None) -> Floats:
    """How many cases have each pair of codes."""
    height = int(rows.max()) + 1
    cells = rows.astype(np.int64) * width + columns
    return np.bincount(cells, weights, height * width).reshape(height, width).astype(float)


def subject_labels(subjects: Ints, labels: Ints) -> Ints:
    """For each of the dense `subjects`, its rarest label: the one that splits must spread."""
    rarest_first = np.argsort(np.bincount(labels)[labels], kind="stable")
    return labels[rarest_first[np.unique(subjects[rarest_first], return_index=True)[1]]]
