"""What a check can be a check of, beside a `Cohort`, a `Model`, a `Sample` and a `Trial`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from xaudit.data.arrays import Ints
from xaudit.data.cohort import Cohort
from xaudit.evaluation.predictions import Predictions
from xaudit.evaluation.settings import Leakage, Protocol
from xaudit.record.finding import Finding

if TYPE_CHECKING:
    from xaudit.data.trained_on import Overlap
    from xaudit.evaluation.protocols.design import Design
    from xaudit.evaluation.protocols.trial import Trial


@dataclass(frozen=True, eq=False)
class TestedCohort:
    """One named cohort, and the splits by which it is tested."""

    __test__ = False  # pytest would take it for a class of tests

    cohort: Cohort  # the cases of every cohort, since the design's folds point into them
    design: "Design"
    trains: bool  # whether any model is a recipe
    features: Collection[str]  # those that some model takes
    from_class_folders: bool

    @cached_property
    def own_cases(self) -> Cohort:
        """Only the cases of this cohort."""
        return self.cohort.take(self.cohort.cases_of(self.design.cohort))


class TestedSplit(TestedCohort):
    """The same, for checks of what lies on both sides. They speak only for the models so tested."""


@dataclass(frozen=True, eq=False)
class TrainedOn:
    """The cases of one cohort on which a fitted model is tested, against its `trained_on`."""

    cohort: Cohort
    tested: Ints  # positions in the cohort
    features: Sequence[str]  # the columns of its table that the model takes
    overlap: "Overlap"


@dataclass(frozen=True, eq=False)
class Rerunnable:
    """A trial within one cohort, with all that is needed to run it again in another way."""

    trial: "Trial"
    design: "Design"
    protocol: Protocol
    asked: Leakage


@dataclass(frozen=True, eq=False)
class ModelsOnCohort:
    """Every model's predictions for one cohort, pooled by subject if the spec says so."""

    predictions: Mapping[str, Predictions]
    recipes: Sequence[str] = ()  # the models that were trained here
    design: "Design | None" = None  # None for a file of predictions
    findings: Sequence[Finding] = ()  # what the checks of each single model found


@dataclass(frozen=True, eq=False)
class Transfer:
    """One model's predictions for held-out cases of its training cohorts, and for another."""

    internal: Predictions
    external: Predictions


@dataclass(frozen=True, eq=False)
class ModelsOnCohorts:
    """For each model, its predictions for each of several cohorts."""

    predictions: Mapping[str, Sequence[Predictions]]
