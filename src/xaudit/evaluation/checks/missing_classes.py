"""Training and test sets that lack a class."""

from collections.abc import Iterator, Sequence

import numpy as np

from xaudit.data.arrays import Ints
from xaudit.data.cohort import Cohort
from xaudit.errors import listing
from xaudit.evaluation.check import check
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Flag
from xaudit.record.flags import CLASS_MISSING_FROM_FOLD


@check(of=TestedCohort, flags=[CLASS_MISSING_FROM_FOLD])
def missing_classes(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a training or test set has no case of some class."""
    folds = tested.design.folds

    training_sets = [fold.train for fold in folds if len(fold.train)]
    lack = _describe_lack(tested.cohort, training_sets, "train")
    if lack:
        yield CLASS_MISSING_FROM_FOLD.flag(
            "medium", f"{lack}, which cannot be predicted there.", about="train"
        )

    lack = _describe_lack(tested.cohort, [fold.test for fold in folds], "test")
    if lack:
        yield CLASS_MISSING_FROM_FOLD.flag(
            "medium" if len(folds) == 1 else "low",  # other folds may still test the class
            f"{lack}, which cannot be judged there.",
            about="test",
        )


def _describe_lack(cohort: Cohort, sets: Sequence[Ints], side: str) -> str | None:
    """How many of these sets of cases lack which classes, if any does."""
    class_count = len(cohort.classes)
    counts = [np.bincount(cohort.labels[cases], minlength=class_count) for cases in sets]
    absent = np.array(counts) == 0  # sets × classes
    if not absent.any():
        return None
    lacking = absent.any(axis=1).sum()
    names = listing(np.array(cohort.classes)[absent.any(axis=0)])
    return f"{lacking} of {len(sets)} {side} sets have no cases of {names}"
