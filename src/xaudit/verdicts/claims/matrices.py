"""Does any confusion matrix give these figures? Decided in whole numbers, so rounding plays no part.

The search is over each class's hits, actual cases and predicted cases, and not over all the cells.
A matrix with given hits, misses and false calls for each class exists exactly when the misses and
the false calls have one total, and no class's misses plus false calls exceed it.

The solver has no fractions or roots. Its constraints therefore admit every matrix that fits and a
few that nearly do, and each matrix that it finds is checked exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from ortools.sat.python import cp_model

from xaudit.record.measures.discrimination import BALANCED_ACCURACY
from xaudit.verdicts.claims import local_search
from xaudit.verdicts.claims.formulas import Figure, Ratio, Tally, Term, Whole, gives, terms
from xaudit.verdicts.claims.measures import CHANCE_CORRECTED, MCC

# Effort is counted in the solver's "deterministic time", which depends on its steps and on no clock.
_EFFORT_AT_FIRST = 0.01
_EFFORT_OF_LOCAL_SEARCH = 0.05
_EFFORT_AT_LAST = 0.3
_EFFORT_PER_CONSTRAINT = 0.00002  # of setting up, which the solver does not count

_LARGEST_PRODUCT = 10**17  # well within the solver's 64 bits
_FINEST_SCALE = 10**9
_LARGEST_ROOT = 300_000  # square roots are scaled up to about this, and then rounded down
_ERROR_OF_ROOTS = Fraction(2, 10**6)
_BEYOND_ANY_FIGURE = Fraction(2)
_CALLS_PER_CASE = 10_000  # the most that a class can get, for each listed case, from unlisted ones


class Cases(NamedTuple):
    """What is taken as known of the test set."""

    counts: tuple[int | None, ...]  # of each class; None stands for any number from 1
    total: int
    partial: bool = False  # there are further classes, or a case can have several


class Found(NamedTuple):
    exists: bool | None  # None if the search reached its limit
    tallies: Sequence[Tally] = ()


@dataclass
class Budget:
    """The effort that several searches share."""

    left: float


def find(figures: Sequence[Figure], cases: Cases, budget: Budget) -> Found:
    """A confusion matrix that gives all the figures.

    Args:
        figures: What the matrix must give.
        cases: The classes and their sizes.
        budget: The effort that is left, from which this search's is taken.
    """
    if cases.total < cases.counts.count(None):
        return Found(False)
    if budget.left <= 0:
        return Found(None)
    search = _Search(cases, figures)
    found = _solve(search, figures, budget, _EFFORT_AT_FIRST)
    if found.exists is not None:
        return found
    is_suited = len(cases.counts) <= local_search.MAX_CLASSES and not cases.partial
    if is_suited and budget.left > _EFFORT_OF_LOCAL_SEARCH:
        budget.left -= _EFFORT_OF_LOCAL_SEARCH
        tallies = local_search.search(figures, cases.counts, cases.total)
        if tallies:
            return Found(True, tallies)
    return _solve(search, figures, budget, _EFFORT_AT_LAST)


def _solve(search: "_Search", figures: Sequence[Figure], budget: Budget, most: float) -> Found:
    """Ask the solver until its matrix fits exactly, there is none, or `most` has been spent."""
    stop_at = max(budget.left - most, 0)
    while budget.left > stop_at:
        found, effort = search.solve(budget.left - stop_at)
        budget.left -= effort
        if not found.exists or all(gives(found.tallies, figure) for figure in figures):
            return found
        search.rule_out(found.tallies)
    return Found(None)


class _Search:
    """All confusion matrices of these cases, narrowed to those that may give the figures."""

    def __init__(self, cases: Cases, figures: Sequence[Figure]) -> None:
        self.model = cp_model.CpModel()
        self.figures = {(figure.metric, figure.of): figure for figure in figures}
        self.total = cases.total
        self.most_calls = cases.total * _CALLS_PER_CASE if cases.partial else cases.total
        self.tallies = [self._new_tally(count) for count in cases.counts]

        self.model.add(sum(tally.actual for tally in self.tallies) == self.total)
        if not cases.partial:
            self._require_one_call_a_case()
        for figure in figures:
            self._require(figure)

    def _require_one_call_a_case(self) -> None:
        self.model.add(sum(tally.predicted for tally in self.tallies) == self.total)
        errors = self.total - sum(tally.hits for tally in self.tallies)
        for hits, actual, predicted in self.tallies:
            misses = actual - hits
            false_calls = predicted - hits
            self.model.add(misses + false_calls <= errors)

    def _new_tally(self, count: int | None) -> Tally:
        hits = self._unknown(self.total)
        actual = self._unknown(self.total, least=1) if count is None else count
        predicted = self._unknown(self.most_calls)
        self.model.add(hits <= actual)
        self.model.add(hits <= predicted)
        return Tally(hits, actual, predicted)

    def _unknown(self, most: int, least: int = 0) -> cp_model.IntVar:
        return self.model.new_int_var(least, most, "")

    def _named(self, number: Whole, most: int) -> cp_model.IntVar:
        """One unknown for a sum, as products need."""
        unknown = self._unknown(most)
        self.model.add(unknown == number)
        return unknown

    def product(self, one: Whole, other: Whole, total: int) -> Whole:
        if isinstance(one, int) or isinstance(other, int):
            return one * other
        factor = self._named(one, total)
        other_factor = factor if other is one else self._named(other, total)
        product = self._unknown(total**2)
        self.model.add_multiplication_equality(product, [factor, other_factor])
        return product

    def maximum(self, numbers: Sequence[Whole], total: int) -> Whole:
        largest = self._unknown(total)
        self.model.add_max_equality(largest, numbers)
        return largest

    def over_roots(self, numerator: Whole, radicands: Sequence[Whole], total: int) -> Ratio:
        """The denominator may be any number from the roots rounded down to those rounded up."""
        scale = max(1, _LARGEST_ROOT // total)
        largest = scale * total + 1
        roots = []
        for radicand in radicands:
            root = self._unknown(largest)
            square = self.product(root, root, largest)
            self.model.add(square <= scale**2 * radicand)
            self.model.add(square + 2 * root + 1 > scale**2 * radicand)
            roots.append(root)

        one, other = roots
        rounded_down = self.product(one, other, largest)
        denominator = self._unknown(largest**2)
        self.model.add(denominator >= rounded_down)
        self.model.add(denominator <= rounded_down + one + other + 1)
        return Ratio(scale**2 * numerator, denominator)

    def _require(self, figure: Figure) -> None:
        parts = terms(figure.metric, figure.of, self.tallies, self.total, self)
        if len(parts) == 1:
            self._require_ratio(figure, parts[0].ratio)
        else:
            self._require_mean(figure, parts)

    def _largest_denominator(self, figure: Figure) -> int:
        cases = self.most_calls
        if figure.of == "micro":
            cases *= len(self.tallies)
        if figure.metric == MCC:
            return (max(cases, _LARGEST_ROOT) + 1) ** 2
        if figure.metric in CHANCE_CORRECTED:
            return cases**2
        return 2 * cases  # that of F1

    def _require_ratio(self, figure: Figure, ratio: Ratio) -> None:
        """low <= numerator / denominator < high, multiplied out."""
        low, high = _range_of(figure)
        scale = max(1, _LARGEST_PRODUCT // self._largest_denominator(figure))
        if max(low.denominator, high.denominator) > scale:
            low = Fraction(floor(low * scale), scale)
            high = Fraction(ceil(high * scale), scale)

        numerator, denominator = ratio
        self.model.add(numerator * low.denominator >= denominator * low.numerator)
        under_high = self.model.add(numerator * high.denominator < denominator * high.numerator)
        if figure.printed.allows(0) or figure.printed.allows(1):  # which libraries print for 0/0
            under_high.only_enforce_if(self._is_defined(denominator))

    def _is_defined(self, denominator: Whole) -> cp_model.IntVar:
        defined = self.model.new_bool_var("")
        self.model.add(denominator == 0).only_enforce_if(~defined)
        self.model.add(denominator > 0).only_enforce_if(defined)
        return defined

    def _require_mean(self, figure: Figure, parts: list[Term]) -> None:
        """On ratios that are rounded down to whole steps of 1 / scale."""
        largest = self._largest_denominator(figure)
        scale = max(1, min(_FINEST_SCALE, _LARGEST_PRODUCT // largest))
        low, high = _range_of(figure)
        # Leaving a 0/0 out of a mean is the same as counting it as that mean.
        in_range = _in_steps(figure, scale)
        for_undefined = cp_model.Domain.from_intervals([[0, 0], [scale, scale], in_range])

        weighted_sum: Whole = 0
        for index, (ratio, weight) in enumerate(parts):
            steps, defined = self._divide(ratio, scale, largest)
            of_class = self.figures.get((figure.metric, index))
            if of_class and figure.metric != BALANCED_ACCURACY.name:
                # This follows from the class's own figure, but the solver is slow to see it.
                bounds = self.model.add_linear_constraint(steps, *_in_steps(of_class, scale))
                bounds.only_enforce_if(defined)
            undefined = self.model.add_linear_expression_in_domain(steps, for_undefined)
            undefined.only_enforce_if(~defined)
            if isinstance(weight, int):
                weighted_sum += weight * steps
            else:
                weighted = self._unknown(self.total * scale, least=-self.total * scale)
                self.model.add_multiplication_equality(weighted, [steps, weight])
                weighted_sum += weighted

        whole_weight = len(parts)
        if figure.of == "weighted":
            whole_weight = self.total * len(parts) // len(self.tallies)
        # Each ratio has lost under a step, so the sum has lost under the whole weight.
        least = floor(low * scale * whole_weight) - whole_weight
        most = ceil(high * scale * whole_weight) - 1
        self.model.add_linear_constraint(weighted_sum, least, most)

    def _divide(
        self, ratio: Ratio, scale: int, largest: int
    ) -> tuple[cp_model.IntVar, cp_model.IntVar]:
        """The ratio in whole steps of 1 / scale, and whether it is defined."""
        steps = self._unknown(scale, least=-scale)
        denominator = self._named(ratio.denominator, largest)
        product = self._unknown(largest * scale, least=-largest * scale)
        self.model.add_multiplication_equality(product, [steps, denominator])

        # Division with remainder: q = floor(n / d) exactly when q d <= n < q d + d.
        defined = self._is_defined(denominator)
        self.model.add(product <= scale * ratio.numerator)
        self.model.add(product + denominator > scale * ratio.numerator).only_enforce_if(defined)
        return steps, defined

    def solve(self, most_effort: float) -> tuple[Found, float]:
        """Any matrix that is left, and the effort that it took."""
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.max_deterministic_time = most_effort
        # On products of large numbers, these three cost far more time than they save or count.
        solver.parameters.linearization_level = 0
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.symmetry_level = 0
        status = solver.solve(self.model)
        to_start = _EFFORT_PER_CONSTRAINT * len(self.model.proto.constraints)
        effort = solver.response_proto.deterministic_time + to_start

        if status == cp_model.INFEASIBLE:
            return Found(False), effort
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return Found(None), max(effort, most_effort)
        tallies = [Tally(*map(solver.value, tally)) for tally in self.tallies]
        return Found(True, tallies), effort

    def rule_out(self, tallies: Sequence[Tally]) -> None:
        """Forbid a matrix that only nearly fits."""
        unknowns = []
        values = []
        for tally, known in zip(self.tallies, tallies, strict=True):
            for number, value in zip(tally, known, strict=True):
                if not isinstance(number, int):
                    unknowns.append(number)
                    values.append(value)
        self.model.add_forbidden_assignments(unknowns, [values])


def _in_steps(figure: Figure, scale: int) -> list[int]:
    low, high = _range_of(figure)
    return [floor(low * scale), ceil(high * scale)]


def _range_of(figure: Figure) -> tuple[Fraction, Fraction]:
    """The printed range without a bound's far end, which would overflow the solver's integers."""
    low = max(figure.printed.low, -_BEYOND_ANY_FIGURE)
    high = min(figure.printed.high, _BEYOND_ANY_FIGURE)
    if figure.metric == MCC:
        return low - _ERROR_OF_ROOTS, high + _ERROR_OF_ROOTS
    return low, high
