"""All that the tasks of an audit need, in a form that can travel to a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xaudit.data.cohort import Cohort
from xaudit.engine.candidates import Candidate
from xaudit.engine.registry import Registry
from xaudit.engine.spec import Spec
from xaudit.evaluation.check import Check
from xaudit.evaluation.protocols.design import Design


@dataclass(frozen=True, eq=False)
class Job:
    spec: Spec
    cohort: Cohort
    candidates: Mapping[str, Candidate]
    reported: Sequence[Design]  # one for each cohort
    users_checks: Sequence[Check] = ()

    @property
    def designs(self) -> list[Design]:
        """Those that are reported, then those that only give another cohort its comparison."""
        unreported = [
            design.internal
            for design in self.reported
            if design.internal is not None and design.internal not in self.reported
        ]
        return [*self.reported, *unreported]

    def registry(self) -> Registry:
        return Registry.of(self.spec, self.users_checks)
