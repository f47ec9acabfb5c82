"""The cases of an audit."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import Floats, Ints, Mask, dense
from xaudit.data.images.scan import IMAGE
from xaudit.data.numbered_levels import Numbering, numbered
from xaudit.data.regions.region import Region
from xaudit.data.tables.visits import HISTORY, earlier_visits
from xaudit.errors import InputError

MAIN = "main"  # the name of the cohort under [data]

# The fields of a Cohort that are arrays with an entry for each case.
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
# The keys of [data] that give each kind of input.
_KEYS_FOR_INPUT = {"table": "`features`", IMAGE: "`image` or `images`"}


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

    # Columns that number rows or name people, each with what shows it. Few of them are in `table`.
    identifiers: Mapping[str, str] = field(default_factory=dict)
    found_subject: str | None = None  # the column taken as the subject, where the spec names none
    # For each column whose levels could be people's names or IDs, what is written in their place.
    numbering_of: Mapping[str, Numbering] = field(default_factory=dict)

    # What was left out, counted by source.
    unlabelled: dict[str, int] = field(default_factory=dict)  # rows without a label
    imageless: dict[str, int] = field(default_factory=dict)  # rows without an image
    unsampled: dict[str, int] = field(default_factory=dict)  # cases that `downsampled` passed over
    stray_regions: dict[str, int] = field(default_factory=dict)  # that name none of the images
    table_rows: int = 0  # in the main table, before any was left out

    # Cells that were not taken as written, counted by column.
    respelled: dict[str, int] = field(default_factory=dict)  # such as "male" among "Male"
    at_limits: dict[str, int] = field(default_factory=dict)  # such as ">1700"
    once_nullable: tuple[str, ...] = ()  # columns that `with_truths_as_read` has changed

    scans: np.ndarray | None = None  # a Scan for each case
    regions: np.ndarray | None = None  # a Region for each case, empty where it has none
    likeness: Ints | None = None  # equal for scans that look like copies, or like one person's
    structures: Mapping[str, Region] = field(default_factory=dict)  # of an atlas, by name
    visits: Floats | None = None  # orders a subject's cases in time

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, cases: Ints | Mask) -> "Cohort":
        """The cohort of these cases alone. Subjects keep their numbers."""
        arrays = {name: getattr(self, name) for name in _BY_CASE}
        taken = {name: array[cases] for name, array in arrays.items() if array is not None}
        return replace(
            self,
            table=self.table.iloc[cases].reset_index(drop=True),
            groups=self.groups.iloc[cases].reset_index(drop=True),
            **taken,
        )

    def downsampled(self, most: int, rng: np.random.Generator) -> "Cohort":
        """At most so many cases of each class from each source."""
        strata = pd.DataFrame({"source": self.sources, "label": self.labels})
        shuffled = strata.iloc[rng.permutation(len(self))]
        drawn = shuffled.groupby(["source", "label"]).head(most)
        is_kept = strata.index.isin(drawn.index)
        unsampled = self.sources[~is_kept].value_counts().to_dict()
        return replace(self.take(is_kept), unsampled=unsampled)

    def with_truths_as_read(self) -> "Cohort":
        """With pandas' nullable truth values as objects among NaN, as a file gives them."""
        nullable = self.table.select_dtypes("boolean")
        changed = {
            name: column.astype(object).mask(column.isna(), np.nan)
            for name, column in nullable.items()
            if column.hasnans
        }
        return replace(self, table=self.table.assign(**changed), once_nullable=tuple(changed))

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The table, with the scans and the earlier visits as one column each."""
        columns = {}
        if self.scans is not None:
            columns[IMAGE] = self.scans
        if self.visits is not None:
            # A code for each pair of subject and source: no history reaches into another cohort.
            people = self.subjects * len(self.sources.categories) + self.sources.codes
            columns[HISTORY] = earlier_visits(self.table, people, self.visits)
        return self.table.assign(**columns)

    def columns_for(self, kinds: Sequence[str]) -> list[str]:
        """The columns of `inputs` for a model that takes these kinds of input."""
        columns = []
        for kind in kinds:
            given = self._columns_of_kind(kind)
            is_optional = kind == HISTORY  # without an order of visits, each stands alone
            if not given and not is_optional:
                raise InputError(
                    f"it takes '{kind}', but [data] gives none. Check {_KEYS_FOR_INPUT[kind]}."
                )
            columns += given
        return columns

    def _columns_of_kind(self, kind: str) -> list[str]:
        if kind == "table":
            return list(self.table)
        return [kind] if kind in self.inputs else []

    @property
    def describable(self) -> pd.DataFrame:
        """The features whose levels and means a record may give: all but identifiers."""
        features = self.table.loc[:, ~self.table.columns.isin(list(self.identifiers))]
        return numbered(features, self.numbering_of)

    @property
    def left_out(self) -> list[str]:
        """The columns that would have been inputs, had they not looked like identifiers."""
        names = [name for name in self.identifiers if name not in self.table]
        return [self.found_subject, *names] if self.found_subject else names

    def cases_of(self, *sources: str) -> Ints:
        """The positions of the cases that came from these cohorts."""
        return np.flatnonzero(self.sources.isin(sources))

    def digest(self) -> str:
        """Equal for two cohorts whose cases pair one by one."""
        features = sorted(self.table)
        digest = hashlib.sha256(repr((self.classes, features)).encode())
        digest.update(np.asarray([self.labels, dense(self.subjects)], np.int64).tobytes())
        as_given = self.table[features].astype(dict.fromkeys(self.once_nullable, "boolean"))
        content = as_given.apply(_numbers_as_floats)
        if not content.empty:
            row_hashes = pd.util.hash_pandas_object(content, index=False)
            digest.update(row_hashes.to_numpy().tobytes())
        if self.scans is not None:
            digest.update("".join(scan.digest for scan in self.scans).encode())
        return digest.hexdigest()


def _numbers_as_floats(column: pd.Series) -> pd.Series:
    """So that 1 and 1.0 hash alike."""
    return column.astype(float) if is_numeric_dtype(column) else column
