"""Splits and samples that are stratified by label and keep each subject on one side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from xaudit.data.arrays import Floats, Ints, count, dense, subject_labels
from xaudit.errors import InputError


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of cases in a cohort."""

    train: Ints
    test: Ints
    tune: Ints = field(default_factory=lambda: np.array([], np.int64))
    repeat: int = 0

    @property
    def cases(self) -> Ints:
        """The cases of all three parts, in order."""
        return np.sort(np.concatenate([self.train, self.tune, self.test]))

    def within(self, cases: Ints) -> "Fold":
        """This fold of a cohort's subset, as positions in the whole cohort."""
        return Fold(
            train=cases[self.train],
            test=cases[self.test],
            tune=cases[self.tune],
            repeat=self.repeat,
        )


def k_fold(
    subjects: Ints, labels: Ints, folds: int, rng: np.random.Generator, repeat: int = 0
) -> list[Fold]:
    """Folds that test each subject once. Each has its share of every class, to within a subject."""
    if folds > count(subjects):
        raise InputError(
            f"{folds} folds need at least {folds} subjects, but there are {count(subjects)}. "
            "Lower `folds` under [protocol], or check the subject column."
        )
    places, _ = _line_up(subjects, labels, rng)
    # Dealt out like cards. A stratum starts where the last one stopped, so the sizes stay even.
    tested_in = places % folds
    splits = []
    for fold in range(folds):
        is_tested = tested_in == fold
        train = np.flatnonzero(~is_tested)
        test = np.flatnonzero(is_tested)
        splits.append(Fold(train=train, test=test, repeat=repeat))
    return splits


def hold_out(
    subjects: Ints, labels: Ints, shares: Sequence[float], rng: np.random.Generator, repeat: int = 0
) -> Fold:
    """One split with the given shares of subjects for training, tuning and testing."""
    places, strata = _line_up(subjects, labels, rng)
    edges = np.cumsum(shares) / sum(shares)
    parts = np.empty(len(labels), np.int64)
    for stratum in np.unique(strata):
        in_stratum = strata == stratum
        ranks = dense(places[in_stratum])
        # The stratum's subjects lie side by side on 0..1. Each joins the part that its middle
        # falls in, which rounds the edges to the nearest whole subject.
        middles = (ranks + 0.5) / count(ranks)
        parts[in_stratum] = np.searchsorted(edges, middles)
    train = np.flatnonzero(parts == 0)
    tune = np.flatnonzero(parts == 1)
    test = np.flatnonzero(parts == 2)
    if len(train) == 0 or len(test) == 0:
        raise InputError(
            f"{count(subjects)} subjects are too few for the `shares` under [protocol]. Use k-fold."
        )
    return Fold(train=train, test=test, tune=tune, repeat=repeat)


def sample(subjects: Ints, labels: Ints, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` cases: classes in proportion, and as many different subjects as can be."""
    if len(labels) <= size:
        return np.arange(len(labels))
    tie_breaks = rng.random(len(labels))
    # Each class forms a queue, in which everyone's first case comes before anyone's second.
    turns = _rank_within(subjects, tie_breaks)
    places = _rank_within(labels, turns + tie_breaks)
    # Taking the same share from the front of each queue keeps the classes in proportion.
    share_ahead = places / np.bincount(labels)[labels]
    order = np.lexsort([tie_breaks, share_ahead])
    return np.sort(order[:size])


def _line_up(subjects: Ints, labels: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each case's place, and its stratum, when subjects are shuffled and lined up by label."""
    subjects = dense(subjects)
    # A stratum goes by the number of its first subject, so that renaming classes changes no split.
    _, first_subjects, classes = np.unique(
        subject_labels(subjects, labels), return_index=True, return_inverse=True
    )
    strata = first_subjects[classes]
    tie_breaks = rng.random(len(strata))
    line = np.lexsort([tie_breaks, strata])
    places = np.argsort(line)
    return places[subjects], strata[subjects]


def _rank_within(groups: Ints, keys: Floats) -> Ints:
    """Each case's rank by its key, from 0, among the cases of its group."""
    order = np.lexsort([keys, groups])
    sorted_groups = groups[order]
    group_starts = np.searchsorted(sorted_groups, sorted_groups)
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - group_starts
    return ranks
