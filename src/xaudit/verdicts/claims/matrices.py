"""Does any confusion matrix give these figures? Decided in whole numbers, so rounding plays no part.

The search is over each class's hits, actual cases and predicted cases, and not over all the cells.
A matrix with given hits, misses and false calls for each class exists exactly when the misses and
the false calls have one total, and no class's misses plus false calls exceed it.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from ortools.sat.python import cp_model

from xaudit.record.measures.discrimination import (
    ACCURACY,
    BALANCED_ACCURACY,
    F1,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SPECIFICITY,
)
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.stated import Average

_SCALE = 1_000_000_000  # the solver has no fractions, so a mean is taken over whole billionths
_ABOVE_ANY_RATE = Fraction(2)

Whole = cp_model.LinearExpr | int  # a whole number, which the solver may have yet to choose


@dataclass(frozen=True)
class Figure:
    """A printed figure, under one reading of what it is about."""

    metric: str
    of: int | Average  # a class by its position, or an average over the classes
    printed: Printed


class _Class(NamedTuple):
    hits: Whole
    actual: Whole
    predicted: Whole


class _Rate(NamedTuple):
    numerator: Whole
    denominator: Whole


class _Term(NamedTuple):
    """One class's part in a mean."""

    rate: _Rate
    billionths: cp_model.IntVar  # the rate, rounded down
    weight: Whole


class _Mean(NamedTuple):
    terms: list[_Term]
    total_weight: int
    printed: Printed


def exists(
    figures: Sequence[Figure], counts: Sequence[int | None], total: int, seconds: float
) -> bool | None:
    """Whether a confusion matrix gives all the figures; None if the search ran out of time.

    Args:
        figures: What the matrix must give.
        counts: The actual cases of each class. None stands for any number from 1.
        total: The number of cases.
        seconds: How long to search.
    """
    if total < len(counts):
        return False
    search = _Search(counts, total)
    deadline = time.monotonic() + seconds
    for figure in figures:
        search.require(figure)
    return search.run(deadline)


def _rate(metric: str, counts: _Class, total: int) -> _Rate:
    """A measure of one class against the rest."""
    hits, actual, predicted = counts
    true_negatives = total - actual - predicted + hits
    rates = {
        RECALL.name: _Rate(hits, actual),
        PRECISION.name: _Rate(hits, predicted),
        F1.name: _Rate(2 * hits, actual + predicted),
        SPECIFICITY.name: _Rate(true_negatives, total - actual),
        NEGATIVE_PREDICTIVE_VALUE.name: _Rate(true_negatives, total - predicted),
        ACCURACY.name: _Rate(hits + true_negatives, total),
    }
    return rates[metric]


def _range_of_rate(printed: Printed) -> tuple[Fraction, Fraction]:
    """The printed range without a bound's far end, which would overflow the solver's integers."""
    return max(printed.low, Fraction(0)), min(printed.high, _ABOVE_ANY_RATE)


