"""A fitted model's features and classes, matched with those of the cohort."""

from collections.abc import Sequence

import numpy as np

from xaudit.data.arrays import Ints
from xaudit.data.tables.classes import find_class
from xaudit.data.tables.table import name_key
from xaudit.errors import InputError, listing
from xaudit.models.capabilities import KnowsItsClasses, has


def match_features(wanted: Sequence[str], available: Sequence[str]) -> list[str]:
    """The cohort's spelling of each feature that the model wants."""
    spelling = {name_key(name): name for name in available}
    absent = [name for name in wanted if name_key(name) not in spelling]
    if absent:
        raise InputError(
            f"it was fitted on {listing(absent)}, which the audit's features lack. "
            "Check `features` and `drop`."
        )
    return [name if name in available else spelling[name_key(name)] for name in wanted]


def match_classes(
    native: object,
    stated: list[str] | None,
    classes: tuple[str, ...],
    in_its_file: Sequence[object] | None = None,
) -> Ints:
    """The position in `classes` of each of the model's outputs.

    The order is the one `stated` in the spec, or else the one that the model declares.
    """
    declared = []
    if in_its_file is not None:
        declared = list(in_its_file)
    elif has(native, KnowsItsClasses):
        declared = np.asarray(native.classes_).tolist()
    elif stated is None:
        stated = _numbered_from_zero(classes)

    names = stated if stated else declared
    order = [_class_of(name, classes) for name in names]
    if len(order) != len(classes) or set(order) != set(classes):
        raise InputError(
            f"its classes are {listing(names)}, but the labels are "
            f"{listing(classes)}. List the label for each of its outputs, in order, under `classes`."
        )
    declared_order = [_class_of(name, classes) for name in declared]
    if set(declared_order) == set(classes) and declared_order != order:
        raise InputError(
            f"`classes` contradicts its own order, {listing(declared_order)}. Remove `classes`."
        )
    return np.array([classes.index(str(name)) for name in order])


def _class_of(name: object, classes: tuple[str, ...]) -> str | None:
    """A model that was fitted on False and True has the classes 0 and 1, as in Python."""
    if isinstance(name, bool) and set(classes) == {"0", "1"}:
        return str(int(name))
    return find_class(name, classes)


def _numbered_from_zero(classes: tuple[str, ...]) -> list[str]:
    """Only the labels 0, 1, 2, ... say by themselves which output is which."""
    numbers = [str(number) for number in range(len(classes))]
    if set(classes) != set(numbers):
        raise InputError(
            "it does not say which class each output is. "
            f"List {listing(classes)} under `classes`, in the order of its outputs."
        )
    return numbers
