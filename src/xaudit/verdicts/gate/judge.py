"""One rule, held against a run and its baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from xaudit.evaluation.intervals import Undefined
from xaudit.record.finding import Finding
from xaudit.record.measures.explanations import FAITHFULNESS
from xaudit.record.record import Record
from xaudit.verdicts.criteria.criterion import bounds
from xaudit.verdicts.gate import floors, limits
from xaudit.verdicts.gate.causes import cause_of_absence
from xaudit.verdicts.gate.missing import missing_checks
from xaudit.verdicts.gate.outcome import Check, Comparison, worst
from xaudit.verdicts.gate.pairing import change
from xaudit.verdicts.gate.scope import Key, Owner, Scope, place_name
from xaudit.verdicts.wording import figure


@dataclass(frozen=True)
class RuleJudge:
    """Gives the checks of one rule."""

    scope: Scope
    run: Record
    baseline: Record | None

    def checks(self) -> Iterator[Check]:
        """One for each finding that either run has, and one for each that is missing from both."""
        in_run = self.scope.gated(self.run)
        in_baseline = {} if self.baseline is None else self.scope.gated(self.baseline)
        in_either = in_baseline | in_run
        for key, finding in in_either.items():
            if key in in_run:
                yield self._judged(key, finding, in_baseline.get(key))
            else:
                yield self._lost(key, finding)
        yield from missing_checks(self.scope, self.run, in_either.values())

    def _lost(self, key: Key, before: Finding) -> Check:
        cause = cause_of_absence(self.scope, self.run, Owner.of(before))
        failure = Comparison("fail", cause.sentence("It is missing from this run"))
        return replace(self._check(key, before, failure), finding=cause.finding)

    def _judged(self, key: Key, now: Finding, before: Finding | None) -> Check:
        if now.value is None:
            return self._check(key, now, Comparison("fail", f"It has no figure: {now.reason}."))
        _, low, high = bounds(now)
        shown = f"{figure(now.replace(low=low, high=high))}."
        comparisons = [*self._against_limits(now), *self._against_baseline(key, now, before)]
        if not comparisons:
            reported = Comparison("pass", f"{shown} No limit applies to it.")
            return replace(self._check(key, now, reported), has_limit=False)
        outcome = worst(comparison.outcome for comparison in comparisons)
        sentences = [shown, *(comparison.sentence for comparison in comparisons)]
        return self._check(key, now, Comparison(outcome, " ".join(sentences)))

    def _against_limits(self, now: Finding) -> Iterator[Comparison]:
        rule = self.scope.rule
        if now.metric == FAITHFULNESS.name and now.where.keys() == {"explainer"}:
            yield limits.against_control(now)
        if rule.floor is not None:
            yield limits.against_floor(now, rule.floor)
        if rule.ceiling is not None:
            yield limits.against_ceiling(now, rule.ceiling)
        if rule.margin is not None and self.scope.better is None:
            yield Comparison(
                "fail",
                "It is not known which way is better. Give the rule `better`, "
                '"higher" or "lower", and accept a new baseline.',
            )

    def _against_baseline(
        self, key: Key, now: Finding, before: Finding | None
    ) -> Iterator[Comparison]:
        if self.baseline is None:
            return
        ours = floors.version_of(self.run, key.metric)
        theirs = floors.version_of(self.baseline, key.metric)
        if before is not None and ours != theirs:
            yield Comparison(
                "not comparable",
                f"Its definition is version {ours}, but version {theirs} in the baseline. "
                "Accept a new baseline with `xaudit accept`.",
            )
            return

        margin = self.scope.rule.margin
        better = self.scope.better
        if margin is None or better is None:
            return
        if before is not None and before.value is None and self.scope.asked:
            yield Comparison("not comparable", f"The baseline has no figure: {before.reason}.")
        if before is not None and before.value is not None:
            try:
                difference = change(self.run, self.baseline, now, before)
            except Undefined as why:
                yield Comparison("not comparable", f"It cannot be paired: {why}.")
            else:
                yield limits.against_margin(
                    difference, margin, better, before=before.value, cases=now.cases
                )
        floor = floors.carried_floor(self.baseline, key, better)
        if floor is not None:
            yield from floors.against_carried_floor(now, floor, better, self.run)

    def _check(self, key: Key, finding: Finding, result: Comparison) -> Check:
        place = place_name(self.run, finding.model, finding.cohort, finding.where)
        name = f"{finding.metric} of {place}"
        if key.repeat > 1:
            name += f" ({key.repeat})"
        return Check(
            result.outcome,
            name,
            result.sentence,
            model=finding.model,
            cohort=finding.cohort,
            asked=self.scope.asked,
            finding=finding,
        )
