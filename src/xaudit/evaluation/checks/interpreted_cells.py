"""Cells that were not taken quite as they are written."""

from collections.abc import Iterator, Mapping

from xaudit.data.cohort import Cohort
from xaudit.evaluation.check import check
from xaudit.evaluation.settings import Evaluation
from xaudit.record.finding import Flag
from xaudit.record.flags import MERGED_SPELLINGS, VALUES_AT_LIMIT


@check(of=Cohort, flags=[MERGED_SPELLINGS])
def merged_spellings(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether spellings of a level were merged."""
    if cohort.respelled:
        yield MERGED_SPELLINGS.flag(
            "low",
            "Levels that are spelled nearly alike, as in letter case, were merged: "
            f'{_by_column(cohort.respelled)}. If they differ, set `spellings` to "keep apart".',
        )


@check(of=Cohort, flags=[VALUES_AT_LIMIT])
def values_at_limit(cohort: Cohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether an assay's limits were taken as values."""
    if cohort.at_limits:
        yield VALUES_AT_LIMIT.flag(
            "low",
            "Values that are given only as above or below a limit were taken as that limit: "
            f"{_by_column(cohort.at_limits)}.",
        )


def _by_column(cells: Mapping[str, int]) -> str:
    """No cell is quoted, since the record holds no values."""
    return ", ".join(f"{count:,} in '{name}'" for name, count in cells.items())
