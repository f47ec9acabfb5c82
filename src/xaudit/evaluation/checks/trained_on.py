"""Cases that a fitted model was trained on, going by what its vendor says."""

from collections.abc import Iterator

import pandas as pd

from xaudit.data.arrays import count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.across_the_split import severity_of_copies
from xaudit.evaluation.checks.duplicate_rows import could_be_chance
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TrainedOn
from xaudit.record.finding import Flag
from xaudit.record.flags import DUPLICATE_ROWS, NEAR_DUPLICATES, SUBJECT_OVERLAP

_REMEDY = "Its figures are then too good. Leave them out of the audit."


@check(of=TrainedOn, flags=[SUBJECT_OVERLAP])
def subjects_trained_on(target: TrainedOn, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested subject is among those of a model's `trained_on`."""
    if target.overlap.subjects is None:
        raise NotApplicable("`trained_on` or the audited data give no subject IDs")
    subjects = target.cohort.subjects[target.tested]
    shared = count(subjects[target.overlap.subjects[target.tested]])
    if shared:
        yield SUBJECT_OVERLAP.flag(
            "high",
            f"{shared:,} of the {count(subjects):,} subjects tested are among those that the model "
            f"was trained on. {_REMEDY}",
        )


@check(of=TrainedOn, flags=[DUPLICATE_ROWS])
def rows_trained_on(target: TrainedOn, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested row has an exact copy in a model's `trained_on`."""
    overlap = target.overlap
    if overlap.rows is None:
        raise NotApplicable("`trained_on` does not hold the model's features")
    is_copy = overlap.rows
    if overlap.subjects is not None:
        is_copy = is_copy & ~overlap.subjects  # which is the matter of another flag
    copies = target.tested[is_copy[target.tested]]
    if not len(copies):
        return
    table = target.cohort.table[list(target.features)]
    if could_be_chance(pd.concat([table.iloc[target.tested], table.iloc[copies]])):
        raise NotApplicable("the features are so coarse that different people match by chance")
    yield DUPLICATE_ROWS.flag(
        severity_of_copies(len(copies), len(target.tested)),
        f"{len(copies):,} of the {len(target.tested):,} rows tested have an exact copy among those "
        f"that the model was trained on. {_REMEDY}",
    )


@check(of=TrainedOn, flags=[NEAR_DUPLICATES])
def scans_trained_on(target: TrainedOn, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested scan looks like one in a model's `trained_on`."""
    if target.overlap.scans is None:
        raise NotApplicable("`trained_on` or the audited data give no scans")
    lookalikes = int(target.overlap.scans[target.tested].sum())
    if lookalikes:
        yield NEAR_DUPLICATES.flag(
            severity_of_copies(lookalikes, len(target.tested)),
            f"{lookalikes:,} of the {len(target.tested):,} scans tested look like a copy, or another "
            f"slice, of a scan that the model was trained on. {_REMEDY}",
        )
