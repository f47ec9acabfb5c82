"""A fitted model's features and classes, matched with those of the cohort."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from xaudit.data.arrays import Ints
from xaudit.data.tables.classes import find_class, plain_pair
from xaudit.data.tables.spellings import name_key
from xaudit.errors import InputError, UnknownClasses, listing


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
    stated: list[str] | None, own: Sequence[object] | None, classes: tuple[str, ...]
) -> Ints:
    """The position in `classes` of each of the model's outputs.

    The order is the one `stated` in the spec, or else the model's `own`, if it names its classes.
    """
    declared = [] if own is None else list(own)
    if own is None and stated is None:
        stated = _numbered_from_zero(classes)

    names = stated if stated else _in_the_labels_words(declared, classes)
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


def class_columns(columns: Sequence[Hashable], classes: tuple[str, ...]) -> dict[Hashable, str]:
    """The class of each column that is named for one, such as "AD" or "p_AD", if all have one.

    The columns 0, 1, 2, ... are no names: pandas gives them to any array.
    """
    if list(columns) == list(range(len(columns))):
        return {}
    exact = {column: name for column in columns if (name := _class_of(column, classes))}
    if sorted(exact.values()) == sorted(classes):
        return exact

    keys = {column: name_key(column) for column in columns}
    first = re.escape(name_key(classes[0]))
    affixes = {
        (key[: match.start()], key[match.end() :])
        for key in keys.values()
        for match in re.finditer(first, key)
    }
    complete = []
    for prefix, suffix in sorted(affixes):
        wanted = {prefix + name_key(name) + suffix: name for name in classes}
        named = {column: wanted[key] for column, key in keys.items() if key in wanted}
        if sorted(named.values()) == sorted(classes):
            complete.append(named)
    if len(complete) > 1:
        raise InputError(
            f"both {listing(complete[0])} and {listing(complete[1])} of its output are named for "
            "the classes. Return only the probabilities."
        )
    return complete[0] if complete else {}


def _in_the_labels_words(names: list[object], classes: tuple[str, ...]) -> Sequence[object]:
    """The classes "no" and "yes" of a model are 0 and 1 of the labels, and so for their like."""
    own_pair = plain_pair(names)
    pair_of_labels = plain_pair(classes)
    if own_pair is None or pair_of_labels is None:
        return names
    return [pair_of_labels[own_pair.index(name)] for name in names]


def _class_of(name: object, classes: tuple[str, ...]) -> str | None:
    """A model that was fitted on False and True has the classes 0 and 1, as in Python."""
    if isinstance(name, bool) and set(classes) == {"0", "1"}:
        return str(int(name))
    return find_class(name, classes)


def _numbered_from_zero(classes: tuple[str, ...]) -> list[str]:
    """Only the labels 0, 1, 2, ... say by themselves which output is which."""
    numbers = [str(number) for number in range(len(classes))]
    if set(classes) != set(numbers):
        raise UnknownClasses(
            "it does not say which class each output is. "
            f"List {listing(classes)} under `classes`, in the order of its outputs."
        )
    return numbers
