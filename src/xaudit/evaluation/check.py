"""How a check declares itself, and what a crash in one becomes."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from xaudit.errors import InputError, ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import Sample
from xaudit.record.finding import Curve, Finding, Flag, Where
from xaudit.record.flags import FlagKind
from xaudit.record.measures.measure import Measure

Output = Finding | Flag | Curve
# function(what is checked, settings, seed)
CheckFunction = Callable[[Any, Any, int], Iterable[Any]]

log = logging.getLogger("xaudit")


class NotApplicable(Exception):
    """The check has nothing to look at here. The record keeps the reason, and no finding."""


@dataclass(frozen=True)
class Check:
    """A function with its declaration. See `check`."""

    function: CheckFunction
    name: str
    of: type
    measures: tuple[Measure, ...] = ()
    flags: tuple[str, ...] = ()
    fails_as: str | None = None
    declared: bool = True  # False for a user's bare function, which may emit anything

    def __call__(self, target: Any, settings: Any, seed: int) -> Iterable[Any]:
        return self.function(target, settings, seed)

    @property
    def __name__(self) -> str:
        """As a function has, so that a manifest names it in the same way."""
        return self.name

    @property
    def failure_name(self) -> str:
        """The metric of the finding that stands for this check when it cannot finish."""
        if self.fails_as:
            return self.fails_as
        if self.measures:
            return self.measures[0].name
        return f"check {self.name}"


def check(
    *,
    of: type = Sample,
    measures: Sequence[Measure] = (),
    flags: Sequence[FlagKind | str] = (),
    name: str | None = None,
    fails_as: str | None = None,
) -> Callable[[CheckFunction], Check]:
    """Declare a generator `function(target, settings, seed)` of findings and flags as a check.

    Args:
        of: The type of its target. It runs once on each: on a `Sample` for each model and cohort,
            and on an `Explained` for each of their explainers.
        measures: Every measure that it reports. A finding of another is an error.
        flags: Every kind of flag that it can raise.
        name: Its name in the record. By default, that of the function.
        fails_as: The metric under which a crash is reported. By default, its first measure.

    Returns:
        A decorator.

    Example:
        >>> import xaudit
        >>> @xaudit.check(flags=["certain_risks"])
        ... def certainty(sample, settings, seed):
        ...     if sample.predictions.scores.max() == 1:
        ...         yield xaudit.Flag(kind="certain_risks", severity="low", message="Too sure.")
        >>> result = xaudit.score([0, 0, 1, 1], [0.1, 0.4, 0.6, 1.0], checks=[certainty])
        >>> "certain_risks" in [flag.kind for flag in result.flags]
        True
    """
    if not all(isinstance(measure, Measure) for measure in measures):
        raise InputError("A check's `measures` are a list of `xaudit.Measure`s.")
    if isinstance(flags, str):
        raise InputError(f'A check\'s `flags` are a list, such as ["{flags}"].')
    kinds = tuple(kind.name if isinstance(kind, FlagKind) else kind for kind in flags)

    def declare(function: CheckFunction) -> Check:
        return Check(
            function,
            name=name or function_name(function),
            of=of,
            measures=tuple(measures),
            flags=kinds,
            fails_as=fails_as,
        )

    return declare


def function_name(function: object) -> str:
    """A function's name or, for a callable object, that of its class."""
    return getattr(function, "__name__", type(function).__name__)


def failure(metric: str, error: BaseException, where: Where) -> Finding:
    """The finding that stands in for what `error` prevented."""
    if isinstance(error, Undefined):
        return error.finding(metric, where=where)
    log.error("%s could not be computed: %s", metric, error)
    log.debug("The traceback:", exc_info=error)
    # An exception's own message can quote patient data, and so stays out of the record.
    reason = error.problem if isinstance(error, ModelError) else f"crashed ({type(error).__name__})"
    return Finding(metric=metric, where=where, status="error", reason=reason)
