"""People who are both trained on and tested."""

from collections.abc import Iterator

import numpy as np

from xaudit.data.arrays import count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.across_the_split import matching_cases, other_side, require_two_sides
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedSplit
from xaudit.record.finding import Flag
from xaudit.record.flags import SUBJECT_OVERLAP


@check(of=TestedSplit, flags=[SUBJECT_OVERLAP])
def subject_overlap(tested: TestedSplit, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a tested subject is also in the training data or in another cohort."""
    cohort = tested.cohort
    require_two_sides(tested.design)
    shared_subjects = count(cohort.subjects[matching_cases(cohort.subjects, tested.design)])
    if not shared_subjects:
        _require_known_subjects(tested)
        return
    evidence = ", going by the look of their scans" if cohort.unidentified else ""
    yield SUBJECT_OVERLAP.flag(
        "high",
        f"{shared_subjects:,} of the subjects tested are also in {other_side(tested)}{evidence}, "
        "so the model can score by recognising people. Split by subject.",
    )


def _require_known_subjects(tested: TestedSplit) -> None:
    """That no subject number is shared says nothing, unless those numbers stand for people."""
    cohort = tested.cohort
    cases = np.concatenate([fold.cases for fold in tested.design.folds])
    if cohort.unidentified.isdisjoint(cohort.sources[cases].unique()):
        return
    if cohort.likeness is None:
        raise NotApplicable("there are no subject IDs, and no scans to go by")
    if len(matching_cases(cohort.likeness, tested.design)):
        raise NotApplicable("there are no subject IDs to tell whose the scans are that look alike")
