"""Which cases train and which test: within one cohort, and from one cohort to another."""

from dataclasses import dataclass

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Ints, count
from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.splits import Fold, hold_out, k_fold
from xaudit.errors import InputError
from xaudit.evaluation.settings import Protocol


@dataclass(frozen=True, eq=False)
class Design:
    """How one named cohort is tested.

    Attributes:
        cohort: The name under which the findings are reported.
        folds: The cases that train, tune and test each fit, as positions among all cases.
        description: The protocol, in the report's words.
        internal: For a test on another cohort, the design within its training cases. The two
            AUROCs are compared.
        generated: Whether the folds were drawn here, and so can be drawn again.
    """

    cohort: str
    folds: list[Fold]
    description: str
    internal: "Design | None" = None
    generated: bool = False

    @property
    def test_to_train(self) -> float:
        """Test cases for each training case, which corrects a test over folds for their overlap."""
        return float(np.mean([len(fold.test) / len(fold.train) for fold in self.folds]))


def designs(cohort: Cohort, protocol: Protocol, seed: int, *, trains: bool) -> list[Design]:
    """A design for each named cohort.

    `trains` is whether any model is a recipe. Otherwise nothing needs to be held out.
    """
    names = list(cohort.sources.categories)
    if protocol.cohorts == "train-on-main" and MAIN in names:
        return _train_on_main(cohort, protocol, seed, trains)
    if len(names) < 2 or cohort.parts is not None:
        raise InputError("Leaving one cohort out needs two or more cohorts, and no `split`.")
    return [_leave_out(cohort, name, protocol, seed, trains) for name in names]


def _train_on_main(cohort: Cohort, protocol: Protocol, seed: int, trains: bool) -> list[Design]:
    if cohort.parts is None:
        training = cohort.cases_of(MAIN)
        internal = internal_design(cohort, MAIN, training, protocol, seed, trains)
    else:
        given = _given_split(cohort, trains)
        training = given.train
        internal = Design(MAIN, [given], "the given split")
    description = "trained on the main cohort, tested on this one"
    external = [
        Design(name, [Fold(training, cohort.cases_of(name))], description, internal)
        for name in cohort.sources.categories
        if name != MAIN
    ]
    return [internal, *external]


def _given_split(cohort: Cohort, trains: bool) -> Fold:
    fold = Fold(
        train=np.flatnonzero(cohort.parts == "train"),
        tune=np.flatnonzero(cohort.parts == "tune"),
        test=np.flatnonzero(cohort.parts == "test"),
    )
    if len(fold.test) == 0:
        raise InputError("The `split` column marks no rows as test.")
    if trains and len(fold.train) == 0:
        raise InputError("The `split` column marks no rows as train.")
    return fold


def _leave_out(cohort: Cohort, name: str, protocol: Protocol, seed: int, trains: bool) -> Design:
    others = np.flatnonzero(cohort.sources != name)
    return Design(
        cohort=name,
        folds=[Fold(train=others, test=cohort.cases_of(name))],
        description="each cohort tested after training on the others",
        internal=internal_design(cohort, name, others, protocol, seed, trains),
    )


def internal_design(
    cohort: Cohort, name: str, cases: Ints, protocol: Protocol, seed: int, trains: bool = True
) -> Design:
    """The protocol's folds among `cases`. If nothing `trains`, one fold tests them all."""
    if not trains:
        return Design(name, [Fold(train=cases[:0], test=cases)], description="")
    subjects = cohort.subjects[cases]
    labels = cohort.labels[cases]
    folds: list[Fold] = []
    for repeat in range(protocol.repeats):
        rng = seeds.generator(seed, "folds", repeat)
        if protocol.kind == "k-fold":
            folds.extend(k_fold(subjects, labels, protocol.folds, rng, repeat))
        else:
            folds.append(hold_out(subjects, labels, protocol.shares, rng, repeat))
    return Design(
        cohort=name,
        folds=[fold.within(cases) for fold in folds],
        description=f"{_describe(protocol)}, stratified and split by {_unit(cohort, cases)}",
        generated=True,
    )


def _describe(protocol: Protocol) -> str:
    if protocol.kind == "k-fold":
        description = f"{protocol.folds}-fold cross-validation"
    else:
        whole = sum(protocol.shares)
        percentages = [f"{100 * share / whole:g}" for share in protocol.shares]
        description = f"{'/'.join(percentages)} hold-out"
    if protocol.repeats > 1:
        description += f", repeated {protocol.repeats} times"
    return description


def _unit(cohort: Cohort, cases: Ints) -> str:
    """What a split keeps whole. Without IDs, scans that look alike stand in for a subject."""
    if cohort.unidentified.isdisjoint(cohort.sources[cases]):
        return "subject"
    if count(cohort.subjects[cases]) == len(cases):
        return "row"
    return "the look of the scans"
