"""What the first baseline's margins allowed. It is carried on, so that small losses cannot add up."""

import json
from collections.abc import Iterator

from xaudit.record.finding import Finding
from xaudit.record.measures.measure import Direction
from xaudit.record.record import Floor, Record
from xaudit.verdicts.criteria.criterion import bounds
from xaudit.verdicts.gate.outcome import Comparison
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.verdicts.gate.scope import Key, scopes
from xaudit.verdicts.wording import number

_FIRST_VERSION = 1


def version_of(record: Record, metric: str) -> int:
    """The version of a measure's definition. A bare function's measure has only its first."""
    measure = record.measure(metric)
    return _FIRST_VERSION if measure is None else measure.version


def floors_set_by(record: Record) -> Iterator[Floor]:
    """For each finding under a margin, its figure less that margin: the tightest, of several."""
    margins: dict[Key, dict[Direction, list[float]]] = {}
    values: dict[Key, float] = {}
    for scope in scopes(GateSettings.of(record), [record]):
        if scope.rule.margin is None or scope.better is None:
            continue
        for key, finding in scope.gated(record).items():
            if finding.value is not None:
                values[key] = finding.value
                margins.setdefault(key, {}).setdefault(scope.better, []).append(scope.rule.margin)

    for key, by_direction in margins.items():
        both_ways = len(by_direction) > 1
        for better, allowed in by_direction.items():
            step = -min(allowed) if better == "higher" else min(allowed)
            yield Floor(
                finding=_name(key, better if both_ways else None),
                limit=values[key] + step,
                data=_data_digest(record),
                version=version_of(record, key.metric),
            )


def is_outdated(floor: Floor, run: Record) -> bool:
    """Whether the run defines the floor's measure in another way."""
    metric = json.loads(floor.finding)[0]
    is_reported = any(finding.metric == metric for finding in run.findings)
    return is_reported and floor.version != version_of(run, metric)


def carried_floor(baseline: Record, key: Key, better: Direction) -> Floor | None:
    """The one that a baseline holds for a finding, if any."""
    floors = {floor.finding: floor for floor in baseline.manifest.floors}
    return floors.get(_name(key, better)) or floors.get(_name(key, None))


def against_carried_floor(
    finding: Finding, floor: Floor, better: Direction, run: Record
) -> Iterator[Comparison]:
    """A failure if the figure is past the floor, and otherwise nothing."""
    if is_outdated(floor, run):
        return
    value, low, high = bounds(finding)
    # On other cases than the floor was set on, chance alone can take the figure across it.
    same_cases = floor.data == _data_digest(run)
    if better == "higher":
        is_past = (value if same_cases else high) < floor.limit
    else:
        is_past = (value if same_cases else low) > floor.limit
    if is_past:
        yield Comparison(
            "fail", f"It is past {number(floor.limit)}, the limit that the first baseline set."
        )


def _name(key: Key, better: Direction | None) -> str:
    """Under which a manifest keeps the floor. `better` parts two margins in opposite directions."""
    parts: list[object] = [key.metric, key.model, key.cohort, dict(key.where)]
    if key.repeat > 1:
        parts.append(key.repeat)
    if better is not None:
        parts.append(better)
    return json.dumps(parts)


def _data_digest(record: Record) -> str:
    return " ".join(cohort.digest for cohort in record.results.cohorts.values())
