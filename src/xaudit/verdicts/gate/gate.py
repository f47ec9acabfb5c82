"""Did anything regress? Pass, fail, or not known, which is never a pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from xaudit.errors import InputError
from xaudit.record.record import Floor, Record
from xaudit.verdicts.gate.blocked_flags import blocked_flag_check
from xaudit.verdicts.gate.conditions import differences
from xaudit.verdicts.gate.floors import floors_set_by, is_outdated
from xaudit.verdicts.gate.judge import RuleJudge
from xaudit.verdicts.gate.outcome import WORST_FIRST, Check, Outcome, worst
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.verdicts.gate.scope import scopes
from xaudit.verdicts.wording import for_console, one_line

_EXIT_STATUSES: dict[Outcome, int] = {"pass": 0, "fail": 1, "inconclusive": 3, "not comparable": 3}


@dataclass(frozen=True)
class Gate:
    """How a run fared against its rules and its baseline. It is true only if it passed.

    Attributes:
        checks: One for each gated finding and blocked flag, the worst first. Each has an
            `outcome`, a `name`, a `detail`, and the `model` and `cohort` that it is about.
        notes: Remarks that do not bear on the outcome.

    Example:
        >>> import xaudit
        >>> labels = [0, 1] * 50
        >>> risks = [0.2, 0.8] * 50
        >>> limits = {"rule": [{"metric": "accuracy", "floor": 0.9}]}
        >>> gate = xaudit.gate(xaudit.score(labels, risks, gate=limits))
        >>> gate.outcome, gate.exit_status
        ('pass', 0)
        >>> gate.checks[-1].detail
        '1.000 (0.963 to 1.000). It keeps the floor of 0.9.'
    """

    checks: list[Check]
    notes: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        """The worst of the checks: "fail", "not comparable", "inconclusive" or "pass"."""
        return worst(check.outcome for check in self.checks)

    @property
    def passed(self) -> bool:
        """Whether there are checks, and all of them pass."""
        return self.outcome == "pass"

    @property
    def exit_status(self) -> int:
        """That of `xaudit gate`: 0 for a pass, 1 for a failure, and 3 for anything between."""
        return _EXIT_STATUSES[self.outcome]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        width = max(map(len, WORST_FIRST))
        lines = [
            f"{check.outcome.upper():<{width}} {check.name}: {check.detail}"
            for check in self.checks
        ]
        lines = [f"Gate: {self.outcome}", *lines, *self.notes]
        return for_console("\n".join(map(one_line, lines)))


def gate(run: Record, baseline: Record | None = None) -> Gate:
    """The baseline's rules apply. Without a baseline, the run's own floors and ceilings do."""
    ruling = run if baseline is None else baseline
    if not run.results.models or not ruling.results.models:
        raise InputError(
            "A gate needs runs of `xaudit run` or `xaudit score`, not of `xaudit claims`."
        )
    if baseline is not None:
        reasons = list(differences(run, baseline))
        if reasons:
            checks = [Check("not comparable", "conditions", f"{reason}.") for reason in reasons]
            remedy = "If the change is meant, make this run the baseline with `xaudit accept`."
            return Gate(checks, [remedy])

    settings = GateSettings.of(ruling)
    checks = list(_absent_models(run, settings))
    checks.extend(blocked_flag_check(kind, run, ruling, settings) for kind in settings.block)
    for scope in scopes(settings, [ruling, run]):
        checks.extend(RuleJudge(scope, run, baseline).checks())
    checks.sort(key=lambda check: WORST_FIRST.index(check.outcome))

    notes = []
    if settings != GateSettings.of(run):
        notes.append(
            "This run's [gate] differs from the baseline's, which is the one that applies."
        )
    return Gate(checks, notes)


def floors_to_carry(run: Record, baseline: Record | None) -> list[Floor]:
    """The floors that `run` keeps when it replaces `baseline`: for each finding, the earliest."""
    latest_first = [*floors_set_by(run), *run.manifest.floors]
    if baseline is not None:
        latest_first += [*floors_set_by(baseline), *baseline.manifest.floors]
    earliest = {floor.finding: floor for floor in latest_first if not is_outdated(floor, run)}
    return list(earliest.values())


def _absent_models(run: Record, settings: GateSettings) -> Iterator[Check]:
    for name in settings.models or []:
        if name not in run.results.models:
            yield Check("fail", f"model {name}", "`gate.models` names it, but this run lacks it.")
