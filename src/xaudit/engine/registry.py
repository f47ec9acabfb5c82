"""Every check of an audit: xaudit's own, those of Quantus that it names, and the user's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from xaudit.discovery import declared_in
from xaudit.engine.spec import ScoreSpec, Spec
from xaudit.errors import InputError
from xaudit.evaluation.check import Check
from xaudit.record.measures.measure import Measure
from xaudit.xai_validation.checks.comparison import breakdown_checks
from xaudit.xai_validation.checks.quantus import quantus_check


@cache
def built_in_checks() -> list[Check]:
    """Each check that is declared in one of the two folders of checks."""
    return [
        *declared_in("xaudit.evaluation.checks", Check),
        *declared_in("xaudit.xai_validation.checks", Check),
    ]


class Registry:
    """The checks of one audit, under different names, and all that they declare."""

    def __init__(self, users_checks: Sequence[Check] = (), quantus: Iterable[str] = ()) -> None:
        checks = [*built_in_checks(), *map(quantus_check, quantus), *users_checks]
        broken_down = [measure for measure in _measures(checks).values() if measure.broken_down]
        self.checks = _named_apart([*checks, *breakdown_checks(broken_down)])
        self.measures = _measures(self.checks)

    @staticmethod
    def of(spec: ScoreSpec, users_checks: Sequence[Check]) -> "Registry":
        """For a spec whose own checks have been imported as `users_checks`."""
        quantus = spec.explanations.quantus if isinstance(spec, Spec) else ()
        return Registry(users_checks, quantus)

    def checks_of(self, target_type: type) -> list[Check]:
        return [check for check in self.checks if check.of is target_type]

    def require_gate_can_be_judged(self, spec: ScoreSpec) -> None:
        """Refuse, before any work, a [gate] that names what none of these checks emits."""
        aliases = {
            alias: measure for measure in self.measures.values() for alias in measure.aliases
        }
        spec.gate.require_emitted(
            self.measures | aliases,
            sorted({kind for check in self.checks for kind in check.flags}),
            all_declared=all(check.declared for check in self.checks),
        )


def _measures(checks: Iterable[Check]) -> dict[str, Measure]:
    """By name. No name or alias may stand for two different measures."""
    measures: dict[str, Measure] = {}
    meanings: dict[str, Measure] = {}
    for check in checks:
        for measure in check.measures:
            for name in (measure.name, *measure.aliases):
                if meanings.setdefault(name, measure) != measure:
                    raise InputError(
                        f"The check '{check.name}' declares a measure '{name}', but another "
                        "measure has that name. Choose a different one."
                    )
            measures[measure.name] = measure
    return measures


def _named_apart(checks: Iterable[Check]) -> list[Check]:
    """Functions made by one factory share a name, so a second "share" becomes "share (2)"."""
    by_name: dict[str, Check] = {}
    for check in checks:
        name = check.name
        number = 1
        while name in by_name:
            number += 1
            name = f"{check.name} ({number})"
        by_name[name] = replace(check, name=name)
    return list(by_name.values())