class _Search:
    """All confusion matrices of `total` cases, narrowed by each figure that is required."""

    def __init__(self, counts: Sequence[int | None], total: int) -> None:
        self.model = cp_model.CpModel()
        self.total = total
        self.means: list[_Mean] = []
        self.classes = [self._new_class(count) for count in counts]
        self.hits = sum(counts.hits for counts in self.classes)

        self.model.add(sum(counts.actual for counts in self.classes) == total)
        self.model.add(sum(counts.predicted for counts in self.classes) == total)
        errors = total - self.hits
        for hits, actual, predicted in self.classes:
            self.model.add(hits <= actual)
            self.model.add(hits <= predicted)
            misses = actual - hits
            false_calls = predicted - hits
            self.model.add(misses + false_calls <= errors)

    def _new_class(self, count: int | None) -> _Class:
        hits = self._unknown(self.total)
        actual = self._unknown(self.total, least=1) if count is None else count
        predicted = self._unknown(self.total)
        return _Class(hits, actual, predicted)

    def _unknown(self, most: int, least: int = 0) -> cp_model.IntVar:
        return self.model.new_int_var(least, most, "")

    def require(self, figure: Figure) -> None:
        """Keep only the matrices that give the figure."""
        if figure.metric == BALANCED_ACCURACY.name:
            figure = Figure(RECALL.name, "macro", figure.printed)
        rates = [_rate(figure.metric, counts, self.total) for counts in self.classes]
        # Weighting each recall by its class's cases gives hits / total, which is accuracy.
        is_weighted_recall = figure.metric == RECALL.name and figure.of == "weighted"

        if isinstance(figure.of, int):
            self._require_rate(rates[figure.of], figure.printed)
        elif figure.metric == ACCURACY.name or is_weighted_recall:
            self._require_rate(_Rate(self.hits, self.total), figure.printed)
        elif figure.of == "micro":
            numerator = sum(rate.numerator for rate in rates)
            denominator = sum(rate.denominator for rate in rates)
            self._require_rate(_Rate(numerator, denominator), figure.printed)
        elif figure.of == "weighted":
            terms = [
                self._term(rate, weight=counts.actual)
                for rate, counts in zip(rates, self.classes, strict=True)
            ]
            self._require_mean(_Mean(terms, self.total, figure.printed))
        else:
            terms = [self._term(rate, weight=1) for rate in rates]
            self._require_mean(_Mean(terms, len(terms), figure.printed))

    def _require_rate(self, rate: _Rate, printed: Printed) -> None:
        """low <= numerator / denominator < high, multiplied out."""
        low, high = _range_of_rate(printed)
        self.model.add(rate.numerator * low.denominator >= rate.denominator * low.numerator)
        under_high = self.model.add(
            rate.numerator * high.denominator < rate.denominator * high.numerator
        )
        if printed.allows(0) or printed.allows(1):  # which libraries print for 0/0
            under_high.only_enforce_if(self._defined_unless_zero(rate.denominator))

    def _defined_unless_zero(self, denominator: Whole) -> cp_model.IntVar:
        """A switch that the solver may turn off only where the denominator is 0."""
        defined = self.model.new_bool_var("")
        self.model.add(denominator == 0).only_enforce_if(~defined)
        return defined

    def _term(self, rate: _Rate, weight: Whole) -> _Term:
        """The rate in whole billionths. For 0/0 that is 0 or 1, as libraries have it."""
        largest_denominator = 2 * self.total  # that of F1
        billionths = self._unknown(_SCALE)
        denominator = self._unknown(largest_denominator)
        product = self._unknown(largest_denominator * _SCALE)
        self.model.add(denominator == rate.denominator)
        self.model.add_multiplication_equality(product, [billionths, denominator])

        # Division with remainder: q = floor(n / d) exactly when q d <= n < q d + d.
        defined = self._defined_unless_zero(denominator)
        self.model.add(product <= _SCALE * rate.numerator)
        self.model.add(product + denominator > _SCALE * rate.numerator).only_enforce_if(defined)
        zero_or_one = cp_model.Domain.from_values([0, _SCALE])
        self.model.add_linear_expression_in_domain(billionths, zero_or_one).only_enforce_if(
            ~defined
        )
        return _Term(rate, billionths, weight)

    def _require_mean(self, mean: _Mean) -> None:
        """On rates that are rounded down, which admits a few matrices too many for `run` to reject."""
        weighted = []
        for term in mean.terms:
            product = self._unknown(self.total * _SCALE)
            self.model.add_multiplication_equality(product, [term.billionths, term.weight])
            weighted.append(product)

        low, high = _range_of_rate(mean.printed)
        scale = _SCALE * mean.total_weight
        # Each rate has lost under a billionth, so the sum has lost under the total weight.
        least = floor(low * scale) - mean.total_weight
        most = ceil(high * scale) - 1
        self.model.add_linear_constraint(sum(weighted), least, most)
        self.means.append(mean)

    def run(self, deadline: float) -> bool | None:
        """Whether any matrix is left; None if that is not settled by the deadline."""
        while True:
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                return None
            solver = cp_model.CpSolver()
            solver.parameters.max_time_in_seconds = seconds_left
            solver.parameters.num_workers = 1
            status = solver.solve(self.model)
            if status == cp_model.INFEASIBLE:
                return False
            if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                return None
            missed = [mean for mean in self.means if not _holds_exactly(mean, solver)]
            if not missed:
                return True
            self._rule_out(solver, missed[0])

    def _rule_out(self, solver: cp_model.CpSolver, mean: _Mean) -> None:
        """Forbid the solver's matrix, with the values that it chose for any 0/0 in the mean."""
        unknowns = [
            number for counts in self.classes for number in counts if not isinstance(number, int)
        ]
        unknowns += [term.billionths for term in mean.terms]
        values = [solver.value(unknown) for unknown in unknowns]
        self.model.add_forbidden_assignments(unknowns, [values])


def _holds_exactly(mean: _Mean, solver: cp_model.CpSolver) -> bool:
    """Whether the solver's matrix gives the printed mean when the rates are exact fractions."""
    weighted_sum = Fraction(0)
    for term in mean.terms:
        denominator = solver.value(term.rate.denominator)
        if denominator:
            rate = Fraction(solver.value(term.rate.numerator), denominator)
        else:
            rate = Fraction(solver.value(term.billionths), _SCALE)
        weighted_sum += solver.value(term.weight) * rate
    return mean.printed.allows(weighted_sum / mean.total_weight)
