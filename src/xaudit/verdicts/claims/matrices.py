"""Does any confusion matrix give these figures? Decided in whole numbers, so rounding plays no part.

A matrix with given hits, misses and false calls for each class exists exactly when the misses and
the false calls have one total, and no class's misses plus false calls exceed it.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import Any

from ortools.sat.python import cp_model

from xaudit.verdicts.claims.stated import Printed

_SCALE = 10**9


@dataclass(frozen=True)
class Figure:
    metric: str
    of: int | str  # a class, or "macro", "weighted" or "micro"
    printed: Printed


def _parts(metric: str, hits: Any, actual: Any, called: Any, total: Any) -> tuple[Any, Any]:
    """A rate's numerator and denominator, from numbers or from the solver's variables."""
    rejected = total - actual - called + hits
    return {
        "recall": (hits, actual),
        "precision": (hits, called),
        "f1": (2 * hits, actual + called),
        "specificity": (rejected, total - actual),
        "negative_predictive_value": (rejected, total - called),
        "accuracy": (hits + rejected, total),
    }[metric]


class _Search:
    def __init__(self, counts: Sequence[int | None], total: int) -> None:
        self.model, self.total, self.counts = cp_model.CpModel(), total, counts
        self.means: list[tuple[Figure, list[Any]]] = []
        number = self._number
        self.classes = [
            (number(total), count or number(total, 1), number(total)) for count in counts
        ]
        errors = total - sum(hits for hits, _, _ in self.classes)
        for column in (1, 2):
            self.model.add(sum(each[column] for each in self.classes) == total)
        for hits, actual, called in self.classes:
            self.model.add(hits <= actual)
            self.model.add(hits <= called)
            self.model.add(actual + called - 2 * hits <= errors)

    def _number(self, most: int, least: int = 0) -> Any:
        return self.model.new_int_var(least, most, "")

    def require(self, figure: Figure) -> None:
        metric, of = (
            ("recall", "macro")
            if figure.metric == "balanced_accuracy"
            else (figure.metric, figure.of)
        )
        rates = [_parts(metric, *each, self.total) for each in self.classes]
        if isinstance(of, int):
            self._ratio(*rates[of], figure.printed)
        elif metric == "accuracy" or (metric, of) == ("recall", "weighted"):
            self._ratio(sum(each[0] for each in self.classes), self.total, figure.printed)
        elif of == "micro":
            self._ratio(
                sum(top for top, _ in rates), sum(bottom for _, bottom in rates), figure.printed
            )
        else:
            self._mean(Figure(metric, of, figure.printed), rates)

    def _ratio(self, top: Any, bottom: Any, printed: Printed) -> None:
        low, high = max(printed.low, Fraction(0)), min(printed.high, Fraction(2))
        self.model.add(top * low.denominator >= bottom * low.numerator)
        below = self.model.add(top * high.denominator < bottom * high.numerator)
        if printed.allows(0) or printed.allows(1):  # which libraries print for 0/0
            defined = self.model.new_bool_var("")
            below.only_enforce_if(defined)
            self.model.add(bottom == 0).only_enforce_if(~defined)

    def _mean(self, figure: Figure, rates: list[tuple[Any, Any]]) -> None:
        """On rates cut to nine decimals. That admits a few matrices too many, which `exact` rejects."""
        shares, terms = [self._number(_SCALE) for _ in rates], []
        for share, (top, bottom), (_, actual, _) in zip(shares, rates, self.classes, strict=True):
            divisor, product, defined = (
                self._number(2 * self.total),
                self._number(2 * self.total * _SCALE),
                self.model.new_bool_var(""),
            )
            self.model.add(divisor == bottom)
            self.model.add_multiplication_equality(product, [share, divisor])
            self.model.add(product <= _SCALE * top)
            self.model.add(product + divisor > _SCALE * top).only_enforce_if(defined)
            self.model.add(divisor == 0).only_enforce_if(~defined)
            self.model.add_linear_expression_in_domain(
                share, cp_model.Domain.from_values([0, _SCALE])
            ).only_enforce_if(~defined)
            terms.append(self._number(self.total * _SCALE))
            self.model.add_multiplication_equality(
                terms[-1], [share, actual if figure.of == "weighted" else 1]
            )
        weight = self.total if figure.of == "weighted" else len(rates)
        low, high = max(figure.printed.low, Fraction(0)), min(figure.printed.high, Fraction(2))
        self.model.add_linear_constraint(
            sum(terms), floor(low * _SCALE * weight) - weight, ceil(high * _SCALE * weight) - 1
        )
        self.means.append((figure, shares))

    def exact(self, solver: cp_model.CpSolver) -> bool:
        classes = [[solver.value(each) for each in row] for row in self.classes]
        for figure, shares in self.means:
            rates = [
                _parts(figure.metric, hits, actual, called, self.total)
                for hits, actual, called in classes
            ]
            values = [
                Fraction(*rate) if rate[1] else Fraction(solver.value(s), _SCALE)
                for rate, s in zip(rates, shares, strict=True)
            ]
            weights = [actual if figure.of == "weighted" else 1 for _, actual, _ in classes]
            if not figure.printed.allows(
                sum(w * v for w, v in zip(weights, values, strict=True)) / Fraction(sum(weights))
            ):
                free = [
                    each for row in self.classes for each in row if not isinstance(each, int)
                ] + shares
                self.model.add_forbidden_assignments(free, [[solver.value(each) for each in free]])
                return False
        return True


def exists(
    figures: Sequence[Figure], counts: Sequence[int | None], total: int, seconds: float
) -> bool | None:
    """None if the search ran out of time. A count of None may be anything from 1."""
    if total < len(counts):
        return False
    search, deadline = _Search(counts, total), time.monotonic() + seconds
    for figure in figures:
        search.require(figure)
    while (left := deadline - time.monotonic()) > 0:
        solver = cp_model.CpSolver()
        solver.parameters.max_time_in_seconds, solver.parameters.num_workers = left, 1
        status = solver.solve(search.model)
        if status == cp_model.INFEASIBLE:
            return False
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            break
        if search.exact(solver):
            return True
    return None
