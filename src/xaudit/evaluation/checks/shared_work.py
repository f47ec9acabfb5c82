"""Work that two checks need, such as one that reports figures and one that flags them."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from xaudit.evaluation.settings import Evaluation

Target = TypeVar("Target")
Result = TypeVar("Result")


def once_per_target(
    compute: Callable[[Target, Evaluation, int], Result],
) -> Callable[[Target, Evaluation, int], Result]:
    """Keep the result of `compute(target, settings, seed)` for as long as its target lives."""
    kept: WeakKeyDictionary[Target, tuple[Evaluation, int, Result]] = WeakKeyDictionary()

    @wraps(compute)
    def remembering(target: Target, settings: Evaluation, seed: int) -> Result:
        if target in kept:
            kept_settings, kept_seed, result = kept[target]
            if kept_settings is settings and kept_seed == seed:
                return result
        result = compute(target, settings, seed)
        kept[target] = (settings, seed, result)
        return result

    return remembering
