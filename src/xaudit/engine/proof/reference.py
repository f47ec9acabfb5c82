"""The vendor's own scores, which the key `reference` names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.data.cohort import Cohort
from xaudit.data.tables.classes import find_class
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, listing

_TOLERANCE = 1e-3  # of a probability: what other hardware or libraries may move it by
# Scores that lie close together must agree more closely, or any set-up would pass.
_SHARE_OF_RANGE = 0.01
_CASES_FOR_A_RANGE = 5
_LEAST_TOLERANCE = 1e-5
_DECIMALS = range(2, 7)  # to which people round scores


@dataclass(frozen=True, eq=False)
class Reference:
    """The vendor's probabilities for some of the cases, and for some of the classes."""

    columns: list[str]  # of the table
    cases: Ints  # positions in the cohort
    classes: Ints  # the class of each of `columns`
    scores: Floats  # cases × columns, NaN where a cell is empty
    tolerance: float

    def __len__(self) -> int:
        return len(self.cases)

    def take(self, positions: Ints) -> "Reference":
        return replace(self, cases=self.cases[positions], scores=self.scores[positions])

    def gaps(self, probabilities: Floats) -> Floats:
        """How far each case lies from the vendor's. `probabilities` is cases × all classes."""
        return np.nanmax(np.abs(probabilities[:, self.classes] - self.scores), axis=1)

    def differ(self, probabilities: Floats) -> Mask:
        return self.gaps(probabilities) > self.tolerance


def reference_columns(given: str | Mapping[str, str] | None) -> list[str]:
    """The names of the columns in a model's `reference`."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(given.values())


def read_reference(
    given: str | Mapping[str, str],
    table: Table,
    cohort: Cohort,
    in_table: Mask,
    tolerance: float | None,
) -> list[Reference]:
    """The vendor's scores, in each way in which they can be read: mostly there is one.

    Args:
        given: The column of the positive class, or a column for each of some classes.
        table: The main table.
        cohort: All cases.
        in_table: Those of them that come from the main table.
        tolerance: The largest difference that the spec allows, if it says.
    """
    columns = reference_columns(given)
    classes = _classes(given, cohort.classes)
    cases = np.flatnonzero(in_table)
    if len(np.unique(cohort.rows[cases])) < len(cases):
        raise InputError(
            "`reference` has one score for each row, but `slices` makes several cases."
        )
    by_row = np.column_stack([table.numbers(name).astype(float) for name in columns])
    values = by_row[cohort.rows[cases] - 1]
    is_given = ~np.isnan(values).all(axis=1)
    if not is_given.any():
        raise InputError(f"its `reference`, {listing(columns)}, is empty for every audited case.")

    values = values[is_given]
    references = []
    for scores, rounding in _as_probabilities(values):
        allowed = tolerance or _tolerance(scores, rounding)
        references.append(Reference(columns, cases[is_given], classes, scores, allowed))
    return references


def _classes(given: str | Mapping[str, str], classes: tuple[str, ...]) -> Ints:
    if isinstance(given, str):
        if len(classes) > 2:
            raise InputError(
                f"with {len(classes)} classes, `reference` must say whose probability a column "
                f'holds, as in `reference = {{ "{classes[-1]}" = "{given}" }}`.'
            )
        return np.array([1])
    positions = []
    for name in given:
        found = find_class(name, classes)
        if found is None:
            raise InputError(f"`reference` names '{name}', but the classes are {listing(classes)}.")
        positions.append(classes.index(found))
    return np.array(positions)


def _as_probabilities(values: Floats) -> list[tuple[Floats, float]]:
    """Each reading, with how far rounding can have moved it. Beyond 0..1 there may be two."""
    rounding = _rounding(values)
    lowest = np.nanmin(values)
    highest = np.nanmax(values)
    if lowest >= 0 and highest <= 1:
        return [(values, rounding)]

    if values.shape[1] == 1:
        from_logits = expit(values)
    else:
        odds = np.exp(values - np.nanmax(values, axis=1, keepdims=True))
        from_logits = odds / np.nansum(odds, axis=1, keepdims=True)
    readings = [(from_logits, rounding)]
    if lowest >= 0 and highest <= 100:
        readings.append((values / 100, _rounding(values / 100)))
    return readings


def _rounding(values: Floats) -> float:
    """Half of the last digit to which they were rounded, if they were."""
    known = values[~np.isnan(values)]
    for decimals in _DECIMALS:
        if np.allclose(known, known.round(decimals), rtol=0, atol=1e-7):
            return 10.0**-decimals / 2
    return 0.0


def _tolerance(scores: Floats, rounding: float) -> float:
    noise = _TOLERANCE
    if len(scores) >= _CASES_FOR_A_RANGE:
        score_range = np.nanmax(np.nanmax(scores, axis=0) - np.nanmin(scores, axis=0))
        noise = float(np.clip(_SHARE_OF_RANGE * score_range, _LEAST_TOLERANCE, _TOLERANCE))
    return rounding + noise
