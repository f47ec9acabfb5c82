"""Can one model's figures all be true? "Impossible" says nothing of intent."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from math import ceil, floor

from xaudit.data.tables.roles import class_key, find_class
from xaudit.verdicts.claims import matrices
from xaudit.verdicts.claims.stated import Claim, Printed, StatedSet

_SECONDS, _SECONDS_A_SEARCH = 6.0, 2.0
_MORE_CLASSES = 3  # tried beyond those named, where the file does not list them
_MANY_RUNS = 100
_POSITIVE = ("positive", "1", "yes", "true")
Verdicts = dict[int, tuple[str, str]]  # by position in the file: the verdict and its reason


class Table:
    """The claims about one model on one test set, by position in the file."""

    def __init__(self, claims: dict[int, Claim], test_set: StatedSet) -> None:
        self.claims, self.set = claims, test_set
        named = {class_key(c.of_class): c.of_class for c in claims.values() if c.of_class}
        self.names = test_set.names or list(named.values())
        self.deadline = time.monotonic() + _SECONDS

    def position(self, name: str) -> int:
        return self.names.index(str(find_class(name, self.names)))

    @property
    def positive(self) -> str | None:
        guesses = (
            [self.set.positive]
            if self.set.positive
            else _POSITIVE
            if len(self.set.names) == 2
            else []
        )
        return next(filter(None, (find_class(name, self.names) for name in guesses)), None)

    def denominator(self, claim: Claim) -> int | None:
        """The number of cases of which the figure is a count, where that is known."""
        name = claim.of_class or (None if claim.average else self.positive)
        if claim.metric == "accuracy":
            return self.set.size
        if not (name and self.set.counts and claim.metric in ("recall", "specificity")):
            return None
        own = list(self.set.counts.values())[self.position(name)]
        return own if claim.metric == "recall" else (self.set.size or 0) - own

    def pooled(self, claim: Claim) -> Printed | None:
        """What the claim says of one matrix over all cases; None if it says nothing."""
        printed, folds = claim.printed, self.set.folds
        if not folds:
            return None if printed.averaged else printed
        if not (cases := self.denominator(claim)):
            return None
        # A mean over stratified folds differs a little from the pooled figure, unless they are equal.
        even = all(each % folds == 0 for each in self.set.counts.values() or [cases])
        slack = Fraction(0) if even else Fraction(ceil(Fraction(folds * 10**6, cases)), 10**6)
        return replace(printed, low=printed.low - slack, high=printed.high + slack)

    def possible(self, chosen: Sequence[int], *, counts: bool = True, runs: int = 1) -> bool | None:
        """Under any reading of the figures that name no class."""
        assert self.set.size
        sizes = (
            [len(self.names)]
            if self.set.names
            else range(max(2, len(self.names)), max(2, len(self.names)) + _MORE_CLASSES + 1)
        )
        unsettled = False
        for size in sizes:
            known = (
                [runs * each for each in self.set.counts.values()]
                if counts and self.set.counts
                else [None] * size
            )
            for figures in dict.fromkeys(self._readings(chosen, size)):
                left = min(self.deadline - time.monotonic(), _SECONDS_A_SEARCH)
                if found := matrices.exists(figures, known, runs * self.set.size, left):
                    return True
                unsettled |= found is None
        return None if unsettled else False

    def _readings(self, chosen: Sequence[int], size: int) -> Iterator[tuple[matrices.Figure, ...]]:
        readings: list[int | str] = [*range(2 if size == 2 else 0), "macro", "weighted", "micro"]
        for reading in [self.position(self.positive)] if self.positive else readings:
            figures = []
            for claim in map(self.claims.__getitem__, chosen):
                whole = "micro" if claim.metric in ("accuracy", "balanced_accuracy") else reading
                of = self.position(claim.of_class) if claim.of_class else claim.average or whole
                figures.append(
                    matrices.Figure(claim.metric, of, self.pooled(claim) or claim.printed)
                )
            yield tuple(figures)

    def verdicts(self) -> Verdicts:
        found: Verdicts = {}
        for at, claim in self.claims.items():
            if not self.set.size:
                found[at] = "not_checkable", "The number of test cases is not stated."
            elif not self.pooled(claim):
                found[at] = (
                    "not_checkable",
                    "It is a mean over runs, which need not be a whole count.",
                )
            elif reason := self._not_whole(claim):
                found[at] = "impossible", reason
        found = self._recalls_against_accuracy() | found
        rest = [at for at in self.claims if at not in found]
        while rest and (possible := self.possible(rest)) is False:
            conflict = list(rest)
            for at in reversed(rest):
                if (
                    len(conflict) > 1
                    and self.possible([each for each in conflict if each != at]) is False
                ):
                    conflict.remove(at)
            found |= dict.fromkeys(conflict, ("impossible", self._conflict(conflict)))
            rest = [at for at in rest if at not in conflict]
        fits = (
            "consistent",
            f"Some confusion matrix of {self.set.size or 0:,} cases gives it. That does not verify it.",
        )
        return found | dict.fromkeys(
            rest,
            fits
            if rest and possible
            else ("not_checkable", "The search for a confusion matrix ran out of time."),
        )

    def _not_whole(self, claim: Claim) -> str | None:
        printed, cases = self.pooled(claim), self.denominator(claim)
        if not (printed and cases) or printed.allows(
            Fraction(max(ceil(printed.low * cases), 0), cases)
        ):
            return None
        count = printed.value * cases
        nearest = " and ".join(
            f"{each:,} is {each / cases:.3%}" for each in (floor(count), ceil(count))
        )
        return (
            f"It is {float(count):,.1f} of {cases:,} cases, which is no whole count: {nearest}. It "
            "could be true of another number of cases, or as a mean over folds or runs."
        )

    def _recalls_against_accuracy(self) -> Verdicts:
        """Accuracy is the mean of the recalls, weighted by the classes' sizes."""
        recalls = {
            self.position(c.of_class): c.printed
            for c in self.claims.values()
            if c.metric == "recall" and c.of_class
        }
        if not self.set.counts or len(recalls) < len(self.names) or self.set.folds:
            return {}
        shares = [Fraction(count, self.set.size or 1) for count in self.set.counts.values()]
        mean, low, high = (
            sum(shares[at] * min(getattr(each, end), 1) for at, each in recalls.items())
            for end in ("value", "low", "high")
        )
        reason = (
            f"The classes' recalls average {float(mean):.2%}, which accuracy must equal. It "
            "could be true with other class sizes, or if they come from another run."
        )
        return {
            at: ("impossible", reason)
            for at, claim in self.claims.items()
            if claim.metric == "accuracy"
            and not claim.of_class
            and (claim.printed.low > high or claim.printed.high <= low)
        }

    def _conflict(self, conflict: list[int]) -> str:
        named = "; ".join(str(self.claims[at]) for at in conflict)
        ways = ["without any one of them"] * (len(conflict) > 1)
        ways += ["with other class sizes"] * bool(
            self.set.counts and self.possible(conflict, counts=False)
        )
        ways += ["as a mean over many runs"] * bool(
            (self.set.size or 0) < 10**5 and self.possible(conflict, runs=_MANY_RUNS)
        )
        ways += ["with more classes than were tried"] * (not self.set.names)
        ways += [f"if not about the class '{self.positive}'"] * bool(self.positive)
        return f"No confusion matrix of {self.set.size:,} cases gives: {named}. " + (
            f"They could be true {', or '.join(ways)}." if ways else ""
        )


