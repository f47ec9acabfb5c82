"""Authors often work a figure out from others that they have already rounded."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from xaudit.record.measures.discrimination import (
    BALANCED_ACCURACY,
    F1,
    PRECISION,
    RECALL,
    SPECIFICITY,
)
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.readings import Readings
from xaudit.verdicts.claims.stated import Average, Claim

_Row = int | Average | None  # a class by its position, an average, or neither


def derived_claims(readings: Readings) -> dict[int, str]:
    """The claims that follow from others as they are printed, each with how it does."""
    table = _Rounded(readings)
    derived = {}
    for position, claim in readings.claims.items():
        ways = list(table.ways_to(claim))
        if ways:
            derived[position] = ways[0]
    return derived


class _Rounded:
    def __init__(self, readings: Readings) -> None:
        self.readings = readings
        self.figures: Mapping[tuple[str, _Row], Printed] = {
            (claim.metric, self._row(claim)): claim.printed
            for claim in readings.claims.values()
            if not claim.printed.bound
        }

    def _row(self, claim: Claim) -> _Row:
        if claim.of_class:
            return self.readings.class_index(claim.of_class)
        return claim.average

    def ways_to(self, claim: Claim) -> Iterator[str]:
        """Each calculation that gives the claim, in words."""
        row = self._row(claim)
        if claim.metric == F1.name:
            yield from self._as_harmonic_mean(claim, row)
        if claim.metric == BALANCED_ACCURACY.name:
            rates = [self.figures.get((rate.name, row)) for rate in (RECALL, SPECIFICITY)]
            if _is_mean(claim.printed, rates, weights=[1, 1]):
                yield "the mean of the rounded sensitivity and specificity"
            if not claim.of_class:
                yield from self._as_mean_of_classes(claim, RECALL.name, ["macro"])

        if claim.average:
            yield from self._as_mean_of_classes(claim, claim.metric, [claim.average])
        elif claim.is_unnamed and self._may_be_averages(row):
            yield from self._as_mean_of_classes(claim, claim.metric, ["macro", "weighted"])

    def _as_harmonic_mean(self, claim: Claim, row: _Row) -> Iterator[str]:
        precision = self.figures.get((PRECISION.name, row))
        recall = self.figures.get((RECALL.name, row))
        if not precision or not recall:
            return
        if claim.printed.allows(_harmonic_mean(precision.value, recall.value)):
            yield "the harmonic mean of the rounded precision and recall"
        elif not claim.of_class and not claim.is_verbatim and self._may_be_averages(row):
            # The other usual definition of an averaged F1, from figures that were not yet rounded.
            least = _harmonic_mean(precision.low, recall.low)
            most = _harmonic_mean(precision.high, recall.high)
            if claim.printed.low < most and least < claim.printed.high:
                yield "the harmonic mean of the averaged precision and recall"

    def _may_be_averages(self, row: _Row) -> bool:
        return row is not None or not self.readings.positive

    def _as_mean_of_classes(
        self, claim: Claim, metric: str, averages: Sequence[Average]
    ) -> Iterator[str]:
        class_count = len(self.readings.classes)
        if class_count < 2:
            return
        by_class = [self.figures.get((metric, index)) for index in range(class_count)]
        counts = list(self.readings.test_set.counts.values())
        if "macro" in averages and _is_mean(claim.printed, by_class, [1] * class_count):
            yield "the mean of the classes' rounded figures"
        if "weighted" in averages and counts and _is_mean(claim.printed, by_class, counts):
            yield "the weighted mean of the classes' rounded figures"


def _harmonic_mean(one: Fraction, other: Fraction) -> Fraction:
    if one <= 0 or other <= 0:
        return Fraction(0)
    return 2 * one * other / (one + other)


def _is_mean(mean: Printed, figures: Sequence[Printed | None], weights: Sequence[int]) -> bool:
    weighted_sum = Fraction(0)
    for figure, weight in zip(figures, weights, strict=True):
        if figure is None:
            return False
        weighted_sum += weight * figure.value
    return mean.allows(weighted_sum / sum(weights))
