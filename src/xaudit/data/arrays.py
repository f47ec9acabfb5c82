"""Arrays with an entry for each case, and counts over the codes in them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def dense(codes: Ints) -> Ints:
    """Renumber codes from 0 without gaps, in their own order."""
    is_present = np.bincount(codes) > 0
    new_codes = np.cumsum(is_present) - 1
    return new_codes[codes]


def count(codes: Ints) -> int:
    """How many distinct codes there are."""
    return int(np.count_nonzero(np.bincount(codes)))


def cross_count(rows: Ints, columns: Ints, width: int, weights: Floats | None = None) -> Floats:
    """How many cases have each pair of codes, as a table with `width` columns."""
    height = int(rows.max()) + 1
    cells = rows.astype(np.int64) * width + columns
    counts = np.bincount(cells, weights, minlength=height * width)
    return counts.reshape(height, width).astype(float)


def subject_labels(subjects: Ints, labels: Ints) -> Ints:
    """For each of the dense `subjects`, its rarest label: the one that splits must spread."""
    class_sizes = np.bincount(labels)
    rarest_first = np.argsort(class_sizes[labels], kind="stable")
    _, first_of_subject = np.unique(subjects[rarest_first], return_index=True)
    return labels[rarest_first[first_of_subject]]


def column_of(items: Iterable[object]) -> np.ndarray:
    """One object for each case, which NumPy does not take apart."""
    return np.fromiter(items, object)
