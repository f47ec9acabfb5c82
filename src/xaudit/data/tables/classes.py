"""The names of classes: which spellings are one class, and in what order they stand."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from xaudit.data.tables.spellings import name_key
from xaudit.errors import InputError, listing
from xaudit.record.finding import as_text

MAX_CLASSES = 100


# Pairs of classes of which the second is plainly the positive one.
Name = TypeVar("Name")

_PLAIN_PAIRS = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive")]


def class_key(name: object) -> str:
    """What two spellings of one class have in common."""
    text = name_key(as_text(name))
    if re.fullmatch(r"[+-]?\d+\.?\d*", text):
        return as_text(float(text))
    return text


def find_class(name: object, classes: Iterable[str]) -> str | None:
    """The class that `name` is a spelling of, if any. An exact match comes first."""
    classes = list(classes)
    if as_text(name) in classes:
        return as_text(name)
    key = class_key(name)
    for known in classes:
        if class_key(known) == key:
            return known
    return None


def plain_pair(names: Sequence[Name]) -> list[Name] | None:
    """Two names that say by themselves which is positive, such as "no" and "yes", in that order."""
    by_key = {class_key(name): name for name in names}
    for pair in _PLAIN_PAIRS:
        keys = [class_key(word) for word in pair]
        if len(names) == 2 and set(keys) == set(by_key):
            return [by_key[key] for key in keys]
    return None


def order_classes(names: Iterable[str], positive: str | None, label: str) -> tuple[str, ...]:
    """Sorted classes or, where there are two, the negative and then the positive one."""
    classes = sorted_classes(names)
    if len(classes) < 2:
        raise InputError(
            f"The label column '{label}' has only one class, {listing(classes)}. "
            "An audit needs cases of at least two."
        )
    if positive is None:
        if len(classes) == 2 and tuple(map(class_key, classes)) not in _PLAIN_PAIRS:
            raise InputError(
                f"The label column '{label}' has the classes {listing(classes)}. "
                "Say which is the condition to detect with `positive`."
            )
        return tuple(classes)

    positive_class = find_class(positive, classes)
    if positive_class is None:
        raise InputError(f"`positive` is '{positive}', but '{label}' holds {listing(classes)}.")
    if len(classes) > 2:
        raise InputError(
            f"`positive` needs two classes, but '{label}' holds {listing(classes)}. "
            "Remove `positive`, or merge classes with `labels`."
        )
    classes.remove(positive_class)
    return (classes[0], positive_class)


def sorted_classes(names: Iterable[str]) -> list[str]:
    """Numbers by their value, and then words."""
    return sorted(names, key=_numbers_then_words)


def _numbers_then_words(name: str) -> tuple[float, str]:
    """A sort key under which 2 comes before 10."""
    is_number = re.fullmatch(r"-?\d+\.?\d*", name)
    value = float(name) if is_number else math.inf
    return value, name_key(name)
