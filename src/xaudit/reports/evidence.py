"""A record as the sections read it, with a note of which findings they have shown."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from xaudit.record.finding import Curve, Finding
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.measures.measure import Measure
from xaudit.record.record import Record
from xaudit.verdicts.summary import name_of

T = TypeVar("T")


class Evidence:
    """Hands out a record's findings, so that those which no section took can be listed.

    Attributes:
        record: The record.
        measures: The declarations that it holds, by name. Those of the catalogue come first, in
            its order.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        declared = {measure.name: measure for measure in record.results.measures}
        self.measures = {name: declared[name] for name in catalogue() if name in declared}
        self.measures.update(declared)
        self._label_counts = Counter(measure.label for measure in declared.values())
        self._taken_ids: set[int] = set()

    def take(self, *measures: Measure, **where: Any) -> list[Finding]:
        """The findings that are narrowed by exactly these keys. They count as shown."""
        findings = []
        for measure in measures:
            findings += self.record.select(measure, **where)
        self._taken_ids.update(id(finding) for finding in findings)
        return findings

    def take_by_class(self, *measures: Measure, **where: Any) -> list[Finding]:
        """With two classes, the positive one's findings; with more, each class's."""
        if len(self.record.results.classes) > 2:
            return self.take(*measures, **where, class_=...)
        return self.take(*measures, **where)

    def leave_out(self, *measures: Measure, **where: Any) -> None:
        """Keep these findings out of the report. They are in results.json."""
        self.take(*measures, **where)

    def untaken(self) -> list[Finding]:
        """The findings that no section has shown or left out so far."""
        return [finding for finding in self.record.findings if id(finding) not in self._taken_ids]

    def label(self, metric: str) -> str:
        """What a report calls a measure. One without a declaration goes by its name."""
        measure = self.measures.get(metric)
        if measure is None:
            return metric
        if self._label_counts[measure.label] > 1:
            return f"{measure.label} ({metric})"
        return measure.label

    def title(self, entry: Finding | Curve, *keys: str) -> str:
        """Its model, its cohort where there are several, and these keys of its `where`."""
        parts = [name_of(self.record, entry.model, entry.cohort)]
        parts += [str(entry.where[key]) for key in keys if key in entry.where]
        return ", ".join(parts)

    def class_title(self, entry: Finding | Curve) -> str:
        """The class and cohort of a panel that holds a line for each model."""
        results = self.record.results
        positive_class = results.classes[-1]
        title = f"Class {entry.where.get('class', positive_class)}"
        if len(results.cohorts) > 1:
            title += f", cohort {entry.cohort}"
        return title


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    """The items by their key. Groups and items keep the order in which they came."""
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def largest_first(findings: Iterable[Finding]) -> list[Finding]:
    """By value. A finding without one sorts as 0."""
    return sorted(findings, key=lambda finding: finding.value or 0, reverse=True)
