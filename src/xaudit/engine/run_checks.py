"""The one place where checks run. A crash costs only that check, and each run is recorded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from xaudit.engine.gathered import Gathered
from xaudit.engine.progress import Progress, track
from xaudit.engine.registry import Registry
from xaudit.errors import ModelError, UnknownGeometry
from xaudit.evaluation.check import Check, NotApplicable, failure
from xaudit.record.finding import Entry, Finding, Flag, Status, Where
from xaudit.record.record import CheckRun
from xaudit.xai_validation.explained import CaseScores

E = TypeVar("E", bound=Entry)


@dataclass(frozen=True, eq=False)
class Runner:
    """Runs checks, and gathers what they find under a model, a cohort and a `where`."""

    registry: Registry
    seed: int
    progress: Progress | None = None
    gathered: Gathered = field(default_factory=Gathered)
    model: str | None = None
    cohort: str | None = None
    where: Where = field(default_factory=dict)
    speaks_for: Sequence[str] = ()  # the models that its checks cover, if not all

    def about(self, *, model: str | None = None, cohort: str | None = None) -> "Runner":
        """A runner for one model or cohort, which gathers into the same place."""
        return replace(self, model=model or self.model, cohort=cohort or self.cohort)

    def narrowed(self, where: Where) -> "Runner":
        """A runner whose findings all have these keys, such as their explainer."""
        return replace(self, where=self.where | where)

    def speaking_for(self, models: Sequence[str]) -> "Runner":
        """A runner whose checks run once, and count as run for each of these models."""
        return replace(self, speaks_for=models)

    def run(self, target: object, settings: Any, stage: str | None = None) -> list[CaseScores]:
        """Run each check of this type of target. Returns the scores that they gave for each case.

        Progress is shown where the work has a `stage` to be shown under.
        """
        checks: Iterable[Check] = self.registry.checks_of(type(target))
        if stage:
            checks = track(self.progress, f"{self.model} on {self.cohort}: {stage}", checks)
        case_scores = []
        for check in checks:
            for output in self._outputs(check, target, settings):
                if isinstance(output, CaseScores):
                    case_scores.append(output)
                else:
                    self.add(output)
        return case_scores

    def add(self, output: Any) -> None:
        """Gather a finding, flag or curve."""
        if isinstance(output, Finding) and self.where:
            output = output.model_copy(update={"where": self.where | output.where})
        self.gathered.add(self._owned(output))

    def could_not_run(self, target_type: type, status: Status, reason: str | None) -> None:
        """Record, for each check of this type, that there was no target to give it."""
        for check in self.registry.checks_of(target_type):
            self._record(check, status, reason)

    def _outputs(self, check: Check, target: object, settings: Any) -> list[Any]:
        """All of a check's outputs or, if it cannot finish, one finding that says why."""
        try:
            outputs = list(check(target, settings, self.seed))
            _require_declared(check, outputs)
        except (NotApplicable, UnknownGeometry) as why:
            self._record(check, "not_run", str(why))
            return []
        except (Exception, SystemExit) as error:
            failed = failure(check.failure_name, error, self.where)
            self._record(check, failed.status, failed.reason)
            return [failed]
        status, reason = _how_it_ended(outputs)
        self._record(check, status, reason)
        return outputs

    def _record(self, check: Check, status: Status, reason: str | None) -> None:
        models: Sequence[str | None] = self.speaks_for or [self.model]
        for model in models:
            run = CheckRun(
                model=model, cohort=self.cohort, where=self.where, status=status, reason=reason
            )
            self.gathered.runs.append((check.name, run))

    def _owned(self, entry: E) -> E:
        """An entry about several models or cohorts keeps the one that its check gave it."""
        owner = {"model": self.model or entry.model, "cohort": self.cohort or entry.cohort}
        return entry.model_copy(update=owner)


def _how_it_ended(outputs: list[Any]) -> tuple[Status, str | None]:
    """A check that finishes may still say that a figure crashed, or that it has none to give."""
    findings = [output for output in outputs if isinstance(output, Finding)]
    for finding in findings:
        if finding.status == "error":
            return finding.status, finding.reason
    if findings and all(finding.status != "ok" for finding in findings):
        return findings[0].status, findings[0].reason
    return "ok", None


def _require_declared(check: Check, outputs: Iterable[Any]) -> None:
    """The gate trusts a declaration to say what was looked for, so it has to be complete."""
    if not check.declared:
        return
    measures = {measure.name for measure in check.measures}
    for output in outputs:
        if isinstance(output, Flag) and output.kind not in check.flags:
            raise ModelError(f"it raised the flag '{output.kind}', which it does not declare")
        if isinstance(output, Finding | CaseScores) and output.metric not in measures:
            raise ModelError(f"it gave the measure '{output.metric}', which it does not declare")