def prevalence_conflicts(tables: dict[str, Table]) -> Verdicts:
    """With two classes, accuracy lies between sensitivity and specificity, at the prevalence."""
    ranges = {}
    found: Verdicts = {}
    for model, table in tables.items():
        plain = {
            c.metric: at
            for at, c in table.claims.items()
            if not (c.of_class or c.average or c.printed.bound)
        }
        own = [plain.get(metric, -1) for metric in ("accuracy", "recall", "specificity")]
        if -1 in own or table.set.counts or len(table.names) > 2:
            continue
        accuracy, recall, specificity = (table.claims[at].printed for at in own)
        if recall.low < specificity.high and specificity.low < recall.high:
            continue  # any prevalence will do
        corners = product(*((each.low, each.high) for each in (accuracy, recall, specificity)))
        shares = [
            (s - a) / (s - r)
            if s != r
            else Fraction(
                0 if s == a else 10**9 if (s > a) == (specificity.low > recall.low) else -(10**9)
            )
            for a, r, s in corners
        ]
        ranges[model] = own, float(min(shares)), float(max(shares))
    unless = "It could be true with more than two classes"
    for own, low, high in ranges.values():
        if low > 1 or high < 0:
            reason = (
                "With two classes, accuracy lies between sensitivity and specificity, and this "
                f"one does not. {unless}."
            )
            found |= dict.fromkeys(own, ("impossible", reason))
    for (one, (own, low, high)), (other, (theirs, lower, higher)) in combinations(
        ranges.items(), 2
    ):
        if (
            (low > higher or lower > high)
            and not (own[0] in found and theirs[0] in found)
            and min(high, higher) >= 0
            and max(low, lower) <= 1
        ):
            reason = (
                f"With two classes, the figures of '{one}' imply a prevalence of {low:.3f} to "
                f"{high:.3f}, and those of "
                f"'{other}' {lower:.3f} to {higher:.3f}. {unless}, or if the models had different test sets."
            )
            found = dict.fromkeys(own + theirs, ("impossible", reason)) | found
    return found
