"""Each figure of a confusion matrix, as a weighted mean of ratios of whole numbers.

The formulas are written once. They serve a known matrix, and one that a solver has yet to choose.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import isqrt
from typing import Any, Literal, NamedTuple, Protocol

from xaudit.record.measures.discrimination import (
    ACCURACY,
    BALANCED_ACCURACY,
    F1,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SPECIFICITY,
)
from xaudit.verdicts.claims.measures import (
    CHANCE_CORRECTED,
    DETECTION_RATE,
    KAPPA,
    NO_INFORMATION_RATE,
    PREVALENCE,
)
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.stated import Average

Whole = Any  # an int, or the solver's expression for one
# One class against the rest, by its position; an average of such figures; or the whole matrix.
Scope = int | Average | Literal["all"]

_ROOT_SCALE = 10**20  # a square root is exact if it is whole, and otherwise to twenty decimals


@dataclass(frozen=True)
class Figure:
    """A printed figure, under one reading of what it is."""

    metric: str
    of: Scope
    printed: Printed


class Tally(NamedTuple):
    """What the figures use of one class: its diagonal cell, and the sums of its row and column."""

    hits: Whole
    actual: Whole
    predicted: Whole


class Ratio(NamedTuple):
    numerator: Whole
    denominator: Whole


class Term(NamedTuple):
    """One ratio's part in a mean."""

    ratio: Ratio
    weight: Whole


class Arithmetic(Protocol):
    """The steps that are not linear. No factor exceeds `total`, and no radicand its square."""

    def product(self, one: Whole, other: Whole, total: int) -> Whole: ...

    def maximum(self, numbers: Sequence[Whole], total: int) -> Whole: ...

    def over_roots(self, numerator: Whole, radicands: Sequence[Whole], total: int) -> Ratio: ...


class _Exact:
    def product(self, one: int, other: int, total: int) -> int:
        return one * other

    def maximum(self, numbers: Sequence[int], total: int) -> int:
        return max(numbers)

    def over_roots(self, numerator: int, radicands: Sequence[int], total: int) -> Ratio:
        one, other = radicands
        return Ratio(numerator * _ROOT_SCALE, isqrt(one * other * _ROOT_SCALE**2))


def tallies_of(matrix: Sequence[Sequence[int]]) -> list[Tally]:
    """Of a matrix with a row for each actual class."""
    return [
        Tally(hits=row[index], actual=sum(row), predicted=sum(other[index] for other in matrix))
        for index, row in enumerate(matrix)
    ]


def exact_values(metric: str, of: Scope, tallies: Sequence[Tally]) -> list[Fraction]:
    """What a known matrix gives. Libraries count 0/0 as 0, as 1, or not at all, so it is a list."""
    total = sum(tally.actual for tally in tallies)
    weighted_sum = Fraction(0)
    defined_weight = 0
    whole_weight = 0
    for (numerator, denominator), weight in terms(metric, of, tallies, total, _Exact()):
        whole_weight += weight
        if denominator:
            weighted_sum += weight * Fraction(numerator, denominator)
            defined_weight += weight

    values = [weighted_sum / whole_weight]
    if defined_weight < whole_weight:
        values.append((weighted_sum + whole_weight - defined_weight) / whole_weight)
        if defined_weight:
            values.append(weighted_sum / defined_weight)
    return values


def gives(tallies: Sequence[Tally], figure: Figure) -> bool:
    """Whether a known matrix could have been printed with this figure."""
    return any(map(figure.printed.allows, exact_values(figure.metric, figure.of, tallies)))


def terms(
    metric: str, of: Scope, tallies: Sequence[Tally], total: int, arithmetic: Arithmetic
) -> list[Term]:
    """The ratios whose weighted mean is the figure.

    Args:
        metric: A measure that a confusion matrix determines.
        of: What it is a figure of. "all" is only for the measures of all classes.
        tallies: Those of each class.
        total: The number of cases.
        arithmetic: For known numbers, or for the solver's.
    """
    if metric == BALANCED_ACCURACY.name:
        if of == "all":
            return terms(RECALL.name, "macro", tallies, total, arithmetic)
        recalls = _of_classes(RECALL.name, of, tallies, total, arithmetic)
        return recalls + _of_classes(SPECIFICITY.name, of, tallies, total, arithmetic)
    if of == "all" or metric == NO_INFORMATION_RATE:
        return [Term(_of_all_classes(metric, tallies, total, arithmetic), 1)]
    if of == "weighted" and metric == RECALL.name:
        # Weighting each recall by its class's cases gives hits / total, which is accuracy.
        return terms(ACCURACY.name, "all", tallies, total, arithmetic)
    return _of_classes(metric, of, tallies, total, arithmetic)


def _of_classes(
    metric: str, of: int | Average, tallies: Sequence[Tally], total: int, arithmetic: Arithmetic
) -> list[Term]:
    if isinstance(of, int):
        return [Term(_against_the_rest(metric, tallies[of], total, arithmetic), 1)]
    if of == "micro":
        pooled = Tally(*(sum(numbers) for numbers in zip(*tallies, strict=True)))
        return [Term(_against_the_rest(metric, pooled, len(tallies) * total, arithmetic), 1)]

    by_class = []
    for tally in tallies:
        weight = tally.actual if of == "weighted" else 1
        by_class.append(Term(_against_the_rest(metric, tally, total, arithmetic), weight))
    return by_class


def _against_the_rest(metric: str, tally: Tally, total: int, arithmetic: Arithmetic) -> Ratio:
    hits, actual, predicted = tally
    true_negatives = total - actual - predicted + hits
    if metric == ACCURACY.name or metric in CHANCE_CORRECTED:
        rest = Tally(true_negatives, total - actual, total - predicted)
        return _of_all_classes(metric, [tally, rest], total, arithmetic)
    ratios = {
        RECALL.name: Ratio(hits, actual),
        PRECISION.name: Ratio(hits, predicted),
        F1.name: Ratio(2 * hits, actual + predicted),
        SPECIFICITY.name: Ratio(true_negatives, total - actual),
        NEGATIVE_PREDICTIVE_VALUE.name: Ratio(true_negatives, total - predicted),
        SELECTION_RATE.name: Ratio(predicted, total),
        PREVALENCE: Ratio(actual, total),
        DETECTION_RATE: Ratio(hits, total),
    }
    return ratios[metric]


def _of_all_classes(
    metric: str, tallies: Sequence[Tally], total: int, arithmetic: Arithmetic
) -> Ratio:
    hits = sum(tally.hits for tally in tallies)
    actual = [tally.actual for tally in tallies]
    predicted = [tally.predicted for tally in tallies]
    if metric == ACCURACY.name:
        return Ratio(hits, total)
    if metric == NO_INFORMATION_RATE:
        return Ratio(arithmetic.maximum(actual, total), total)

    def dot(ones: list[Whole], others: list[Whole]) -> Whole:
        pairs = zip(ones, others, strict=True)
        return sum(arithmetic.product(one, other, total) for one, other in pairs)

    by_chance = dot(actual, predicted)
    beyond_chance = total * hits - by_chance
    if metric == KAPPA:
        return Ratio(beyond_chance, total**2 - by_chance)
    # Matthews' correlation, in the form for any number of classes that scikit-learn uses.
    variances = [total**2 - dot(actual, actual), total**2 - dot(predicted, predicted)]
    return arithmetic.over_roots(beyond_chance, variances, total)
