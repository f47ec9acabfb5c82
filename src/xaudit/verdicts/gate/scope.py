"""The rules that are in force, and the findings that each of them covers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xaudit.record.finding import Finding, Where
from xaudit.record.measures.catalogue import usual_name
from xaudit.record.measures.explanations import IOU
from xaudit.record.measures.measure import Direction
from xaudit.record.record import CheckRun, Record
from xaudit.verdicts.gate.rules import DEFAULTS, GateSettings, Rule


class Owner(NamedTuple):
    """What a finding, a rule or a run of a check is about. None stands for all of them."""

    model: str | None
    cohort: str | None
    explainer: str | None = None

    @staticmethod
    def of(entry: Finding | CheckRun | Rule) -> "Owner":
        explainer = entry.where.get("explainer")
        return Owner(entry.model, entry.cohort, None if explainer is None else str(explainer))

    def overlaps(self, other: "Owner") -> bool:
        """Whether the two can be about the same thing."""
        return all(
            ours is None or theirs is None or ours == theirs
            for ours, theirs in zip(self, other, strict=True)
        )


class Key(NamedTuple):
    """What a finding is known by in every run."""

    metric: str
    model: str | None
    cohort: str | None
    where: tuple[tuple[str, str | int | float], ...]
    repeat: int  # counts from 1, since two of a user's checks may give the same measure


@dataclass(frozen=True)
class Scope:
    """A rule as the gate applies it.

    Attributes:
        rule: Its limits, and what it is narrowed to.
        settings: The table that it belongs to.
        asked: Whether the spec sets it. A user's rule may well equal a default.
        metric: The name of its measure, where the rule may have an alias.
        better: Which way is better, if the rule or the measure says.
    """

    rule: Rule
    settings: GateSettings
    asked: bool
    metric: str
    better: Direction | None

    def includes_model(self, model: str | None) -> bool:
        return self.rule.model in (None, model) and self.settings.gates(model)

    def includes_cohort(self, cohort: str | None) -> bool:
        return self.rule.cohort in (None, cohort)

    def is_broader_than(self, finding: Finding) -> bool:
        """Whether the finding is narrowed by more than the rule's keys and its explainer."""
        return not finding.where.keys() <= {"explainer", *self.rule.where}

    def named(self, record: Record) -> list[Finding]:
        """The findings that fit the rule's measure and `where`, of any model and cohort."""
        # A bare function may spell its metric as a rule does, such as "sensitivity" or "MyScore".
        findings = [
            finding for finding in record.findings if usual_name(finding.metric) == self.metric
        ]
        if self.asked:
            return [finding for finding in findings if finding.is_narrowed_to(self.rule.where)]
        headlines = [finding for finding in findings if finding.where.keys() <= {"explainer"}]
        if self.metric != IOU.name:
            return headlines
        with_regions = [name for name, cohort in record.results.cohorts.items() if cohort.regions]
        return [finding for finding in headlines if finding.cohort in with_regions]

    def gated(self, record: Record) -> dict[Key, Finding]:
        """The findings that the rule judges."""
        included = [
            finding
            for finding in self.named(record)
            if self.includes_model(finding.model) and self.includes_cohort(finding.cohort)
        ]
        return _keyed(_least_narrowed(included))


def scopes(settings: GateSettings, records: Sequence[Record]) -> list[Scope]:
    """The defaults that remain, then the spec's rules.

    Args:
        settings: The `[gate]` table that applies.
        records: Where to look up each measure. The first that declares it decides.
    """
    replaced = {rule.metric for rule in settings.rule if rule.replaces_default}
    defaults = [rule for rule in DEFAULTS if rule.metric not in replaced]
    return [
        *(_scope(rule, settings, records, asked=False) for rule in defaults),
        *(_scope(rule, settings, records, asked=True) for rule in settings.rule),
    ]


def _scope(rule: Rule, settings: GateSettings, records: Sequence[Record], *, asked: bool) -> Scope:
    for record in records:
        measure = record.measure(rule.metric)
        if measure is not None:
            return Scope(
                rule,
                settings,
                asked=asked,
                metric=measure.name,
                better=rule.better or measure.better,
            )
    return Scope(rule, settings, asked=asked, metric=rule.metric, better=rule.better)


def _least_narrowed(findings: Sequence[Finding]) -> list[Finding]:
    """A rule on `recall` is about the headline figure, and not also about each subgroup's."""
    fewest_keys: dict[Owner, int] = {}
    for finding in findings:
        owner = Owner.of(finding)
        keys = len(finding.where)
        fewest_keys[owner] = min(keys, fewest_keys.get(owner, keys))
    return [finding for finding in findings if len(finding.where) == fewest_keys[Owner.of(finding)]]


def _keyed(findings: Sequence[Finding]) -> dict[Key, Finding]:
    keyed = {}
    seen: Counter[object] = Counter()
    for finding in findings:
        where = tuple(sorted(finding.where.items()))
        place = (finding.metric, finding.model, finding.cohort, where)
        seen[place] += 1
        key = Key(finding.metric, finding.model, finding.cohort, where, repeat=seen[place])
        keyed[key] = finding
    return keyed


def place_name(record: Record, model: str | None, cohort: str | None, where: Where) -> str:
    """Such as "boosted, external, shap". The cohort is named only where the run has several."""
    parts: list[object] = [model or "all"]
    if cohort is not None and len(record.results.cohorts) > 1:
        parts.append(cohort)
    parts.extend(where.values())
    return ", ".join(map(str, parts))
