"""Did anything regress? Pass, fail, or not known, which is never a pass."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.record.finding import Finding
from xaudit.record.record import Floor, Record
from xaudit.verdicts.criteria.predictions import bounds
from xaudit.verdicts.gate import pairing
from xaudit.verdicts.gate.rules import DEFAULTS, GateSettings, Rule
from xaudit.verdicts.wording import figure, number

Outcome = Literal["pass", "fail", "inconclusive", "not comparable"]
Said = tuple[Outcome, str]
NO_LIMIT = "No limit applies to it."
_WORST_FIRST: list[Outcome] = ["fail", "not comparable", "inconclusive", "pass"]


@dataclass(frozen=True)
class Check:
    outcome: Outcome
    name: str
    detail: str
    model: str | None = None
    cohort: str | None = None
    asked: bool = True  # by the spec, and not only by default
    has_limit: bool = True  # False where the figure is only reported, and nothing was tested


@dataclass(frozen=True, repr=False)
class Gate:
    checks: list[Check]
    notes: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return min((each.outcome for each in self.checks), key=_WORST_FIRST.index)

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1}.get(self.outcome, 3)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [f"{each.outcome.upper():<14} {each.name}: {each.detail}" for each in self.checks]
        return "\n".join([f"Gate: {self.outcome}", *lines, *self.notes])


def gate(run: Record, baseline: Record | None = None) -> Gate:
    """The baseline's rules apply. Without a baseline, the run's own floors and ceilings do."""
    if not all(each.results.models for each in (run, baseline or run)):
        raise InputError(
            "A gate needs runs of `xaudit run` or `xaudit score`, not of `xaudit claims`."
        )
    settings, notes = _settings(baseline or run), []
    if baseline and (differing := list(pairing.differences(run, baseline))):
        remedy = "If the change is meant, make this run the baseline with `xaudit accept`."
        return Gate(
            [Check("not comparable", "conditions", f"{each}.") for each in differing], [remedy]
        )
    if settings != _settings(run):
        notes.append(
            "This run's [gate] differs from the baseline's, which is the one that applies."
        )

    checks = [*_blocking_flags(run, baseline or run, settings)]
    floors = {each.finding: each for each in baseline.manifest.floors} if baseline else {}
    for rule in _rules(settings):
        now, before = (
            _gated(run, rule, settings),
            _gated(baseline, rule, settings) if baseline else {},
        )
        for key in before | now:
            earlier = baseline and before.get(key) and (baseline, before[key])
            said = list(_judge(rule, run, now.get(key), earlier or None, floors.get(key)))
            has_limit = len(said) > 1 or said[0][0] != "pass"
            if not has_limit:
                said.append(("pass", NO_LIMIT))
            outcome = min((each for each, _ in said), key=_WORST_FIRST.index)
            found, detail = (before | now)[key], " ".join(text for _, text in said)
            checks.append(
                Check(
                    outcome,
                    _name(found, run),
                    detail,
                    found.model,
                    found.cohort,
                    rule not in DEFAULTS,
                    has_limit,
                )
            )
        checks += _absent(rule, run, settings, before | now)
    checks += _crashes(run, settings)
    return Gate(sorted(checks, key=lambda each: _WORST_FIRST.index(each.outcome)), notes)


def floors_to_carry(run: Record, baseline: Record | None) -> list[Floor]:
    """For each margin, the least that the first baseline allowed."""
    floors: dict[str, Floor] = {}
    for record in filter(None, [run, baseline]):
        settings = _settings(record)
        for rule in _rules(settings):
            for key, found in _gated(record, rule, settings).items():
                if rule.margin is not None and found.value is not None:
                    floors[key] = Floor(
                        finding=key, limit=found.value - rule.sign * rule.margin, data=_data(record)
                    )
        floors |= {each.finding: each for each in record.manifest.floors}
    return list(floors.values())


def _settings(record: Record) -> GateSettings:
    return GateSettings.model_validate(record.manifest.spec.get("gate") or {})


def _rules(settings: GateSettings) -> list[Rule]:
    """A margin that is set for a whole metric takes the place of its default."""
    whole = {
        r.metric
        for r in settings.rule
        if r.margin is not None and not (r.model or r.cohort or r.where)
    }
    return [*(rule for rule in DEFAULTS if rule.metric not in whole), *settings.rule]


def _data(record: Record) -> str:
    return " ".join(cohort.digest for cohort in record.results.cohorts.values())


def _gated(record: Record, rule: Rule, settings: GateSettings) -> dict[str, Finding]:
    """The least narrowed of the findings that the rule names, by a key that holds across runs."""
    found = [
        f
        for f in record.findings
        if rule.matches(f) and (not settings.models or f.model in (None, *settings.models))
    ]
    if rule in DEFAULTS:
        regions = {name for name, cohort in record.results.cohorts.items() if cohort.regions}
        found = [
            f
            for f in found
            if f.where.keys() <= {"explainer"} and (f.metric != "iou" or f.cohort in regions)
        ]
    fewest: dict[tuple[str | None, str | None], int] = {}
    for each in sorted(found, key=lambda each: len(each.where)):
        fewest.setdefault((each.model, each.cohort), len(each.where))
    kept = (each for each in found if len(each.where) == fewest[each.model, each.cohort])
    return {json.dumps([f.metric, f.model, f.cohort, f.where], sort_keys=True): f for f in kept}


def _name(finding: Finding, record: Record) -> str:
    cohort = finding.cohort if len(record.results.cohorts) > 1 else None
    return f"{finding.metric} of " + ", ".join(
        map(str, filter(None, [finding.model or "all", cohort, *finding.where.values()]))
    )


def _absent(
    rule: Rule, run: Record, settings: GateSettings, gated: dict[str, Finding]
) -> Iterator[Check]:
    if rule not in DEFAULTS and not gated:
        yield Check("fail", rule.metric, "No finding matches this rule.")
    for model in (
        settings.models or run.results.models
        if rule.metric == "faithfulness" and rule.model is None
        else ()
    ):
        info = run.results.models.get(model)
        if not (info and info.kind == "scores") and all(
            each.model != model for each in gated.values()
        ):
            yield Check(
                "fail", f"faithfulness of {model}", "It is missing from this run.", asked=False
            )


def _crashes(run: Record, settings: GateSettings) -> Iterator[Check]:
    """A check that raises flags could not raise the ones that block."""
    for each in run.findings:
        if each.status == "error" and each.metric in settings.block:
            yield Check("fail", each.metric, f"Its check {each.reason}.")


def _blocking_flags(run: Record, baseline: Record, settings: GateSettings) -> Iterator[Check]:
    excused = {(flag.kind, flag.about) for flag in baseline.flags if flag.acknowledged}
    for kind in settings.block:
        raised = [
            flag for flag in run.flags if flag.kind == kind and (kind, flag.about) not in excused
        ]
        yield (
            Check("fail", kind, raised[0].message)
            if raised
            else Check("pass", kind, "It is not raised.")
        )


def _judge(
    rule: Rule,
    run: Record,
    now: Finding | None,
    earlier: tuple[Record, Finding] | None,
    floor: Floor | None,
) -> Iterator[Said]:
    if now is None or now.value is None:
        yield "fail", f"It has no figure: {now.reason}." if now else "It is missing from this run."
        return
    now = now if now.low is not None else now.replace(low=now.value, high=now.value)
    value, low, high = bounds(now)
    yield "pass", f"{figure(now)}."
    if now.metric == "faithfulness" and now.where.keys() == {"explainer"}:
        beats = low > (now.control or 0) and (now.p or 0) < 0.05
        yield (
            "pass" if beats else "fail",
            f"It {'beats' if beats else 'does not beat'} its control, {number(now.control)}.",
        )
    for limit, sign, word in ((rule.floor, 1, "floor"), (rule.ceiling, -1, "ceiling")):
        if limit is not None:
            inside = sum(sign * (each - limit) >= 0 for each in (low, high))
            outcomes: list[Said] = [
                ("fail", "It breaks"),
                ("inconclusive", "It may break"),
                ("pass", "It keeps"),
            ]
            yield outcomes[inside][0], f"{outcomes[inside][1]} the {word} of {limit:g}."
    if rule.margin is None:
        return
    if earlier and earlier[1].value is not None:
        before = (
            earlier[1]
            if earlier[1].low is not None
            else earlier[1].replace(low=earlier[1].value, high=earlier[1].value)
        )
        try:
            yield _non_inferior(pairing.change(run, earlier[0], now, before), rule, now, before)
        except Undefined as why:
            yield "not comparable", f"It cannot be paired: {why}."
    # On other cases than the floor was set on, chance alone can take the figure across it.
    best = value if floor and floor.data == _data(run) else high if rule.sign > 0 else low
    if floor and rule.sign * (best - floor.limit) < 0:
        yield "fail", f"It is past {number(floor.limit)}, the limit that the first baseline set."


def _non_inferior(
    change: tuple[float, float, float], rule: Rule, now: Finding, before: Finding
) -> Said:
    loss, margin = -rule.sign * change[0], rule.margin or 0
    least, most = sorted(-rule.sign * each for each in change[1:])
    said = (
        f"The baseline had {number(before.value)}: a loss of {number(loss)} ({number(least)} to "
        f"{number(most)})"
    )
    if most <= margin:
        return "pass", f"{said}, within the margin of {margin:g}."
    if least > 0 and loss > margin:
        return "fail", f"{said}, beyond the margin of {margin:g}."
    distance = loss if loss > margin else margin - loss
    needed = (now.cases or 0) * ((most - least) / 2 / max(distance, 1e-9)) ** 2
    cases = (
        f"About {float(f'{needed:.2g}'):,.0f} cases would"
        if needed < 1e7
        else "No feasible number of cases would"
    )
    return "inconclusive", f"{said}, which may pass the margin of {margin:g}. {cases} decide."
