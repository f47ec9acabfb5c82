"""Can one model's figures all be true? "Impossible" says nothing of intent."""

import time
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor
from typing import get_args

from xaudit.data.tables.classes import class_key, find_class
from xaudit.record.measures.discrimination import ACCURACY, RECALL, SPECIFICITY
from xaudit.verdicts.claims import matrices
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.ruling import Ruling, Rulings
from xaudit.verdicts.claims.stated import OF_ALL_CLASSES, Average, Claim, StatedSet

_SECONDS_PER_TABLE = 6.0
_SECONDS_PER_SEARCH = 2.0
_MORE_CLASSES = 3  # tried beyond those named, where the file does not list them
_MANY_RUNS = 100
_TOO_LARGE_FOR_MANY_RUNS = 100_000  # cases; the runs together would exceed any stated count
_MILLION = 1_000_000
_POSITIVE_NAMES = ("positive", "1", "yes", "true")

Reading = int | Average  # what a figure that names neither a class nor an average may be about


class Table:
    """The claims about one model on one test set, by position in the file."""

    def __init__(self, claims: dict[int, Claim], test_set: StatedSet) -> None:
        self.claims = claims
        self.test_set = test_set
        self.classes = self._known_classes()
        self.positive = self._positive_class()
        self.deadline = time.monotonic() + _SECONDS_PER_TABLE

    def _known_classes(self) -> list[str]:
        if self.test_set.names:
            return self.test_set.names
        named = [claim.of_class for claim in self.claims.values() if claim.of_class]
        one_spelling_each = {class_key(name): name for name in named}
        return list(one_spelling_each.values())

    def _positive_class(self) -> str | None:
        if self.test_set.positive:
            return find_class(self.test_set.positive, self.classes)
        if len(self.test_set.names) == 2:
            for name in _POSITIVE_NAMES:
                positive = find_class(name, self.classes)
                if positive:
                    return positive
        return None

    def _class_index(self, name: str) -> int:
        return self.classes.index(str(find_class(name, self.classes)))

    def denominator(self, claim: Claim) -> int | None:
        """The number of cases of which the figure is a count, where that is known."""
        if claim.metric == ACCURACY.name:
            return self.test_set.size
        name = claim.of_class if claim.of_class else self.positive
        counts = list(self.test_set.counts.values())
        if claim.average or not name or not counts:
            return None
        in_class = counts[self._class_index(name)]
        if claim.metric == RECALL.name:
            return in_class
        if claim.metric == SPECIFICITY.name:
            return sum(counts) - in_class
        return None

    def pooled(self, claim: Claim) -> Printed | None:
        """What the claim says of one matrix over all cases; None if it says nothing."""
        printed = claim.printed
        folds = self.test_set.folds
        if not folds:
            return None if printed.averaged else printed
        cases = self.denominator(claim)
        if not cases:
            return None
        strata = self.test_set.counts.values() if self.test_set.counts else [cases]
        if all(stratum % folds == 0 for stratum in strata):
            return printed  # the mean over equal folds is the pooled figure
        # The mean weights each fold's rate by 1 / folds, and pooling by its size / cases. Sizes are
        # within 1 of cases / folds, so the two differ by at most folds / cases. Rounding that up to
        # millionths keeps the solver's coefficients small.
        slack = Fraction(ceil(Fraction(folds, cases) * _MILLION), _MILLION)
        return replace(printed, low=printed.low - slack, high=printed.high + slack)

    def rulings(self) -> Rulings:
        """A ruling on every claim: by the simple rules first, whose reasons say the most."""
        if not self.test_set.size:
            unknown = Ruling("not_checkable", "The number of test cases is not stated.")
            return dict.fromkeys(self.claims, unknown)
        rulings = self._recalls_against_accuracy()
        for position, claim in self.claims.items():
            ruling = self._as_a_count(claim)
            if ruling:
                rulings[position] = ruling
        remaining = [position for position in self.claims if position not in rulings]
        return rulings | self._as_one_matrix(remaining)

    def _as_a_count(self, claim: Claim) -> Ruling | None:
        """Why the figure cannot be, or need not be, a whole count of its cases."""
        printed = self.pooled(claim)
        if printed is None:
            return Ruling(
                "not_checkable", "It is a mean over runs, which need not be a whole count."
            )
        cases = self.denominator(claim)
        if not cases:
            return None
        lowest_count = max(ceil(printed.low * cases), 0)
        if printed.allows(Fraction(lowest_count, cases)):
            return None
        count = printed.value * cases
        below = floor(count)
        above = ceil(count)
        return Ruling(
            "impossible",
            f"It is {float(count):,.1f} of {cases:,} cases, which is no whole count: "
            f"{below:,} is {below / cases:.3%} and {above:,} is {above / cases:.3%}. "
            "It could be true of another number of cases, or as a mean over folds or runs.",
        )

    def _recalls_against_accuracy(self) -> Rulings:
        """Accuracy is the mean of the recalls, weighted by the classes' sizes."""
        counts = list(self.test_set.counts.values())
        recalls = {
            self._class_index(claim.of_class): claim.printed
            for claim in self.claims.values()
            if claim.metric == RECALL.name and claim.of_class
        }
        if not counts or len(recalls) < len(counts) or self.test_set.folds:
            return {}

        mean = Fraction(0)
        low = Fraction(0)
        high = Fraction(0)
        for index, recall in recalls.items():
            share = Fraction(counts[index], sum(counts))
            mean += share * min(recall.value, Fraction(1))
            low += share * recall.low
            high += share * min(recall.high, Fraction(1))
        impossible = Ruling(
            "impossible",
            f"The classes' recalls average {float(mean):.2%}, which accuracy must equal. "
            "It could be true with other class sizes, or if they come from another run.",
        )
        rulings = {}
        for position, claim in self.claims.items():
            is_overall_accuracy = claim.metric == ACCURACY.name and not claim.of_class
            if is_overall_accuracy and (claim.printed.low > high or claim.printed.high <= low):
                rulings[position] = impossible
        return rulings

    def _as_one_matrix(self, positions: list[int]) -> Rulings:
        """Set conflicts aside one by one, until some confusion matrix gives all that remains."""
        rulings: Rulings = {}
        while positions:
            possible = self._possible(positions)
            if possible is None:
                settled = positions
                ruling = Ruling(
                    "not_checkable", "The search for a confusion matrix ran out of time."
                )
            elif possible:
                settled = positions
                ruling = Ruling(
                    "consistent",
                    f"Some confusion matrix of {self.test_set.size:,} cases gives it. "
                    "That does not verify it.",
                )
            else:
                settled = self._minimal_conflict(positions)
                ruling = Ruling("impossible", self._describe_conflict(settled))
            rulings |= dict.fromkeys(settled, ruling)
            positions = [position for position in positions if position not in settled]
        return rulings

    def _minimal_conflict(self, positions: list[int]) -> list[int]:
        """Drop each claim without which the others still conflict (Chinneck's deletion filter)."""
        conflict = positions
        for dropped in reversed(positions):
            others = [position for position in conflict if position != dropped]
            if others and self._possible(others) is False:
                conflict = others
        return conflict

    def _describe_conflict(self, conflict: list[int]) -> str:
        """Name the claims, and each assumption without which they could be true."""
        size = self.test_set.size
        assert size
        ways = []
        if len(conflict) > 1:
            ways.append("without any one of them")
        if self.test_set.counts and self._possible(conflict, any_class_sizes=True):
            ways.append("with other class sizes")
        if size < _TOO_LARGE_FOR_MANY_RUNS and self._possible(conflict, runs=_MANY_RUNS):
            ways.append("as a mean over many runs")
        if not self.test_set.names:
            ways.append("with more classes than were tried")
        if self.positive:
            ways.append(f"if not about the class '{self.positive}'")

        named = "; ".join(str(self.claims[position]) for position in conflict)
        reason = f"No confusion matrix of {size:,} cases gives: {named}. "
        if ways:
            reason += f"They could be true {', or '.join(ways)}."
        return reason

    def _possible(
        self, positions: Sequence[int], *, any_class_sizes: bool = False, runs: int = 1
    ) -> bool | None:
        """Whether a matrix gives these claims, under any reading; None if time ran out.

        A mean over several runs is read as one matrix of that many times the cases.
        """
        assert self.test_set.size
        total = runs * self.test_set.size
        claims = [self.claims[position] for position in positions]
        timed_out = False
        for class_count in self._class_counts():
            counts: Sequence[int | None] = [None] * class_count
            if self.test_set.counts and not any_class_sizes:
                counts = [runs * count for count in self.test_set.counts.values()]
            for figures in self._distinct_readings(claims, class_count):
                seconds = min(self.deadline - time.monotonic(), _SECONDS_PER_SEARCH)
                exists = matrices.exists(figures, counts, total, seconds)
                if exists:
                    return True
                if exists is None:
                    timed_out = True
        return None if timed_out else False

    def _class_counts(self) -> Sequence[int]:
        """How many classes there may be."""
        if self.test_set.names:
            return [len(self.classes)]
        fewest = max(2, len(self.classes))
        return range(fewest, fewest + _MORE_CLASSES + 1)

    def _distinct_readings(
        self, claims: list[Claim], class_count: int
    ) -> list[tuple[matrices.Figure, ...]]:
        """The figures under each reading, which all those that leave it open share."""
        readings: list[Reading]
        if self.positive:
            readings = [self._class_index(self.positive)]
        elif class_count == 2:
            readings = [*range(class_count), *get_args(Average)]
        else:
            readings = list(get_args(Average))
        figures = [tuple(self._figure(claim, reading) for claim in claims) for reading in readings]
        return list(dict.fromkeys(figures))

    def _figure(self, claim: Claim, reading: Reading) -> matrices.Figure:
        if claim.of_class:
            reading = self._class_index(claim.of_class)
        elif claim.average:
            reading = claim.average
        elif claim.metric in OF_ALL_CLASSES:
            reading = "micro"  # the same under every reading, and so searched for only once
        printed = self.pooled(claim)
        assert printed
        return matrices.Figure(claim.metric, reading, printed)
