"""With two classes, a model's figures imply a prevalence. It must exist, and models must share it.

At prevalence p, accuracy = p × sensitivity + (1 − p) × specificity, and so
p = (specificity − accuracy) / (specificity − sensitivity).
"""

from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from xaudit.record.measures.discrimination import ACCURACY, RECALL, SPECIFICITY
from xaudit.verdicts.claims.arithmetic import Table
from xaudit.verdicts.claims.printed import FAR, Printed
from xaudit.verdicts.claims.ruling import Ruling, Rulings

_MEASURES = (ACCURACY, RECALL, SPECIFICITY)


class _Implied(NamedTuple):
    """The range of prevalence that three claims about a model imply."""

    model: str
    positions: list[int]
    low: float
    high: float


def prevalence_conflicts(tables: dict[str, Table]) -> Rulings:
    """The claims that no one prevalence can make true, given the models' tables on one test set.

    That is, if there are two classes: averages over more of them obey no such rule.
    """
    rulings: Rulings = {}
    possible = []
    for model, table in tables.items():
        implied = _implied_by(model, table)
        if implied is None:
            continue
        if implied.low > 1 or implied.high < 0:
            reason = (
                "With two classes, accuracy lies between sensitivity and specificity, and this "
                "one does not."
            )
            rulings |= dict.fromkeys(implied.positions, Ruling("impossible", reason))
        else:
            possible.append(implied)

    for one, other in combinations(possible, 2):
        if one.low > other.high or other.low > one.high:
            reason = (
                f"With two classes, the figures of '{one.model}' imply a prevalence of "
                f"{one.low:.3f} to {one.high:.3f}, and those of '{other.model}' "
                f"{other.low:.3f} to {other.high:.3f}. "
                "It could be true if the models had different test sets."
            )
            for position in one.positions + other.positions:
                rulings.setdefault(position, Ruling("impossible", reason))
    return rulings


def _implied_by(model: str, table: Table) -> _Implied | None:
    """None if the prevalence is stated, or if the figures leave it open."""
    if table.test_set.counts or len(table.readings.classes) > 2:
        return None
    position_of = {
        claim.metric: position
        for position, claim in table.claims.items()
        if claim.is_unnamed
        and not claim.printed.bound
        and not table.readings.may_be_averaged_recall(position)
    }
    if any(measure.name not in position_of for measure in _MEASURES):
        return None
    positions = [position_of[measure.name] for measure in _MEASURES]
    accuracy, recall, specificity = (table.claims[position].printed for position in positions)
    if recall.low < specificity.high and specificity.low < recall.high:
        return None  # the two may be equal, and then any prevalence will do
    low, high = prevalence_range(accuracy, recall, specificity)
    return _Implied(model, positions, float(low), float(high))


def prevalence_range(
    accuracy: Printed, recall: Printed, specificity: Printed
) -> tuple[Fraction, Fraction]:
    """The least and most prevalence, where the ranges of recall and specificity do not overlap.

    It is monotone in each of the three figures, so its extremes lie at the ends of their ranges.
    """
    ends = [(printed.low, printed.high) for printed in (accuracy, recall, specificity)]
    prevalences = []
    for accuracy_end, recall_end, specificity_end in product(*ends):
        numerator = specificity_end - accuracy_end
        denominator = specificity_end - recall_end
        if denominator:
            prevalences.append(numerator / denominator)
        elif numerator:
            # The two ranges touch. The limit is infinite, with the sign that it has inside them.
            is_positive = (numerator > 0) == (specificity.low > recall.low)
            prevalences.append(FAR if is_positive else -FAR)
        else:
            prevalences.append(Fraction(0))
    return min(prevalences), max(prevalences)
