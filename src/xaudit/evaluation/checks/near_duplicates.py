"""Scans that look alike, on both sides of a split."""

from collections.abc import Iterator

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.across_the_split import (
    count_tested,
    matching_cases,
    other_side,
    require_two_sides,
    severity_of_copies,
)
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedSplit
from xaudit.record.finding import Flag
from xaudit.record.flags import NEAR_DUPLICATES


@check(of=TestedSplit, flags=[NEAR_DUPLICATES])
def near_duplicates(tested: TestedSplit, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested scan looks like one in the training data or in another cohort."""
    design = tested.design
    if tested.cohort.likeness is None:
        raise NotApplicable("there are no scans")
    require_two_sides(design)
    lookalikes = len(matching_cases(tested.cohort.likeness, design))
    if lookalikes:
        yield NEAR_DUPLICATES.flag(
            severity_of_copies(lookalikes, count_tested(design)),
            f"{lookalikes:,} of the {count_tested(design):,} scans tested look like a copy, or "
            f"another slice, of a scan in {other_side(tested)}; flips and quarter turns count. "
            "Keep each person's scans on one side.",
        )
