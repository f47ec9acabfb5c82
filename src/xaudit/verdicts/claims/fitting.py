"""The search for a reading of a table under which some confusion matrix gives its claims."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xaudit.verdicts.claims import matrices
from xaudit.verdicts.claims.formulas import Figure, Tally, gives
from xaudit.verdicts.claims.matrices import Budget, Cases, Found
from xaudit.verdicts.claims.readings import Doubt, Meaning, Reading, Readings


class Fit(NamedTuple):
    exists: bool | None  # None if a search reached its limit
    reading: Reading = {}
    tallies: Sequence[Tally] = ()


class Fitter:
    """Searches for one table, which share a budget and are never repeated.

    Args:
        readings: What the claims may mean.
        figure_of: What a claim, by its position, says of the matrix under one meaning.
        effort: The budget, in the units of `matrices`.
    """

    def __init__(
        self, readings: Readings, figure_of: Callable[[int, Meaning], Figure], effort: float
    ) -> None:
        self.readings = readings
        self.figure_of = figure_of
        self.budget = Budget(effort)
        self.searched: dict[tuple[frozenset[Figure], Cases], Found] = {}

    def fit(self, positions: Sequence[int], *, any_class_sizes: bool = False, runs: int = 1) -> Fit:
        """The most usual reading under which a matrix gives these claims.

        Args:
            positions: Those of the claims.
            any_class_sizes: Whether to set the stated counts aside.
            runs: A mean over several runs is read as one matrix of that many times the cases.
        """
        test_set = self.readings.test_set
        assert test_set.size
        unsettled = False
        for class_count, doubts in self.readings.doubts.items():
            counts: tuple[int | None, ...] = (None,) * class_count
            if test_set.counts and not any_class_sizes:
                counts = tuple(runs * count for count in test_set.counts.values())
            cases = Cases(counts, runs * test_set.size, test_set.partial)
            fit = self._settle({}, _narrowed(doubts, set(positions)), cases, Found(None))
            if fit.exists:
                return fit
            if fit.exists is None:
                unsettled = True
        return Fit(None if unsettled else False)

    def minimal_conflict(self, positions: list[int], given: Sequence[int] = ()) -> list[int]:
        """Of claims that conflict, with those `given`, as few as still do (QuickXplain)."""
        if given and self.fit(given).exists is False:
            return []
        if len(positions) == 1:
            return positions
        first = positions[: len(positions) // 2]
        second = positions[len(positions) // 2 :]
        from_second = self.minimal_conflict(second, [*given, *first])
        from_first = self.minimal_conflict(first, [*given, *from_second])
        return from_first + from_second

    def _settle(self, reading: Reading, doubts: list[Doubt], cases: Cases, last: Found) -> Fit:
        """Extend the reading by one doubt at a time, and give up a branch that no matrix fits."""
        if not doubts:
            return Fit(last.exists, reading, last.tallies)
        unsettled = False
        for way in doubts[0]:
            extended = reading | way
            found = self._find(extended, cases, last)
            if found.exists is False:
                continue
            fit = self._settle(extended, doubts[1:], cases, found)
            if fit.exists:
                return fit
            if fit.exists is None:
                unsettled = True
                if self.budget.left <= 0:
                    break
        return Fit(None if unsettled else False)

    def _find(self, reading: Reading, cases: Cases, last: Found) -> Found:
        figures = [self.figure_of(position, reading[position]) for position in sorted(reading)]
        if last.exists and all(gives(last.tallies, figure) for figure in figures):
            return last
        key = (frozenset(figures), cases)
        if key not in self.searched:
            self.searched[key] = matrices.find(figures, cases, self.budget)
        return self.searched[key]


def _narrowed(doubts: list[Doubt], positions: set[int]) -> list[Doubt]:
    """The doubts about these claims only, without the readings that are then alike."""
    narrowed = []
    for doubt in doubts:
        ways: Doubt = []
        for reading in doubt:
            way = {at: meaning for at, meaning in reading.items() if at in positions}
            if way and way not in ways:
                ways.append(way)
        if ways:
            narrowed.append(ways)
    return narrowed
