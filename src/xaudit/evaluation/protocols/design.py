"""Which cases train and which test: within one cohort, and from one cohort to another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import MAIN, Cohort, Ints, count
from xaudit.data.splits import Fold, hold_out, k_fold
from xaudit.errors import InputError, listing
from xaudit.evaluation.settings import Protocol
from xaudit.record.finding import Flag


@dataclass(frozen=True, eq=False)
class Design:
    """How one named cohort is tested."""

    cohort: str
    folds: list[Fold]
    description: str
    # For a test on another cohort, the design whose AUROC it is compared with.
    internal: "Design | None" = None
    generated: bool = False  # whether the folds were drawn here, and so can be drawn again

    @property
    def test_to_train(self) -> float:
        return float(np.mean([len(fold.test) / len(fold.train) for fold in self.folds]))


def designs(cohort: Cohort, protocol: Protocol, seed: int, *, trains: bool) -> list[Design]:
    """`trains` is whether any model is a recipe. Otherwise nothing needs to be held out."""
    names = list(cohort.sources.categories)
    if protocol.cohorts == "leave-one-out" or MAIN not in names:
        if len(names) < 2 or cohort.parts is not None:
            raise InputError("Leaving one cohort out needs two or more cohorts, and no `split`.")
        return [_leave_out(cohort, name, protocol, seed, trains) for name in names]
    cases = cohort.cases_of(MAIN)
    if cohort.parts is None:
        internal = internal_design(cohort, MAIN, cases, protocol, seed, trains)
    else:
        internal = _given(cohort, trains)
        cases = internal.folds[0].train
    described = "trained on the main cohort, tested on this one"
    others = [name for name in names if name != MAIN]
    return [
        internal,
        *(Design(n, [Fold(cases, cohort.cases_of(n))], described, internal) for n in others),
    ]


def internal_design(
    cohort: Cohort, name: str, cases: Ints, protocol: Protocol, seed: int, trains: bool = True
) -> Design:
    if not trains:
        return Design(name, [Fold(cases[:0], cases)], "")
    subjects, labels = cohort.subjects[cases], cohort.labels[cases]
    folds: list[Fold] = []
    for repeat in range(protocol.repeats):
        random = seeds.generator(seed, "folds", repeat)
        if protocol.kind == "k-fold":
            folds += k_fold(subjects, labels, protocol.folds, random, repeat)
        else:
            folds.append(hold_out(subjects, labels, protocol.shares, random, repeat))
    described = f"{protocol.folds}-fold cross-validation"
    if protocol.kind == "hold-out":
        shares = (f"{100 * share / sum(protocol.shares):g}" for share in protocol.shares)
        described = f"{'/'.join(shares)} hold-out"
    if protocol.repeats > 1:
        described += f", repeated {protocol.repeats} times"
    unit = "subject"
    if cohort.unidentified & set(cohort.sources[cases]):
        unit = "row" if count(subjects) == len(subjects) else "the look of the scans"
    described += f", stratified and split by {unit}"
    return Design(name, [fold.within(cases) for fold in folds], described, generated=True)


def _given(cohort: Cohort, trains: bool) -> Design:
    train, tune, test = (np.flatnonzero(cohort.parts == part) for part in ("train", "tune", "test"))
    if not len(test) or (trains and not len(train)):
        raise InputError(f"The `split` column marks no rows as {'train' if len(test) else 'test'}.")
    return Design(MAIN, [Fold(train, test, tune)], "the given split")


def _leave_out(cohort: Cohort, name: str, protocol: Protocol, seed: int, trains: bool) -> Design:
    rest = np.flatnonzero(cohort.sources != name)
    internal = internal_design(cohort, name, rest, protocol, seed, trains)
    fold = Fold(rest, cohort.cases_of(name))
    return Design(name, [fold], "each cohort tested after training on the others", internal)


def fold_flags(cohort: Cohort, design: Design) -> Iterator[Flag]:
    for side in ("train", "test"):
        counts = [
            np.bincount(cohort.labels[getattr(fold, side)], minlength=len(cohort.classes))
            for fold in design.folds
            if len(getattr(fold, side))
        ]
        absent = np.array(counts).reshape(-1, len(cohort.classes)) == 0
        if absent.any():
            names = listing(np.array(cohort.classes)[absent.any(axis=0)])
            outcome = "cannot be predicted" if side == "train" else "cannot be judged"
            yield Flag(
                kind="class_missing_from_fold",
                severity="medium" if side == "train" or len(counts) == 1 else "low",
                about=side,
                message=f"{absent.any(axis=1).sum()} of {len(counts)} {side} sets have no cases of "
                f"{names}, which {outcome} there.",
            )
