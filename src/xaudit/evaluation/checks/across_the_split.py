"""What the checks of overlap share: which tested cases match a case that the model has seen."""

import numpy as np

from xaudit.data.arrays import Ints, Mask, count
from xaudit.data.splits import Fold
from xaudit.evaluation.check import NotApplicable
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Severity

_GRAVE_SHARE = 0.01  # of the tested cases: more copies than this can move a figure


def require_two_sides(design: Design) -> None:
    """Raise `NotApplicable` where the tested cases are the only ones."""
    if not any(len(_seen(fold)) for fold in design.folds):
        raise NotApplicable("there are no training cases, and no other cohort, to overlap with")


def matches_seen(keys: Ints, fold: Fold) -> Mask:
    """For each test case of the fold, whether a training or tuning case has the same key."""
    return np.isin(keys[fold.test], keys[_seen(fold)])


def matching_cases(keys: Ints, design: Design) -> Ints:
    """The cases that, in some fold that tests them, have the key of a training or tuning case."""
    matching = [fold.test[matches_seen(keys, fold)] for fold in design.folds]
    return np.unique(np.concatenate(matching))


def count_tested(design: Design) -> int:
    """How many different cases the folds test."""
    return count(np.concatenate([fold.test for fold in design.folds]))


def severity_of_copies(copies: int, tested: int) -> Severity:
    """How grave it is that so many of the tested cases have a copy on the other side."""
    return "high" if copies > _GRAVE_SHARE * tested else "medium"


def other_side(tested: TestedCohort) -> str:
    """A message's words for the cases that are not tested."""
    if tested.trains or tested.design.internal is None:
        return "the training data"
    return "another cohort"


def _seen(fold: Fold) -> Ints:
    return np.concatenate([fold.train, fold.tune])
